// A row under the scrubber for each object, on which the timeline draws its track.

import { make, setText } from "../dom.js";
import { revealIn } from "./objects.js";

/** @import { Session } from "./session.js" */
/** @typedef {Record<"element" | "swatch" | "label", HTMLElement> & {track: HTMLCanvasElement, colour: string}} Row */

export class TrackList {
  /** @type {Map<number | null, Row>} */
  rows = new Map();
  #shown = "";
  /** @type {Row | undefined} */
  #selected;

  /** @param {HTMLElement} element @param {Session} session */
  constructor(element, session) {
    this.element = element;
    this.session = session;
    session.on("change", () => this.#render());
  }

  // The ids of the rows in sight, and of as many again above and below.
  nearSight() {
    const { scrollTop, clientHeight } = this.element;
    const rowHeight = this.element.querySelector("div")?.offsetHeight || 24;
    const [first, last] = [-1, 2].map((screens) => (scrollTop + screens * clientHeight) / rowHeight);
    return this.session.contents.objects.slice(Math.max(Math.floor(first), 0), Math.ceil(last) + 1).map(({ id }) => id);
  }

  /** @param {number} id @returns {Row} */
  #row(id) {
    const [swatch, label] = [make("i"), make("span", { class: "cv-track-name" })];
    const track = make("canvas", { width: 1, height: 1 });
    const name = make("div", { class: "cv-row-name" }, swatch, label);
    const element = make("div", { class: "cv-row", onclick: () => this.session.select(id) }, name, track);
    return { element, swatch, label, track, colour: "" };
  }

  #render() {
    const { contents, place, isVideo } = this.session;
    const objects = isVideo ? contents.objects : [];
    const shown = JSON.stringify([
      objects.map(({ id, name, colour }) => [id, name, colour]),
      place.hidden,
      place.selected,
    ]);
    if (shown === this.#shown) return;
    this.#shown = shown;
    let isStale = [...this.rows.keys()].join() !== objects.map(({ id }) => id).join();
    if (isStale) {
      this.rows = new Map(objects.map(({ id }) => [id, this.rows.get(id) ?? this.#row(id)]));
      this.element.replaceChildren(...[...this.rows.values()].map((row) => row.element));
    }
    for (const { id, name, colour } of objects) {
      const row = this.rows.get(id);
      if (!row) continue;
      isStale ||= row.colour !== colour;
      row.colour = row.swatch.style.background = colour;
      setText(row.label, name);
      row.element.classList.toggle("cv-selected", id === place.selected);
      row.element.classList.toggle("cv-hidden", place.hidden.includes(id));
    }
    if (isStale) this.session.emit("rows");
    const selected = this.rows.get(place.selected);
    if (selected && selected !== this.#selected) revealIn(this.element, selected.element);
    this.#selected = selected;
  }
}
