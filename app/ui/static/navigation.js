// How one tab leads to another.

import { find } from "./dom.js";

/** @param {"correspond" | "imitation" | "review"} name */
export const showTab = (name) => find(document, `#tab-${name}-button`).click();

// An event, since Gradio's buttons send it too.
/** @param {TakeLink} link */
export const openTake = (link) => dispatchEvent(new CustomEvent("crossview:take", { detail: link }));

// The Imitation tab starts when it is first shown, so the comparison waits here for it.
/** @type {number | undefined} */
let linkedComparison;

/** @param {number} id */
export function openComparison(id) {
  linkedComparison = id;
  showTab("imitation");
}

export function takeLinkedComparison() {
  const id = linkedComparison;
  linkedComparison = undefined;
  return id;
}
