// Behind the Models button: the choice of matcher, and the whole names of the models that made what is on show.

import { post } from "../api.js";
import { find, make, setOptions } from "../dom.js";

/** @import { Session } from "./session.js" */

// The choice of matcher, with the one that it comes to and why.
export class MatcherChoice {
  /** @param {HTMLElement} root @param {Session} session @param {boolean} mayChoose */
  constructor(root, session, mayChoose) {
    this.session = session;
    this.select = find(root, ".cv-matcher", HTMLSelectElement);
    this.why = find(root, ".cv-why");
    this.select.addEventListener("change", () => this.#use(this.select.value));
    this.select.disabled = !mayChoose;
    const panel = find(root, ".cv-models");
    panel.addEventListener("beforetoggle", () => find(panel, "dl").replaceChildren(...this.#credits()));
    find(panel, "button").addEventListener("click", () => panel.hidePopover());
    panel.addEventListener("toggle", () => panel.matches(":popover-open") || root.focus({ preventScroll: true }));
  }

  #credits() {
    const { selected, take } = this.session;
    if (!selected || !take) return [];
    const masks = take.views.map((view) => {
      const mask = this.session.maskOf(selected.id, view.id);
      return [view.name, [...new Set([mask?.model, mask?.author])].filter(Boolean).join(" · ")];
    });
    const words = [
      ["Name", selected.named_by],
      ["Description", selected.described_by],
      ["Class", selected.class?.by],
    ];
    return [...masks, ...words].flatMap(([what, by]) => (what && by ? [make("dt", {}, what), make("dd", {}, by)] : []));
  }

  /** @param {string} [use] */
  async show(use) {
    const { chosen, name, reason, options } = await post("matcher", { use });
    setOptions(
      this.select,
      options.map((option) => [option.name, option.label]),
    );
    this.select.value = chosen;
    this.why.textContent = `Matcher: ${name}. ${reason}`;
  }

  async switch() {
    const { next } = await post("matcher", {});
    await this.#use(next);
  }

  /** @param {string} name */
  async #use(name) {
    const { session } = this;
    try {
      await this.show(name);
    } catch (error) {
      session.fail(error);
      return this.show();
    }
    const open = session.contents.masks.some(
      (mask) => mask.object_id === session.place.selected && mask.how === "matched",
    );
    if (open) session.edit({ kind: "rematch" });
    session.prepare(true);
  }
}
