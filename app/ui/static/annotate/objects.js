// The list of the take's objects, each with a few words on where it stands at this moment.

import { find, iconButton, make, setText } from "../dom.js";
import { MARKS } from "./pane_header.js";

/** @import { Session } from "./session.js" */
/** @typedef {Record<"element" | "swatch" | "label" | "standing", HTMLElement> & {shown?: string}} Row */

export class ObjectList {
  /** @type {Map<number | null, Row>} */
  #rows = new Map();
  /** @type {Row | undefined} */
  #selected;

  /** @param {HTMLElement} root @param {Session} session */
  constructor(root, session) {
    this.element = find(root, ".cv-objects");
    this.count = find(root, ".cv-sidebar .cv-count");
    this.session = session;
    session.on("change", () => this.#render());
  }

  /** @param {number} id */
  toggleHidden(id) {
    const { place } = this.session;
    place.hidden = place.hidden.includes(id) ? place.hidden.filter((other) => other !== id) : [...place.hidden, id];
    this.session.emit("change");
  }

  /** @param {number} step */
  selectBeside(step) {
    const { objects } = this.session.contents;
    const at = objects.findIndex((object) => object.id === this.session.place.selected);
    const next = objects.at(at < 0 ? Math.min(step, 0) : (at + step) % objects.length);
    if (next) this.session.select(next.id);
  }

  /** @param {number} id @returns {Row} */
  #row(id) {
    const { session } = this;
    /** @param {() => void} act @returns {EventListener} */
    const alone = (act) => (event) => {
      event.stopPropagation();
      act();
    };
    const swatch = make("i");
    const label = make("span", { class: "cv-label" });
    const standing = make("span", { class: "cv-standing" });
    const hide = alone(() => this.toggleHidden(id));
    const remove = alone(() => session.edit({ kind: "delete", object_id: id }));
    const buttons = [
      iconButton("eye", "Hide or show (H)", hide),
      iconButton("bin", "Delete the object (Delete)", remove),
    ];
    const rename = () => session.emit("rename");
    const cell = make(
      "div",
      { class: "cv-row-name", role: "gridcell", ondblclick: rename },
      swatch,
      label,
      standing,
      ...buttons,
    );
    const element = make("div", { class: "cv-row", role: "row", onclick: () => session.select(id) }, cell);
    return { element, swatch, label, standing };
  }

  #render() {
    const { contents, place, take, frames } = this.session;
    if ([...this.#rows.keys()].join() !== contents.objects.map((object) => object.id).join()) {
      this.#rows = new Map(contents.objects.map(({ id }) => [id, this.#rows.get(id) ?? this.#row(id)]));
      this.element.replaceChildren(...[...this.#rows.values()].map((row) => row.element));
      setText(this.count, String(contents.objects.length || ""));
    }
    const marks = new Map(contents.masks.map((mask) => [`${mask.object_id}:${mask.view_id}`, mask.mark]));
    const views = (take?.views ?? []).filter((view) => view.id in frames);
    for (const { id, label: name, colour } of contents.objects) {
      const row = this.#rows.get(id);
      const own = views.map((view) => marks.get(`${id}:${view.id}`));
      const [isSelected, isHidden] = [id === place.selected, place.hidden.includes(id)];
      const shown = JSON.stringify([name, colour, own, isSelected, isHidden]);
      if (!row || shown === row.shown) continue;
      row.shown = shown;
      row.swatch.style.background = colour;
      setText(row.label, name);
      row.label.title = name;
      const [kind, words] = standingOf(own);
      setText(row.standing, words);
      row.standing.dataset.mark = kind;
      row.standing.title = own.map((mark, i) => `${views[i].name}: ${mark ? MARKS[mark] : "No label"}`).join("\n");
      row.element.ariaSelected = String(isSelected);
      row.element.classList.toggle("cv-hidden", isHidden);
    }
    const selected = this.#rows.get(place.selected);
    if (selected && selected !== this.#selected) revealIn(this.element, selected.element);
    this.#selected = selected;
  }
}

// Scrolls only the list: on a phone, the page must stay at the pictures.
/** @param {HTMLElement} list @param {Element} item */
export function revealIn(list, item) {
  const [outer, inner] = [list, item].map((each) => each.getBoundingClientRect());
  list.scrollTop += Math.min(inner.top - outer.top, Math.max(inner.bottom - outer.bottom, 0));
}

// What most needs a person, among an object's marks in the views.
/** @param {(Mark | undefined)[]} marks */
function standingOf(marks) {
  /** @param {RegExp} kind */
  const count = (kind) => marks.filter((mark) => mark && kind.test(mark)).length;
  const [doubtful, suggested, decided] = [/^doubtful/, /^suggested/, /^(accepted|not_visible)/].map(count);
  if (doubtful) return ["doubtful", `${doubtful} doubtful`];
  if (suggested) return ["suggested", `${suggested} to check`];
  if (decided === marks.length) return ["accepted", "done"];
  return ["", decided ? `${decided} of ${marks.length} done` : ""];
}
