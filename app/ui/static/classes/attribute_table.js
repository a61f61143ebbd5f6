// The attributes, and the dialog that defines one.

import { post } from "../api.js";
import { find, iconButton, make, setOptions } from "../dom.js";
import { onSubmit } from "../forms.js";

const VALUES = { flag: "yes or no", text: "any text" };

export class AttributeTable {
  /** @type {WholeLists} */
  #lists = { classes: [], attributes: [] };
  /** @type {number | null} */
  #editing = null;
  #shown = "";

  /** @param {HTMLElement} root @param {() => Promise<void>} refresh */
  constructor(root, refresh) {
    this.root = root;
    this.refresh = refresh;
    this.dialog = find(root, ".cv-defining", HTMLDialogElement);
    this.removed = find(root, "[name=removed]", HTMLInputElement);
    this.kind = find(this.dialog, "[name=kind]", HTMLSelectElement);
    this.choices = find(this.dialog, "[name=choices]", HTMLTextAreaElement);
    this.kind.addEventListener("change", () => this.#showChoices());
    this.removed.addEventListener("input", () => this.show(this.#lists));
    find(root, ".cv-add-attribute").addEventListener("click", () => this.#open());
    onSubmit(this.dialog, async (fields) => {
      const kind = this.kind.value;
      const choices = kind === "choice" ? this.choices.value.split("\n") : [];
      const class_ids = fields.getAll("class_ids").map(Number);
      await post("attributes/save", { id: this.#editing, name: String(fields.get("name")), kind, choices, class_ids });
      await refresh();
    });
  }

  /** @param {WholeLists} lists */
  show(lists) {
    this.#lists = lists;
    const names = new Map(lists.classes.map((each) => [each.id, each.name]));
    const rows = lists.attributes
      .filter((each) => each.removed === this.removed.checked)
      .map((own) => ({ own, only: own.class_ids.map((id) => names.get(id)).join(", ") || "all" }));
    find(this.root, ".cv-no-attributes").hidden = lists.attributes.length > 0;
    if (this.#shown === JSON.stringify(rows)) return;
    this.#shown = JSON.stringify(rows);
    find(this.root, ".cv-attribute-table tbody").replaceChildren(...rows.map(({ own, only }) => this.#row(own, only)));
  }

  /** @param {ListedAttribute} own @param {string} only */
  #row(own, only) {
    const toggle = () => post("attributes/remove", { id: own.id, removed: !own.removed }).finally(this.refresh);
    const values = own.kind === "choice" ? own.choices.join(", ") : VALUES[own.kind];
    const name = own.removed ? own.name : make("button", { title: "Edit", onclick: () => this.#open(own) }, own.name);
    const button = own.removed
      ? make("button", { onclick: toggle }, "Restore")
      : iconButton("bin", "Remove. Its values are kept.", toggle);
    button.dataset.admin = "";
    const texts = [values, only].map((text) => make("td", { title: text }, text));
    return make("tr", {}, make("td", {}, name), ...texts, make("td", { class: "cv-number" }, button));
  }

  /** @param {ListedAttribute} [own] */
  #open(own) {
    const only = find(this.dialog, "[name=class_ids]", HTMLSelectElement);
    const offered = this.#lists.classes.filter((each) => !each.removed || own?.class_ids.includes(each.id));
    setOptions(
      only,
      offered.map((each) => [String(each.id), each.name]),
    );
    for (const option of only.options) option.selected = Boolean(own?.class_ids.includes(Number(option.value)));
    find(this.dialog, "label:has([name=class_ids])").hidden = !offered.length;
    this.#editing = own?.id ?? null;
    find(this.dialog, "[name=name]", HTMLInputElement).value = own?.name ?? "";
    this.kind.value = own?.kind ?? "choice";
    this.kind.disabled = Boolean(own);
    this.choices.value = own?.choices.join("\n") ?? "";
    this.#showChoices();
    this.dialog.showModal();
  }

  #showChoices() {
    this.choices.hidden = this.kind.value !== "choice";
  }
}
