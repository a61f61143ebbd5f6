// The takes that are ticked, and what can be done to all of them at once.

import { goTo } from "../address.js";
import { post } from "../api.js";
import { chosenIn, offer, SPLITS, same } from "../choices.js";
import { find, setText } from "../dom.js";

export class Selection {
  /** @type {Set<number>} */
  ids = new Set();
  /** @type {number[]} */
  #found = [];
  #removed = false;

  /** @param {HTMLElement} root @param {(request: Promise<string[] | null>) => unknown} change @param {() => void} changed */
  constructor(root, change, changed) {
    this.root = root;
    this.changed = changed;
    this.all = find(root, ".cv-all", HTMLInputElement);
    this.all.addEventListener("change", () => this.set(this.#found, this.all.checked));
    const take_ids = () => [...this.ids];
    /** @type {Record<string, (value: string) => Promise<string[] | null>>} */
    const menus = {
      give: (assignee) => post("team/assign", { take_ids: take_ids(), assignee }),
      mark: (status) => post("team/assign", { take_ids: take_ids(), status }),
      split: (split) => post("takes/split", { take_ids: take_ids(), split }),
    };
    for (const [name, act] of Object.entries(menus)) {
      const menu = find(root, `.cv-bulk .cv-${name}`, HTMLSelectElement);
      menu.addEventListener("change", () => chosenIn(menu) !== null && change(act(chosenIn(menu))));
    }
    const buttons = {
      prelabel: () => goTo("prelabel", { takes: take_ids().join() }),
      remove: () => change(post("takes/remove", { take_ids: take_ids(), removed: !this.#removed })),
      download: () => goTo("import", { takes: take_ids().join() }),
    };
    for (const [name, act] of Object.entries(buttons))
      find(root, `.cv-bulk .cv-${name}`).addEventListener("click", act);
  }

  /** @param {number[]} ids @param {boolean} chosen */
  set(ids, chosen) {
    for (const id of ids) {
      if (chosen) this.ids.add(id);
      else this.ids.delete(id);
    }
    this.changed();
  }

  // A take that the filter hides is no longer chosen, so that nothing is done to it unseen.
  /** @param {TakeTable} table @param {boolean} removed */
  show({ found, assignable, statuses }, removed) {
    const { root } = this;
    [this.#found, this.#removed] = [found, removed];
    this.ids = new Set(found.filter((id) => this.ids.has(id)));
    const menus = {
      give: [[null, "Assign to…"], ...same(assignable), ["", "nobody"]],
      mark: [[null, "Mark as…"], ...same(statuses)],
      split: [[null, "Put in split…"], ...SPLITS],
    };
    for (const [name, options] of Object.entries(menus))
      offer(find(root, `.cv-bulk .cv-${name}`, HTMLSelectElement), options, null);
    find(root, ".cv-bulk", HTMLFieldSetElement).disabled = !this.ids.size;
    this.all.checked = this.ids.size > 0 && this.ids.size === found.length;
    this.all.indeterminate = this.ids.size > 0 && !this.all.checked;
    setText(find(root, ".cv-chosen"), `${this.ids.size.toLocaleString("en")} chosen`);
    setText(find(root, ".cv-bulk .cv-remove"), removed ? "Restore" : "Remove");
  }
}
