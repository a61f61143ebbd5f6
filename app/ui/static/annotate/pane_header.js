// The line above a pane: its view, what is known there of the selected object, and the buttons that decide it.

import { iconButton, make, percent, setText } from "../dom.js";
import { isSuggestion } from "../overlay.js";

/** @import { Pane } from "./pane.js" */

export const MARKS = {
  accepted: "Accepted",
  not_visible: "Not visible",
  suggested: "Suggested",
  suggested_not_visible: "Not visible?",
  doubtful: "Doubtful",
};

export class PaneHeader {
  counter = make("span", { class: "cv-counter" });
  chip = make("span", { class: "cv-chip" });

  /** @param {Pane} pane */
  constructor(pane) {
    const { session, view } = pane;
    this.pane = pane;
    /** @param {string} kind */
    const here = (kind) => () => session.edit({ kind, only_here: true, overrule: true }, session.context(view.id));
    this.buttons = [
      iconButton("accept", "Accept in this view", here("accept")),
      iconButton("absent", "Not visible in this view", here("not_visible")),
      iconButton("cross", "Clear the mask in this view", here("clear")),
    ];
    const title = [
      make("b", {}, view.role),
      make("span", { class: "cv-view-name" }, view.name === view.role ? "" : view.name),
    ];
    const gap = make("span", { class: "cv-gap" });
    const enlarge = iconButton("enlarge", "Enlarge this view (L)", () => pane.enlarge());
    this.element = make("header", {}, ...title, this.counter, this.chip, gap, ...this.buttons, enlarge);
  }

  /** @param {number | undefined} frame */
  render(frame) {
    const { mask, session, view } = this.pane;
    setText(this.counter, view.frame_count > 1 && frame !== undefined ? `frame ${frame}` : "");
    const score = mask?.rle && mask.score !== null && isSuggestion(mask) ? ` ${percent(mask.score)}` : "";
    setText(this.chip, mask ? MARKS[mask.mark] + (mask.reason ? "" : score) : "");
    this.chip.title = mask?.reason ?? "";
    const usable = [mask && isSuggestion(mask), session.selected && mask?.mark !== "not_visible", mask];
    for (const [i, button] of this.buttons.entries()) button.disabled = !usable[i] || frame === undefined;
  }
}
