// Turns the mouse, a pen and fingers on one pane into edits, pans and zooms.

import { post } from "../api.js";
import { isStroke } from "../overlay.js";

/** @import { Pane } from "./pane.js" */

// How many pixels a press may move and still be a click.
/** @type {Record<string, number>} */
const SLIP = { mouse: 4, pen: 6, touch: 10 };
const [MIDDLE, RIGHT, PEN_ERASER] = [1, 2, 5];
const SETTLING_MS = 200;

export class Gestures {
  /** @type {Map<number, Point>} */
  #pointers = new Map();
  /** @type {{from: Point, type: string, left: boolean, corner?: number, pins?: boolean} | null} */
  #drag = null;
  /** @type {Point | undefined} */
  #cursorAt;
  #announced = "";
  #settling = 0;

  /** @param {Pane} pane */
  constructor(pane) {
    this.pane = pane;
    this.session = pane.session;
    this.viewport = pane.viewport;
    const { surface } = pane;
    surface.addEventListener("pointerdown", (event) => this.#down(event));
    surface.addEventListener("pointermove", (event) => {
      this.#move(event);
      this.#announceSight();
    });
    surface.addEventListener("pointerup", (event) => this.#up(event, true));
    surface.addEventListener("pointercancel", (event) => this.#up(event, false));
    surface.addEventListener("pointerleave", () => {
      pane.cursor.hidden = true;
      pane.hover(null);
      pane.polygon.follow(null);
    });
    surface.addEventListener("contextmenu", (event) => event.preventDefault());
    surface.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
  }

  /** @param {WheelEvent} event */
  #wheel(event) {
    event.preventDefault();
    // A touchpad's pinch comes as a wheel with Ctrl, in smaller steps. Some wheels count lines.
    const perPixel = event.ctrlKey ? 0.01 : 0.002;
    const speed = event.deltaMode ? 0.05 : perPixel;
    this.viewport.zoomBy(Math.exp(-event.deltaY * speed), this.#at(event));
    this.pane.moved();
    this.placeCursor();
    this.#announceSight();
  }

  // Once a zoomed view has come to rest under the pointer, has the server encode the part in sight.
  #announceSight() {
    const { id } = this.pane.view;
    const [frame, sight] = [this.session.frames[id], this.viewport.sight];
    const shown = `${frame} ${sight}`;
    if (shown === this.#announced || this.session.playing) return;
    this.#announced = shown;
    clearTimeout(this.#settling);
    if (!sight || frame === undefined) return;
    this.#settling = setTimeout(() => post("zoom", { view_id: id, frame, sight }).catch(() => {}), SETTLING_MS);
  }

  cancel() {
    const begun = Boolean(this.pane.gesture);
    this.#drag = this.pane.gesture = null;
    this.pane.redraw();
    return begun;
  }

  placeCursor(at = this.#cursorAt) {
    const { tool, size } = this.session.settings;
    const { cursor } = this.pane;
    this.#cursorAt = at;
    cursor.hidden = !at || !isStroke({ kind: tool }) || !this.pane.surface.matches(":hover");
    if (!at || cursor.hidden) return;
    const side = Math.max(size * this.viewport.scale, 3);
    cursor.style.width = cursor.style.height = `${side}px`;
    cursor.style.transform = `translate(${at[0] - side / 2}px, ${at[1] - side / 2}px)`;
  }

  /** @param {MouseEvent} event @returns {Point} */
  #at(event, box = this.pane.surface.getBoundingClientRect()) {
    return [event.clientX - box.left, event.clientY - box.top];
  }

  /** @param {PointerEvent} event */
  #kind(event) {
    const { tool } = this.session.settings;
    if (event.button === MIDDLE || tool === "pan") return "pan";
    if (tool === "polygon" || tool === "comment") return tool;
    if (event.button === PEN_ERASER) return "erase";
    if (event.button === RIGHT || event.altKey) return isStroke({ kind: tool }) ? "erase" : "remove";
    return event.shiftKey && (tool === "click" || tool === "scribble") ? "add" : tool;
  }

  /** @param {PointerEvent} event */
  #down(event) {
    const { pane, session } = this;
    const restingHand = event.pointerType === "touch" && this.#drag?.type === "pen";
    if (restingHand || !session.pictures.get(pane.view.id)?.bitmap) return;
    pane.surface.setPointerCapture(event.pointerId);
    const at = this.#at(event);
    if (event.pointerType !== "touch") this.#pointers.clear();
    this.#pointers.set(event.pointerId, at);
    if (this.#pointers.size > 1) return this.cancel();
    const kind = this.#kind(event);
    this.#drag = { from: at, type: event.pointerType, left: false };
    if (session.place.lead !== pane.view.id) {
      session.place.lead = pane.view.id;
      session.emit("change");
    }
    if (kind === "polygon") this.#drag.corner = pane.polygon.cornerAt(at);
    this.#drag.pins = kind === "comment";
    if (["pan", "polygon", "comment"].includes(kind)) return;
    const points = [this.viewport.toPicture(at)];
    pane.gesture = { ...session.beginIn(pane.view.id), kind, points, size: session.settings.size };
    pane.render();
  }

  /** @param {PointerEvent} event */
  #move(event) {
    const { pane, viewport } = this;
    const box = pane.surface.getBoundingClientRect();
    const [at, last] = [this.#at(event, box), this.#pointers.get(event.pointerId)];
    if (!last) pane.hover(at);
    this.placeCursor(at);
    pane.polygon.follow(last ? null : at);
    if (!last) return;
    this.#pointers.set(event.pointerId, at);
    if (this.#pointers.size === 2) return this.#pinch(event.pointerId, last, at);
    const drag = this.#drag;
    if (!drag) return;
    drag.left ||= distance(drag.from, at) > (SLIP[drag.type] ?? SLIP.mouse);
    if (drag.corner !== undefined && !drag.left) return;
    if (drag.corner !== undefined && drag.corner >= 0) return pane.polygon.move(drag.corner, at);
    if (drag.left && pane.gesture?.kind === "click") pane.gesture = null;
    const { gesture } = pane;
    if (!gesture) {
      viewport.pan(at[0] - last[0], at[1] - last[1]);
      return pane.moved();
    }
    const events = event.getCoalescedEvents?.() ?? [];
    const fresh = (events.length ? events : [event]).map((each) => viewport.toPicture(this.#at(each, box)));
    if (isStroke(gesture)) pane.extendStroke({ ...gesture, points: [...gesture.points.slice(-1), ...fresh] });
    else if (drag.left) pane.redraw();
    else return;
    if (gesture.kind === "box") gesture.points[1] = fresh[fresh.length - 1];
    else gesture.points.push(...fresh);
  }

  /** @param {number} id @param {Point} last @param {Point} at */
  #pinch(id, last, at) {
    const [[, other]] = [...this.#pointers].filter(([key]) => key !== id);
    this.viewport.pan((at[0] - last[0]) / 2, (at[1] - last[1]) / 2);
    /** @type {Point} */
    const middle = [(at[0] + other[0]) / 2, (at[1] + other[1]) / 2];
    this.viewport.zoomBy(distance(at, other) / Math.max(distance(last, other), 1), middle);
    this.pane.moved();
  }

  /** @param {PointerEvent} event @param {Point} point */
  #pin(event, point) {
    // The keys are for the comment now, and must not go back to the tab.
    event.preventDefault();
    const { id } = this.pane.view;
    this.session.holdAt(id);
    if (this.viewport.holds(point)) this.session.emit("pin", { view_id: id, point });
  }

  /** @param {PointerEvent} event @param {boolean} finished */
  #up(event, finished) {
    if (!this.#pointers.delete(event.pointerId)) return;
    const [{ gesture, polygon }, drag] = [this.pane, this.#drag];
    this.cancel();
    if (finished && drag?.corner !== undefined && !drag.left) return polygon.click(drag.from, modeOf(event));
    if (finished && drag?.pins && !drag.left) return this.#pin(event, this.viewport.toPicture(drag.from));
    if (!gesture || !finished) return;
    const single = gesture.points.length === 1;
    if (single && !isStroke(gesture) && !this.viewport.holds(gesture.points[0])) return;
    const kind = single && (gesture.kind === "box" || gesture.kind === "scribble") ? "click" : gesture.kind;
    /** @type {Point[]} */
    const points = gesture.points.map(([x, y]) => [Math.floor(x * 100) / 100, Math.floor(y * 100) / 100]);
    this.session.edit({ kind, points, sight: this.viewport.sight }, gesture);
  }
}

/** @param {PointerEvent} event */
function modeOf({ button, altKey, shiftKey }) {
  if (button === RIGHT || button === PEN_ERASER || altKey) return "cut";
  return shiftKey ? "add" : "outline";
}

/** @param {Point} a @param {Point} b */
const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
