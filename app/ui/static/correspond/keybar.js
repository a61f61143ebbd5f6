// The bar on a pane that names the selected object, and the keys that would act on it in that view.

import { make } from "../dom.js";
import { isStroke, isSuggestion } from "../overlay.js";
import { boxInPicture, shapeOf } from "../shapes.js";

/** @import { Pane } from "./pane.js" */

const KEYS = {
  not_visible: ["V", "not visible"],
  alternative: ["A", "next"],
  extent: ["W", "extent"],
  clear: ["⌫", "clear"],
};
// It makes way for a pointer or a mask that comes this near, in pixels.
const MARGIN = 20;

export class KeyBar {
  element = make("p", { class: "cv-keys" });
  #shown = "";
  #width = 0;
  #height = 0;
  #atTop = false;

  /** @param {Pane} pane */
  constructor(pane) {
    this.pane = pane;
  }

  render() {
    const { session, mask, view, viewport, colour } = this.pane;
    const keys = this.#keys();
    const shown = JSON.stringify([keys, session.selected?.name, colour, viewport.width]);
    if (shown !== this.#shown) {
      this.#shown = shown;
      const name = make("b", { style: `border-color:${colour}` }, session.selected?.name ?? "");
      const hints = keys.map(([key, does]) =>
        make("span", { "data-key": key }, make("kbd", {}, key), make("small", {}, does)),
      );
      this.element.replaceChildren(...(hints.length ? [name, ...hints] : []));
      this.#width = hints.length && this.element.offsetWidth;
      this.#height = hints.length && this.element.offsetHeight;
    }
    this.#atTop = false;
    if (keys.length && mask?.rle) {
      const [x0, y0, x1, y1] = boxInPicture(shapeOf(mask.rle), view);
      const corners = [viewport.toPane([x0, y0]), viewport.toPane([x1, y1])];
      this.#atTop = this.#reaches(corners, false) && !this.#reaches(corners, true);
    }
    this.element.classList.toggle("cv-top", this.#atTop);
  }

  /** @param {Point} [pointer] */
  fade(pointer) {
    const inTheWay = pointer && (this.pane.gesture || this.#reaches([pointer, pointer], this.#atTop));
    this.element.classList.toggle("cv-faded", Boolean(inTheWay));
  }

  #keys() {
    const { session, mask, view } = this.pane;
    // Until SAM has answered, it is not known which object is selected.
    const selecting = session.outbox.entries.some(({ edit }) => edit.points && !isStroke(edit));
    if (selecting || session.playing) return [];
    const aimed = Object.entries(KEYS).filter(([kind]) => session.targets[kind] === view.id);
    const keys = aimed.map(([, key]) => key);
    return mask && isSuggestion(mask) ? [["↵", "accept"], ...keys] : keys;
  }

  /** @param {Point[]} corners @param {boolean} atTop */
  #reaches([[left, top], [, bottom]], atTop) {
    const fromEdge = atTop ? top : this.pane.viewport.height - bottom;
    return left < this.#width + MARGIN && fromEdge < this.#height + MARGIN;
  }
}
