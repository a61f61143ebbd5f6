// One case, large: its figures, its notes, and why the model answered as it did.

import { fetchBlob, post } from "../api.js";
import { make, setText } from "../dom.js";
import { number, pictureOf } from "./gallery.js";

const AHEAD = 3;
const HEIGHTS = [360, 540, 800];
const PAIR_ASPECT = 2.8;
// Nobody takes in a picture and answers it faster, so an earlier press was meant for the one before.
const GLANCE_MS = 300;

export class CaseView {
  choice = null;
  why = false;
  typing = null;
  #shown = null;
  #explained = null;
  #candidates = [];
  #glance = null;
  #fetching = 0;

  constructor(root, session) {
    const find = (name) => root.querySelector(`.cv-case .cv-${name}`);
    Object.assign(this, { session, find, element: root.querySelector(".cv-case"), tags: find("tags"), note: find("note") });
    for (const field of [this.tags, this.note]) {
      field.addEventListener("input", () => ((this.typing ??= session.current), session.emit("change")));
      field.addEventListener("blur", () => this.#commit());
      field.addEventListener("keydown", (event) => !event.isComposing && ["Enter", "Escape"].includes(event.key) && (event.preventDefault(), root.focus()));
    }
    find("large").addEventListener("load", () => this.#watch());
    // So that the next rendering asks for it again.
    find("large").addEventListener("error", () => find("large").removeAttribute("src"));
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
    const { complete, naturalWidth } = this.find("large");
    if (this.element.hidden || !complete || !naturalWidth || this.element.dataset.picture !== "coming") return;
    this.element.dataset.picture = "shown";
    this.#glance = setTimeout(() => (this.element.dataset.picture = "seen"), GLANCE_MS);
  }

  #commit() {
    const subject = this.typing;
    this.typing = null;
    if (subject) this.session.edit({ kind: "note", was: [subject.tags ?? "", subject.note ?? ""], tags: (subject.tags = this.tags.value), note: (subject.note = this.note.value) }, subject);
  }

  async nextCandidate() {
    const each = this.session.current;
    this.#fetching++;
    const count = (await post("review/candidates", { case_id: each.id }).finally(() => this.#fetching--)).length;
    if (each.id !== this.#shown || !count) return;
    this.choice = this.choice === null && !each.visible ? 0 : ((this.choice ?? 0) + 1) % count;
    this.render();
  }

  render() {
    const { session, find } = this;
    const each = session.place.open && session.filter.run && session.current;
    if (this.typing && this.typing.id !== each?.id) this.#commit();
    this.element.hidden = !each;
    if (!each) return this.#forget();
    if (each.id !== this.#shown) [this.#shown, this.choice] = [each.id, null];
    const needed = this.element.clientWidth / PAIR_ASPECT;
    const height = HEIGHTS.find((step) => step >= needed) ?? HEIGHTS.at(-1);
    const source = pictureOf(session, each, height, this.choice === null ? {} : { choice: this.choice });
    if (find("large").src !== source) this.#forget(), (find("large").src = source);
    this.#watch();
    this.ahead = Array.from({ length: AHEAD }, (_, n) => session.cases.get(session.place.index + n + 1))
      .map((next) => next && Object.assign(new Image(), { src: pictureOf(session, next, height) }));
    setText(find("label"), `${session.place.index + 1} of ${session.count.toLocaleString()}: ${each.object}`);
    const truth = each.truth === "visible"
      ? [`IoU ${number(each.iou)}`, `location error ${number(each.location_error)}`, `contour ${number(each.contour_accuracy)}`]
      : [each.truth ? "truly not visible" : `risk ${number(each.risk)}`];
    const signs = ["score", "margin", "round_trip", "steadiness"].filter((name) => each[name] !== null).map((name) => `${name.replace("_", " ")} ${number(each[name])}`);
    const where = `${each.take}, ${each.direction}, ${each.camera}, frame ${each.target_frame}`;
    setText(find("facts"), [each.failure, ...truth, ...signs, where, each.model].filter(Boolean).join(" · "));
    if (!this.typing) [this.tags.value, this.note.value] = [each.tags, each.note];
    find("reasons").hidden = !this.why;
    if (this.why) this.#explain(each);
    this.#candidates.forEach((button, index) => (button.ariaPressed = index === (this.choice ?? (each.visible ? 0 : null))));
  }

  async #explain(each) {
    if (this.#explained === each.id) return;
    this.#explained = each.id;
    const [alternatives, heat] = [this.find("alternatives"), this.find("heat")];
    const isShown = () => this.#explained === each.id;
    alternatives.replaceChildren();
    heat.replaceChildren("Making the heat map…");
    const scores = await post("review/candidates", { case_id: each.id });
    if (!isShown()) return;
    this.#candidates = scores.map((score, choice) => {
      const picture = make("img", { src: pictureOf(this.session, each, 160, { choice, alone: true }), alt: `Candidate ${choice + 1}` });
      return make("button", { onclick: () => ((this.choice = choice), this.render()) }, picture, make("span", {}, number(score)));
    });
    alternatives.replaceChildren(...this.#candidates);
    this.render();
    try {
      const src = URL.createObjectURL(await fetchBlob("review/heat", { run: this.session.filter.run, case_id: each.id }));
      if (isShown()) heat.replaceChildren(make("img", { src, alt: "Heat map", onload: () => URL.revokeObjectURL(src) }));
      else URL.revokeObjectURL(src);
    } catch (error) {
      if (isShown()) heat.replaceChildren(error.message);
    }
  }
}
