// Makes a double click count once, in every tab. Its second half would land on whatever the first has put there.

import { targetOf } from "./dom.js";

const SAME_SPOT = 5;
const DOUBLE_CLICK_MS = 500;

/** @type {{dialog: HTMLDialogElement, time: number, x: number, y: number} | null} */
let inDialog = null;

/** @param {MouseEvent} event */
function isSecondHalf(event) {
  // Buttons that step through something are meant to be clicked quickly.
  if (event.detail > 1 && targetOf(event).closest("button:not(.cv-repeats, [role=tab])")) return true;
  // A pointer event does not count its clicks.
  if (!inDialog || inDialog.dialog.open || event.timeStamp - inDialog.time > DOUBLE_CLICK_MS) return false;
  return Math.hypot(event.clientX - inDialog.x, event.clientY - inDialog.y) < SAME_SPOT;
}

/** @param {MouseEvent} event */
function filter(event) {
  if (isSecondHalf(event)) {
    event.preventDefault();
    event.stopPropagation();
    return;
  }
  // A click by key or by script has no `detail`, and no place.
  const dialog = event.type === "click" && event.detail && targetOf(event).closest("dialog");
  if (dialog) inDialog = { dialog, time: event.timeStamp, x: event.clientX, y: event.clientY };
}

addEventListener("pointerdown", filter, { capture: true });
addEventListener("click", filter, { capture: true });
