// Finding a take, starting one from dropped files, and exporting.

import { download, post } from "../api.js";
import { finder, onSubmit } from "../forms.js";
import { make } from "../dom.js";

export class Dialogs {
  #files = [];
  #chosenEgo = null;

  constructor(root, session) {
    const find = (name) => root.querySelector(`dialog.cv-${name}`);
    Object.assign(this, { session, help: find("help"), history: find("history"), creator: find("new"), exporter: find("export") });
    this.findTake = finder(find("find"), "takes", (id) => session.open(id));
    onSubmit(this.creator, (fields) => this.#create(fields));
    onSubmit(this.exporter, (fields) => this.#download(fields));
    this.creator.querySelector("[type=file]").addEventListener("change", (event) => this.#addFiles(event.target.files));
    root.addEventListener("dragover", (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
    root.addEventListener("drop", (event) => {
      if (!event.dataTransfer.files.length) return;
      event.preventDefault();
      if (!this.creator.open) this.newTake();
      this.#addFiles(event.dataTransfer.files);
    });
  }

  newTake() {
    this.#files = [];
    this.#chosenEgo = null;
    this.creator.firstElementChild.reset();
    this.#addFiles([]);
    this.creator.showModal();
  }

  export() {
    this.exporter.showModal();
  }

  #addFiles(added) {
    const files = (this.#files = [...this.#files, ...added]);
    const form = this.creator.firstElementChild;
    const guess = Math.max(files.findIndex((file) => /ego|wrist|aria/i.test(file.name)), 0);
    const ego = files.includes(this.#chosenEgo) ? files.indexOf(this.#chosenEgo) : guess;
    const choices = files.map((file, index) => {
      const preview = make(file.type.startsWith("video") ? "video" : "img", { src: URL.createObjectURL(file), alt: "" });
      for (const name of ["load", "loadeddata", "error"]) preview.addEventListener(name, () => URL.revokeObjectURL(preview.src));
      const radio = Object.assign(make("input", { type: "radio", name: "ego", value: index }), { checked: index === ego });
      radio.addEventListener("click", () => (this.#chosenEgo = file));
      // Inside the label, the click would also choose this file as ego.
      const leaveOut = (event) => (event.preventDefault(), files.splice(index, 1), this.#addFiles([]));
      const remove = make("button", { type: "button", onclick: leaveOut, "aria-label": `Leave out ${file.name}` }, "×");
      return make("label", {}, preview, make("span", {}, radio, make("span", {}, file.name), remove));
    });
    form.querySelector(".cv-files").replaceChildren(...choices);
    form.querySelector("[type=file]").value = "";
    form.querySelector(".cv-error").textContent = "";
    if (files.length) form.elements.take.value ||= files[ego].name.replace(/\.[^.]*$/, "");
    if (files.length > 1) form.elements.take.select();
  }

  async #create(fields) {
    if (this.#files.length < 2) throw new Error("A take needs two files or more: one ego view, and at least one exo view.");
    const body = new FormData();
    body.append("name", fields.take.value);
    this.#files.forEach((file, index) => body.append(index === Number(fields.ego.value) ? "ego" : "exos", file));
    const takeId = await post("upload", body);
    // The dialog closes now, not once the pictures have come.
    this.session.open(takeId);
  }

  async #download({ format, scope, pictures, suggestions, partial }) {
    await this.session.outbox.drained();
    const take_id = scope.value === "take" ? this.session.take.id : null;
    const ticked = { pictures: pictures.checked, suggestions: suggestions.checked, partial: partial.checked };
    return download("export", { format: format.value, take_id, ...ticked });
  }
}
