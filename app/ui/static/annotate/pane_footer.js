// The line under a pane: the other masks that the selected object could have there, the keys that act
// there, and who or what made its mask.

import { make, percent, setText, shortName } from "../dom.js";
import { isStroke, isSuggestion } from "../overlay.js";
import { thumbnail } from "./thumbnail.js";

/** @import { Pane } from "./pane.js" */

const KEYS = {
  not_visible: ["V", "not visible"],
  alternative: ["A", "next"],
  extent: ["W", "extent"],
  clear: ["⌫", "clear"],
};
const THUMBNAIL = 38;

export class PaneFooter {
  #alternatives = make("div", { class: "cv-alternatives" });
  #keys = make("p", { class: "cv-keys" });
  #source = make("p", { class: "cv-source" });
  #reason = make("p", { class: "cv-foot-doubt" });
  element = make(
    "div",
    { class: "cv-foot" },
    this.#alternatives,
    this.#reason,
    make("div", {}, this.#keys, this.#source),
  );
  #shownKeys = "";
  /** @type {unknown[]} */
  #shownMasks = [];
  #later = 0;

  /** @param {Pane} pane */
  constructor(pane) {
    this.pane = pane;
  }

  /** @param {Opinion[]} opinions */
  render(opinions) {
    this.#renderSource(opinions);
    const reason = this.pane.mask?.reason;
    setText(this.#reason, reason ? `Doubtful, as ${reason}` : "");
    // The mask itself is painted a frame before its thumbnails.
    this.#later ||= requestAnimationFrame(() => setTimeout(() => this.#renderAlternatives()));
    this.renderKeys();
  }

  renderKeys() {
    const { session, colour } = this.pane;
    const keys = this.#aimedKeys();
    const shown = JSON.stringify([keys, session.selected?.name, colour]);
    if (shown === this.#shownKeys) return;
    this.#shownKeys = shown;
    const name = make("b", { style: `border-color:${colour}` }, session.selected?.name ?? "");
    const hints = keys.map(([key, does]) =>
      make("span", { "data-key": key, title: does }, make("kbd", {}, key), make("small", {}, does)),
    );
    this.#keys.replaceChildren(...(hints.length ? [name, ...hints] : []));
  }

  /** @param {Opinion[]} opinions */
  #renderSource(opinions) {
    const { mask } = this.pane;
    const verdicts = opinions.map(
      ({ matcher, visible, score }) => `${matcher}: ${visible ? percent(score) : "not visible"}`,
    );
    const makers = mask ? [...new Set([mask.model, mask.author])].filter(Boolean) : [];
    this.#source.title = (opinions.length ? verdicts : makers).join(" · ");
    setText(this.#source, shortName(this.#source.title));
  }

  #aimedKeys() {
    const { session, mask, view } = this.pane;
    // Until SAM has answered, it is not known which object is selected.
    const selecting = session.outbox.entries.some(({ edit }) => edit.points && !isStroke(edit));
    if (selecting || session.playing) return [];
    const aimed = Object.entries(KEYS).filter(([kind]) => session.targets[kind] === view.id);
    const keys = aimed.map(([, key]) => key);
    return mask && isSuggestion(mask) ? [["↵", "accept"], ...keys] : keys;
  }

  #renderAlternatives() {
    this.#later = 0;
    const { session, mask, view, colour } = this.pane;
    const bitmap = session.pictures.get(view.id)?.bitmap;
    const others = mask?.alternatives ?? [];
    const isOffered = bitmap && mask && !session.playing && others.length > (mask.rle ? 1 : 0);
    const shown = isOffered ? [mask.revision, bitmap, colour] : [0];
    if (shown.every((value, i) => value === this.#shownMasks[i])) return;
    this.#shownMasks = shown;
    if (!isOffered) return this.#alternatives.replaceChildren();
    const drawn = mask.how === "drawn";
    const buttons = others.map((rle, index) => {
      const onclick = () => session.edit({ kind: "alternative", index }, session.context(view.id));
      const title = drawn ? "Another extent of the click (W)" : "Another match (A)";
      const attributes = {
        onclick,
        title,
        "aria-pressed": index === mask.choice,
        "aria-label": `Mask ${index + 1} in ${view.name}`,
      };
      const score = drawn ? [] : [make("span", {}, percent(rle.chance ?? rle.score))];
      return make("button", attributes, thumbnail(view, bitmap, rle, colour, THUMBNAIL), ...score);
    });
    this.#alternatives.replaceChildren(...buttons);
  }
}
