// A line between two parts of the page, which a drag or the arrows move, and a double click puts back.

import { clamp, followDrag, make } from "./dom.js";

const STEP = 20;

/**
 * @typedef {object} Split
 * @property {string} label
 * @property {"x" | "y"} axis
 * @property {1 | -1} grows The way in which the part gets larger.
 * @property {HTMLElement} part
 * @property {HTMLElement} whole
 * @property {(share: number) => void} resize Is given the part's share of the whole, or 0 for its usual one.
 */

/** @param {Split} split */
export function splitter({ label, axis, grows, part, whole, resize }) {
  const orientation = axis === "x" ? "vertical" : "horizontal";
  const attributes = { role: "separator", tabindex: 0, "aria-label": label, "aria-orientation": orientation };
  const element = make("div", { class: "cv-splitter", title: "Drag to resize; double-click to reset", ...attributes });
  /** @param {HTMLElement} box */
  const length = (box) => (axis === "x" ? box.offsetWidth : box.offsetHeight);
  /** @param {number} pixels */
  const set = (pixels) => resize(clamp(pixels / length(whole), 0.1, 0.85));
  element.addEventListener("pointerdown", (down) => {
    const before = length(part);
    down.stopPropagation();
    followDrag((event) => set(before + grows * (event[axis] - down[axis])));
  });
  element.addEventListener("dblclick", () => resize(0));
  element.addEventListener("keydown", (event) => {
    const way = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 }[event.key];
    if (!way || !element.matches(":focus-visible")) return;
    event.preventDefault();
    set(length(part) + grows * way * STEP);
  });
  // A click must leave the keys with the tab.
  element.addEventListener("mousedown", (event) => event.preventDefault());
  element.ariaValueNow = "0";
  new ResizeObserver(() => {
    element.ariaValueNow = String(Math.round((100 * length(part)) / length(whole)) || 0);
  }).observe(part);
  return element;
}
