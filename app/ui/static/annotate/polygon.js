// The polygon that is being drawn on a pane. It waits on its frame until it is closed or dropped.

/** @import { Pane } from "./pane.js" */

// A press within this many screen pixels of a corner is on it.
const REACH = 7;

export class Polygon {
  /** @type {Point[]} */
  corners = [];
  /** @type {Point | null} */
  pointer = null;
  mode = "outline";
  /** @type {EditContext | null} */
  #context = null;

  /** @param {Pane} pane */
  constructor(pane) {
    this.pane = pane;
  }

  get isOnShow() {
    const { session, view } = this.pane;
    const isHere = this.#context?.frames[view.id] === session.frames[view.id];
    return this.corners.length > 0 && isHere && session.settings.tool === "polygon";
  }

  // Returns the index of the corner that is nearest to a place on the pane, or -1 if none is in reach.
  /** @param {Point} at */
  cornerAt([x, y]) {
    const onPane = this.isOnShow ? this.corners.map((corner) => this.pane.viewport.toPane(corner)) : [];
    const distances = onPane.map((corner) => Math.hypot(corner[0] - x, corner[1] - y));
    return distances.indexOf(Math.min(REACH, ...distances));
  }

  // A click on the first corner closes it, as does one on the last, which a double click ends with.
  /** @param {Point} at @param {string} mode */
  click(at, mode) {
    const { session, view, viewport } = this.pane;
    const corner = this.cornerAt(at);
    if (corner === 0 || (corner > 0 && corner === this.corners.length - 1)) {
      if (this.corners.length > 2) this.close();
      return;
    }
    if (!this.isOnShow) {
      this.#context = session.beginIn(view.id);
      this.corners = [];
      this.mode = mode;
    }
    this.#set([...this.corners, viewport.toPicture(at)]);
  }

  /** @param {number} corner @param {Point} at */
  move(corner, at) {
    if (corner < this.corners.length) this.#set(this.corners.with(corner, this.pane.viewport.toPicture(at)));
  }

  /** @param {Point | null} at */
  follow(at) {
    this.pointer = at && this.pane.viewport.toPicture(at);
    if (this.isOnShow) this.pane.redraw();
  }

  close() {
    const { corners: points, mode } = this;
    if (!this.#context || points.length < 3) return this.pane.session.say("A polygon needs three corners or more.");
    this.#set([]);
    this.pane.session.edit({ kind: "polygon", points, mode }, this.#context);
  }

  takeBack() {
    this.#set(this.corners.slice(0, -1));
  }

  drop() {
    this.#set([]);
  }

  /** @param {Point[]} corners */
  #set(corners) {
    this.corners = corners;
    this.pane.redraw();
  }
}
