// The list of the take's objects.

import { iconButton, make, setText } from "../dom.js";

/** @import { Session } from "./session.js" */
/**
 * @typedef {Record<"element" | "swatch" | "label" | "signs", HTMLElement>} RowElements
 * @typedef {RowElements & {track: HTMLCanvasElement, colour: string, shown?: string}} Row
 */

const SIGNS = { accepted: "●", not_visible: "–", suggested: "◌", suggested_not_visible: "–?", doubtful: "?" };

export class ObjectList {
  /** @type {Map<number | null, Row>} */
  rows = new Map();
  /** @type {Row | undefined} */
  #selected;

  /** @param {HTMLElement} element @param {Session} session */
  constructor(element, session) {
    this.element = element;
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

  // The ids of the rows in sight, and of as many again above and below.
  nearSight() {
    const { scrollTop, clientHeight } = this.element;
    const rowHeight = this.element.querySelector("div")?.offsetHeight || 24;
    const [first, last] = [-1, 2].map((screens) => (scrollTop + screens * clientHeight) / rowHeight);
    return this.session.contents.objects.slice(Math.max(Math.floor(first), 0), Math.ceil(last) + 1).map(({ id }) => id);
  }

  /** @param {TakeObject} object */
  #row({ id, colour }) {
    const { session } = this;
    /** @param {() => void} act @returns {EventListener} */
    const alone = (act) => (event) => {
      event.stopPropagation();
      act();
    };
    const swatch = make("i");
    const label = make("span", { class: "cv-label" });
    const signs = make("span", { class: "cv-signs" });
    const track = make("canvas", { class: "cv-video-only", width: 1, height: 1 });
    const name = make(
      "div",
      { class: "cv-row-name", ondblclick: () => session.emit("rename") },
      swatch,
      label,
      signs,
      iconButton(
        "eye",
        "Hide or show (H)",
        alone(() => this.toggleHidden(id)),
      ),
      iconButton(
        "bin",
        "Delete the object (Delete)",
        alone(() => session.edit({ kind: "delete", object_id: id })),
      ),
    );
    return {
      element: make("div", { class: "cv-row", role: "option", onclick: () => session.select(id) }, name, track),
      swatch,
      label,
      signs,
      track,
      colour,
    };
  }

  #render() {
    const { contents, place, take } = this.session;
    if ([...this.rows.keys()].join() !== contents.objects.map((object) => object.id).join()) {
      this.rows = new Map(contents.objects.map((object) => [object.id, this.rows.get(object.id) ?? this.#row(object)]));
      this.element.replaceChildren(...[...this.rows.values()].map((row) => row.element));
      this.session.emit("rows");
    }
    const marks = new Map(contents.masks.map((mask) => [`${mask.object_id}:${mask.view_id}`, mask.mark]));
    for (const { id, label: name, colour } of contents.objects) {
      const row = this.rows.get(id);
      const states = (take?.views ?? []).map((view) => ({ view: view.name, mark: marks.get(`${id}:${view.id}`) }));
      const [isSelected, isHidden] = [id === place.selected, place.hidden.includes(id)];
      const shown = JSON.stringify([name, colour, states, isSelected, isHidden]);
      if (!row || shown === row.shown) continue;
      row.shown = shown;
      if (row.colour !== colour) this.session.emit("rows");
      row.colour = row.swatch.style.background = colour;
      setText(row.label, name);
      setText(row.signs, states.map(({ mark }) => (mark ? SIGNS[mark] : "·")).join(" "));
      row.label.title = name;
      row.signs.title = states
        .map(({ view, mark }) => `${view}: ${mark?.replaceAll("_", " ") ?? "not looked at"}`)
        .join("\n");
      row.element.ariaSelected = String(isSelected);
      row.element.classList.toggle("cv-hidden", isHidden);
    }
    const selected = this.rows.get(place.selected);
    if (selected !== this.#selected) selected?.element.scrollIntoView({ block: "nearest" });
    this.#selected = selected;
  }
}
