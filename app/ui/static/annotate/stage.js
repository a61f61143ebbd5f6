// Lays out the panes: ego on the left, and the exo views in a grid beside it.

import { targetOf } from "../dom.js";
import { splitter } from "../splitter.js";
import { Pane } from "./pane.js";

/** @import { Session } from "./session.js" */

// A pointer that has moved less than this was only nudged.
const DELIBERATE_PIXELS = 24;

export class Stage {
  /** @type {Pane[]} */
  panes = [];
  #views = "";
  /** @type {PointerEvent | null} */
  #pointer = null;
  /** @type {PointerEvent | null} */
  #resting = null;

  /** @param {HTMLElement} element @param {Session} session */
  constructor(element, session) {
    this.element = element;
    this.session = session;
    const shown = () => this.panes.filter((pane) => !pane.element.hidden);
    session.sides = (most) => Object.fromEntries(shown().map((pane) => [pane.view.id, Math.min(pane.side, most)]));
    session.on("take", () => this.#rebuild());
    session.on("change", () => this.#render());
    session.on("guides", () => this.#render());
    // A jump is to a view that needs a person. A pointer that happens to lie in another must not take the keys.
    session.on("jump", () => this.aimAt(null));
    element.addEventListener("pointerleave", () => this.#point(null));
    element.addEventListener("pointermove", (event) => this.#follow(event));
    element.addEventListener("pointerdown", (event) => this.#follow(event));
  }

  // It holds until the pointer has left the spot where it is now.
  /** @param {number | null} viewId */
  aimAt(viewId) {
    this.#point(viewId);
    this.#resting = this.#pointer;
  }

  /** @param {PointerEvent} event */
  #follow(event) {
    this.#pointer = event;
    const rest = this.#resting;
    if (event.type === "pointermove" && rest && Math.hypot(event.x - rest.x, event.y - rest.y) < DELIBERATE_PIXELS)
      return;
    this.#point(this.panes.find((pane) => pane.element.contains(targetOf(event)))?.view.id ?? null);
  }

  /** @param {number | null} viewId */
  #point(viewId) {
    this.#resting = null;
    if (viewId === this.session.pointed) return;
    this.session.pointed = viewId;
    for (const pane of this.panes) pane.footer.renderKeys();
  }

  // The pane under the pointer, or else the one last worked in.
  get current() {
    const { panes, session } = this;
    return (
      panes.find((pane) => pane.element.matches(":hover")) ?? panes.find((pane) => pane.view.id === session.place.lead)
    );
  }

  // The polygon that the keys are for: the one in the pane last worked in, if there are several.
  get polygon() {
    const begun = this.panes.filter((pane) => pane.polygon.isOnShow);
    return (begun.find((pane) => pane.view.id === this.session.place.lead) ?? begun[0])?.polygon;
  }

  #rebuild() {
    const views = this.session.take?.views ?? [];
    if (JSON.stringify(views) === this.#views) return;
    this.#views = JSON.stringify(views);
    for (const pane of this.panes) pane.close();
    this.panes = views.map((view) => new Pane(this.session, view));
    this.element.replaceChildren(...this.panes.map((pane) => pane.element));
    const [first, second] = this.panes.map((pane) => pane.element);
    /** @param {number} ego */
    const resize = (ego) => this.session.set({ ego });
    if (second)
      first.append(
        splitter({ label: "The first view's width", axis: "x", grows: 1, part: first, whole: this.element, resize }),
      );
    this.#arrange();
    for (const pane of this.panes) pane.measure();
  }

  #arrange() {
    const enlarged = this.panes.find((pane) => pane.view.id === this.session.place.enlarged);
    for (const pane of this.panes) pane.element.hidden = Boolean(enlarged) && pane !== enlarged;
    const beside = enlarged ? 0 : this.panes.length - 1;
    const rows = Math.max(Math.ceil(Math.sqrt(beside)), 1);
    const columns = Math.ceil(beside / rows);
    const share = this.session.settings.ego;
    const usual = columns > 1 ? 1.4 : 1;
    const first = share && columns ? (columns * share) / (1 - share) : usual;
    this.element.style.gridTemplateRows = `repeat(${rows}, minmax(0, 1fr))`;
    this.element.style.gridTemplateColumns = `minmax(0, ${first}fr) ${"minmax(0, 1fr) ".repeat(columns)}`;
  }

  #render() {
    this.#arrange();
    for (const pane of this.panes) {
      pane.render();
      pane.gestures.placeCursor();
    }
  }
}
