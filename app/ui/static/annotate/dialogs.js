// Finding a take, starting one from dropped files, and exporting.

import { download, post } from "../api.js";
import { find, make } from "../dom.js";
import { finder, onSubmit } from "../forms.js";
import { ClassPicker } from "./class_picker.js";
import { RepairDialog } from "./repair_dialog.js";
import { SheetDialog } from "./sheet_dialog.js";
import { ValueDialog } from "./value_dialog.js";

/** @import { Session } from "./session.js" */

export class Dialogs {
  /** @type {File[]} */
  #files = [];
  /** @type {Set<File> | undefined} */
  #chosenEgos;

  /** @param {HTMLElement} root @param {Session} session */
  constructor(root, session) {
    /** @param {string} name */
    const dialog = (name) => find(root, `dialog.cv-${name}`, HTMLDialogElement);
    this.session = session;
    this.help = dialog("help");
    this.history = dialog("history");
    this.sheet = new SheetDialog(root, session);
    this.classes = new ClassPicker(root, session);
    this.value = new ValueDialog(root, session);
    this.repair = new RepairDialog(root, session);
    this.creator = dialog("new");
    this.exporter = dialog("export");
    this.picker = find(this.creator, "[type=file]", HTMLInputElement);
    this.findTake = finder(dialog("find"), "takes", (id) => session.open(id));
    onSubmit(this.creator, (fields) => this.#create(fields));
    onSubmit(this.exporter, (fields) => this.#download(fields));
    this.picker.addEventListener("change", () => this.#addFiles(this.picker.files ?? []));
    root.addEventListener("dragover", (event) => event.dataTransfer?.types.includes("Files") && event.preventDefault());
    root.addEventListener("drop", (event) => {
      if (!event.dataTransfer?.files.length) return;
      event.preventDefault();
      if (!this.creator.open) this.newTake();
      this.#addFiles(event.dataTransfer.files);
    });
  }

  newTake() {
    this.#files = [];
    this.#chosenEgos = undefined;
    find(this.creator, "form", HTMLFormElement).reset();
    this.#addFiles([]);
    this.creator.showModal();
  }

  export() {
    this.exporter.showModal();
  }

  /** @param {Iterable<File>} added */
  #addFiles(added) {
    const files = [...this.#files, ...added];
    const guess = files.find((file) => /ego|wrist|aria/i.test(file.name)) ?? files[0];
    const egos = this.#chosenEgos ?? new Set([guess]);
    this.#files = files;
    find(this.creator, ".cv-files").replaceChildren(...files.map((file, index) => this.#choice(file, index, egos)));
    this.picker.value = "";
    find(this.creator, ".cv-error").textContent = "";
    const name = find(this.creator, "[name=take]", HTMLInputElement);
    if (guess) name.value ||= guess.name.replace(/\.[^.]*$/, "");
    if (files.length > 1) name.select();
  }

  /** @param {File} file @param {number} index @param {Set<File>} egos */
  #choice(file, index, egos) {
    const preview = make(file.type.startsWith("video") ? "video" : "img", { src: URL.createObjectURL(file), alt: "" });
    for (const name of ["load", "loadeddata", "error"])
      preview.addEventListener(name, () => URL.revokeObjectURL(preview.src));
    const tick = make("input", { type: "checkbox", name: "ego", value: index });
    tick.checked = egos.has(file);
    tick.addEventListener("change", () => {
      this.#chosenEgos = egos;
      if (tick.checked) egos.add(file);
      else egos.delete(file);
    });
    const remove = make("button", { type: "button", "aria-label": `Leave out ${file.name}` }, "×");
    remove.addEventListener("click", (event) => {
      // Inside the label, the click would also choose this file as ego.
      event.preventDefault();
      this.#files.splice(index, 1);
      this.#addFiles([]);
    });
    return make("label", {}, preview, make("span", {}, tick, make("span", {}, file.name), remove));
  }

  /** @param {FormData} fields */
  async #create(fields) {
    if (this.#files.length < 2) throw new Error("A take needs two files or more: one for each view.");
    const body = new FormData();
    body.append("name", String(fields.get("take")));
    for (const [index, file] of this.#files.entries())
      body.append(fields.getAll("ego").includes(String(index)) ? "ego" : "exos", file);
    const takeId = await post("upload", body);
    // The dialog closes now, not once the pictures have come.
    this.session.open(takeId);
  }

  /** @param {FormData} fields */
  async #download(fields) {
    await this.session.outbox.drained();
    const take_ids = fields.get("scope") === "take" ? [this.session.take?.id] : null;
    const ticked = Object.fromEntries(["pictures", "suggestions", "partial"].map((name) => [name, fields.has(name)]));
    return download("export", { format: fields.get("format"), take_ids, ...ticked });
  }
}
