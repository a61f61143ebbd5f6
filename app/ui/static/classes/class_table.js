// One page of the classes, each edited where it stands.

import { post } from "../api.js";
import { find, iconButton, make, setOptions, setText, setValue } from "../dom.js";
import { onSubmit, onTypingEnd } from "../forms.js";

const PAGE = 100;
const KEYS = [["", "–"], ...[..."1234567890"].map((digit) => [digit, digit])];
const FIELDS = /** @type {const} */ (["colour", "name", "supercategory", "key"]);

export class ClassTable {
  /** @type {ListedClass[]} */
  #classes = [];
  /** @type {Map<string, {element: HTMLElement, fill: (own: ListedClass) => void}>} */
  #rows = new Map();
  #first = 0;
  #leaving = 0;

  /** @param {HTMLElement} root @param {() => Promise<void>} refresh @param {(text: string) => void} say */
  constructor(root, refresh, say) {
    this.root = root;
    this.refresh = refresh;
    this.search = find(root, "[name=containing]", HTMLInputElement);
    this.removed = find(root, "[name=removed]", HTMLInputElement);
    this.earlier = find(root, ".cv-earlier", HTMLButtonElement);
    this.later = find(root, ".cv-later", HTMLButtonElement);
    this.removing = find(root, ".cv-removing", HTMLDialogElement);
    for (const field of [this.search, this.removed]) field.addEventListener("input", () => this.#turnTo(0));
    this.earlier.addEventListener("click", () => this.#turnTo(this.#first - PAGE));
    this.later.addEventListener("click", () => this.#turnTo(this.#first + PAGE));
    this.#connectAdding(say);
    this.#connectRemoving();
  }

  /** @param {WholeLists} lists */
  show({ classes }) {
    this.#classes = classes;
    this.#turnTo(this.#first);
  }

  /** @param {(text: string) => void} say */
  #connectAdding(say) {
    const adding = find(this.root, ".cv-adding", HTMLDialogElement);
    const file = find(this.root, "[type=file]", HTMLInputElement);
    find(this.root, ".cv-add").addEventListener("click", () => adding.showModal());
    onSubmit(adding, async (fields) => {
      say((await post("classes/paste", { text: String(fields.get("text")) })).join(" "));
      find(adding, "form", HTMLFormElement).reset();
      await this.refresh();
    });
    find(this.root, ".cv-import").addEventListener("click", () => file.click());
    file.addEventListener("change", async () => {
      const form = new FormData();
      form.set("file", file.files?.[0] ?? "");
      file.value = "";
      say((await post("classes/import", form).finally(this.refresh)).join(" "));
    });
  }

  #connectRemoving() {
    find(this.removing, "select").addEventListener("change", () => {
      find(this.removing, "[value=move]", HTMLInputElement).checked = true;
    });
    onSubmit(this.removing, async (fields) => {
      const move_to = fields.get("way") === "move" ? Number(fields.get("move_to")) : null;
      await post("classes/remove", { id: this.#leaving, move_to, unclass: move_to === null }).finally(this.refresh);
    });
  }

  /** @param {ListedClass} own */
  #remove({ id, name, objects }) {
    if (!objects) return post("classes/remove", { id, move_to: null, unclass: false }).finally(this.refresh);
    const others = this.#classes.filter((each) => !each.removed && each.id !== id);
    this.#leaving = id;
    find(this.removing, "form", HTMLFormElement).reset();
    find(this.removing, "[value=move]", HTMLInputElement).disabled = !others.length;
    setText(find(this.removing, "h2"), `Remove “${name}”`);
    const use = `It is the class of ${objects.toLocaleString("en")} object${objects === 1 ? "" : "s"}.`;
    setText(find(this.removing, ".cv-use"), `${use} No mask is deleted.`);
    const options = others.map((each) => [String(each.id), each.name]);
    setOptions(find(this.removing, "select", HTMLSelectElement), options);
    return this.removing.showModal();
  }

  /** @param {number} first */
  #turnTo(first) {
    const wanted = this.search.value.trim().toLowerCase();
    const found = this.#classes.filter(
      (each) =>
        each.removed === this.removed.checked && `${each.name}\n${each.supercategory}`.toLowerCase().includes(wanted),
    );
    this.#first = first < found.length ? Math.max(first, 0) : 0;
    const page = found.slice(this.#first, this.#first + PAGE);
    // Rows are kept, so that a refresh does not end the typing in one.
    const before = this.#rows;
    this.#rows = new Map();
    for (const own of page) {
      const key = `${own.id} ${own.removed}`;
      const row = before.get(key) ?? this.#newRow(own);
      this.#rows.set(key, row);
      row.fill(own);
    }
    if ([...before.keys()].join() !== [...this.#rows.keys()].join()) {
      find(this.root, ".cv-class-table tbody").replaceChildren(...[...this.#rows.values()].map((row) => row.element));
    }
    const range = `${this.#first + 1} to ${this.#first + page.length} of ${found.length.toLocaleString("en")}`;
    setText(find(this.root, ".cv-count"), page.length ? range : "No classes");
    find(this.root, ".cv-no-classes").hidden = this.#classes.some((each) => !each.removed);
    this.earlier.disabled = !this.#first;
    this.later.disabled = this.#first + PAGE >= found.length;
  }

  /** @param {ListedClass} own */
  #newRow(own) {
    const { id, removed } = own;
    const fields = {
      colour: make("input", { type: "color", "aria-label": "Colour" }),
      name: make("input", { "aria-label": "Class" }),
      supercategory: make("input", { "aria-label": "Supercategory" }),
      key: make("select", { "aria-label": "Key" }),
    };
    setOptions(fields.key, KEYS);
    for (const name of FIELDS) {
      const field = fields[name];
      const putBack = () => setValue(field, own[name] ?? "");
      field.disabled = removed;
      field.addEventListener("change", async () => {
        await post("classes/edit", { id, [name]: field.value }).finally(async () => {
          await this.refresh();
          if (field !== document.activeElement) putBack();
        });
      });
      if (field instanceof HTMLSelectElement || field.type === "color") continue;
      onTypingEnd(field, (escaped) => {
        if (escaped) putBack();
        field.blur();
      });
    }
    const count = make("td", { class: "cv-number" });
    const button = removed
      ? make("button", { onclick: () => post("classes/restore", { id }).finally(this.refresh) }, "Restore")
      : iconButton("bin", "Remove", () => this.#remove(own));
    button.dataset.admin = "";
    const cells = [String(id), ...Object.values(fields)].map((each) => make("td", {}, each));
    /** @param {ListedClass} now */
    const fill = (now) => {
      own = now;
      for (const name of FIELDS) if (fields[name] !== document.activeElement) setValue(fields[name], own[name] ?? "");
      setText(count, own.objects ? own.objects.toLocaleString("en") : "–");
    };
    return { element: make("tr", {}, ...cells, count, make("td", { class: "cv-number" }, button)), fill };
  }
}
