// Where a picture lies in its pane. The zoom is relative to the fit, so it survives a resize or a new frame.

import { clamp } from "../dom.js";

const LARGEST_PIXEL = 64;

export class Viewport {
  width = 1;
  height = 1;
  zoom = 1;
  x = 0;
  y = 0;

  /** @param {Size} view @param {Zoom} [saved] */
  constructor(view, saved) {
    this.view = view;
    if (saved) this.#restore(saved);
    else this.fit();
  }

  /** @param {Zoom} saved */
  #restore({ zoom, x, y }) {
    this.zoom = zoom;
    this.x = x;
    this.y = y;
  }

  get saved() {
    return { zoom: this.zoom, x: this.x, y: this.y };
  }

  get fitScale() {
    return Math.min(this.width / this.view.width, this.height / this.view.height);
  }

  get scale() {
    return this.fitScale * this.zoom;
  }

  // The box of the picture that the pane shows, if it is zoomed in.
  get sight() {
    if (this.zoom === 1) return undefined;
    return [...this.toPicture([0, 0]), ...this.toPicture([this.width, this.height])].map(Math.round);
  }

  fit() {
    this.#restore({ zoom: 1, x: this.view.width / 2, y: this.view.height / 2 });
  }

  /** @param {Point} point @returns {Point} */
  toPicture([x, y]) {
    return [this.x + (x - this.width / 2) / this.scale, this.y + (y - this.height / 2) / this.scale];
  }

  /** @param {Point} point @returns {Point} */
  toPane([x, y]) {
    return [this.width / 2 + (x - this.x) * this.scale, this.height / 2 + (y - this.y) * this.scale];
  }

  /** @param {Point} point */
  holds([x, y]) {
    return x >= 0 && y >= 0 && x < this.view.width && y < this.view.height;
  }

  /** @param {number} dx @param {number} dy */
  pan(dx, dy) {
    this.x = clamp(this.x - dx / this.scale, 0, this.view.width);
    this.y = clamp(this.y - dy / this.scale, 0, this.view.height);
  }

  /** @param {number} factor @param {Point} about */
  zoomBy(factor, about = [this.width / 2, this.height / 2]) {
    const anchor = this.toPicture(about);
    this.zoom = clamp(this.zoom * factor, 1, Math.max(LARGEST_PIXEL / this.fitScale, 1));
    const [x, y] = this.toPane(anchor);
    if (this.zoom === 1 && factor < 1) this.fit();
    else this.pan(about[0] - x, about[1] - y);
  }

  // Zooms until the box fills this share of the pane.
  /** @param {number[]} box */
  show([x0, y0, x1, y1], share = 0.6) {
    const scale = Math.min(share * Math.min(this.width / (x1 - x0), this.height / (y1 - y0)), LARGEST_PIXEL / 4);
    if (scale <= this.fitScale) return this.fit();
    this.#restore({ zoom: scale / this.fitScale, x: (x0 + x1) / 2, y: (y0 + y1) / 2 });
  }

  // Makes the context draw in the picture's pixels.
  /** @param {Context} context */
  enter(context) {
    const ratio = context.canvas.width / this.width;
    const [x, y] = this.toPane([0, 0]);
    context.setTransform(ratio * this.scale, 0, 0, ratio * this.scale, ratio * x, ratio * y);
  }
}
