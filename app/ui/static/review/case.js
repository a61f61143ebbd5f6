// One case, large: its figures, its notes, and why the model answered as it did.

import { fetchBlob, messageOf, post } from "../api.js";
import { find, make, percent, setPressed, setText, setValue } from "../dom.js";
import { onTypingEnd } from "../forms.js";
import { pictureOf } from "./gallery.js";

/** @import { Session } from "./session.js" */

const PREFETCHED_CASES = 3;
const HEIGHTS = [360, 540, 800];
const PAIR_ASPECT = 2.8;
// Nobody takes in a picture and answers it faster, so an earlier press was meant for the one before.
const GLANCE_MS = 300;
const SIGNS = /** @type {const} */ (["score", "margin", "round_trip", "steadiness"]);

export class CaseView {
  /** @type {number | null} */
  choice = null;
  why = false;
  /** @type {Case | undefined} */
  typing;
  #shown = 0;
  #explained = 0;
  /** @type {HTMLElement[]} */
  #candidates = [];
  #glance = 0;
  #fetching = 0;

  /** @param {HTMLElement} root @param {Session} session */
  constructor(root, session) {
    this.session = session;
    this.element = find(root, ".cv-case");
    this.large = find(root, ".cv-large", HTMLImageElement);
    this.tags = find(root, ".cv-tags", HTMLInputElement);
    this.note = find(root, ".cv-note", HTMLInputElement);
    for (const field of [this.tags, this.note]) {
      field.addEventListener("input", () => {
        this.typing ??= session.current;
        session.emit("change");
      });
      field.addEventListener("blur", () => this.#commit());
      onTypingEnd(field, () => root.focus());
    }
    this.large.addEventListener("load", () => this.#watch());
    // So that the next rendering asks for it again.
    this.large.addEventListener("error", () => this.large.removeAttribute("src"));
    addEventListener("pagehide", () => this.#commit());
    session.on("change", () => this.render());
  }

  // Whether the very picture that a decision would be about has been on the screen.
  get seen() {
    return this.element.dataset.picture === "seen" && !this.#fetching;
  }

  #forget() {
    clearTimeout(this.#glance);
    this.element.dataset.picture = "coming";
  }

  #watch() {
    const { complete, naturalWidth } = this.large;
    if (this.element.hidden || !complete || !naturalWidth || this.element.dataset.picture !== "coming") return;
    this.element.dataset.picture = "shown";
    this.#glance = setTimeout(() => this.element.setAttribute("data-picture", "seen"), GLANCE_MS);
  }

  #commit() {
    const subject = this.typing;
    this.typing = undefined;
    if (!subject) return;
    const was = [subject.tags, subject.note];
    subject.tags = this.tags.value;
    subject.note = this.note.value;
    this.session.edit({ kind: "note", was, tags: subject.tags, note: subject.note }, subject);
  }

  toggleReasons() {
    this.why = !this.why;
    this.render();
  }

  async nextCandidate() {
    const each = this.session.current;
    if (!each) return;
    this.#fetching++;
    const count = (await post("review/candidates", { case_id: each.id }).finally(() => this.#fetching--)).length;
    if (each.id !== this.#shown || !count) return;
    this.choice = this.choice === null && !each.visible ? 0 : ((this.choice ?? 0) + 1) % count;
    this.render();
  }

  render() {
    const { session, element } = this;
    const each = session.place.open && session.filter.run ? session.current : undefined;
    if (this.typing && this.typing.id !== each?.id) this.#commit();
    element.hidden = !each;
    if (!each) return this.#forget();
    if (each.id !== this.#shown) this.choice = null;
    this.#shown = each.id;
    const needed = element.clientWidth / PAIR_ASPECT;
    const height = HEIGHTS.find((step) => step >= needed) ?? Math.max(...HEIGHTS);
    const source = pictureOf(session, each, height, this.choice === null ? {} : { choice: this.choice });
    if (this.large.src !== source) {
      this.#forget();
      this.large.src = source;
    }
    this.#watch();
    const following = Array.from({ length: PREFETCHED_CASES }, (_, n) =>
      session.cases.get(session.place.index + n + 1),
    );
    this.prefetched = following.map((next) => next && make("img", { src: pictureOf(session, next, height) }));
    setText(
      find(element, ".cv-label"),
      `${session.place.index + 1} of ${session.count.toLocaleString()}: ${each.object}`,
    );
    const signs = SIGNS.filter((name) => each[name] !== null).map(
      (name) => `${name.replace("_", " ")} ${percent(each[name])}`,
    );
    const where = `${each.take}, ${each.direction}, ${each.camera}, frame ${each.target_frame}`;
    setText(
      find(element, ".cv-facts"),
      [each.failure, measuresOf(each), ...signs, where, each.model].filter(Boolean).join(" · "),
    );
    if (!this.typing) {
      setValue(this.tags, each.tags);
      setValue(this.note, each.note);
    }
    find(element, ".cv-reasons").hidden = !this.why;
    if (this.why) this.#explain(each);
    const chosen = this.choice ?? (each.visible ? 0 : null);
    for (const [index, button] of this.#candidates.entries()) setPressed(button, index === chosen);
  }

  /** @param {Case} each */
  async #explain(each) {
    if (this.#explained === each.id) return;
    this.#explained = each.id;
    const [alternatives, heat] = [".cv-alternatives", ".cv-heat"].map((name) => find(this.element, name));
    const isShown = () => this.#explained === each.id;
    alternatives.replaceChildren();
    heat.replaceChildren("Making the heat map…");
    const scores = await post("review/candidates", { case_id: each.id });
    if (!isShown()) return;
    this.#candidates = scores.map((score, choice) => {
      const picture = make("img", {
        src: pictureOf(this.session, each, 160, { choice, alone: true }),
        alt: `Candidate ${choice + 1}`,
      });
      const onclick = () => {
        this.choice = choice;
        this.render();
      };
      return make("button", { onclick }, picture, make("span", {}, percent(score)));
    });
    alternatives.replaceChildren(...this.#candidates);
    this.render();
    try {
      const src = URL.createObjectURL(
        await fetchBlob("review/heat", { run: this.session.filter.run, case_id: each.id }),
      );
      if (isShown())
        heat.replaceChildren(make("img", { src, alt: "Heat map", onload: () => URL.revokeObjectURL(src) }));
      else URL.revokeObjectURL(src);
    } catch (error) {
      if (isShown()) heat.replaceChildren(messageOf(error));
    }
  }
}

/** @param {Case} each */
function measuresOf({ truth, risk, iou, location_error, contour_accuracy }) {
  if (!truth) return `chance of being wrong ${percent(risk)}`;
  if (truth !== "visible") return "labelled as not visible";
  return `IoU ${percent(iou)} · location error ${percent(location_error, 1)} · contour ${percent(contour_accuracy)}`;
}
