// Starts the Models tab: the project's choices, and the models that can be downloaded.

import { post } from "../api.js";
import { same } from "../choices.js";
import { find, make, setOptions, setText } from "../dom.js";
import { TabState } from "../state.js";
import { onReturn, Status } from "../status.js";
import { Task } from "../task.js";
import { join } from "../visit.js";

const DEFAULT = "default";

/** @param {string} text */
const capitalised = (text) => text.replace(/^the /, "").replace(/^./, (first) => first.toUpperCase());

/** @param {HTMLElement} element */
export async function start(element) {
  const root = find(element, ".cv");
  const state = new TabState((await join(root)).key, "models", {}, {});
  new Status(root, state).watch(() => {});
  const form = find(root, "form", HTMLFormElement);
  const task = new Task(find(root, ".cv-forms"), "models", () => refresh(true));
  let shelf = await post("models/shelf");
  find(form, ".cv-detector").before(...Object.entries(shelf.purposes).map(weightsField));
  const fields = /** @type {(HTMLInputElement | HTMLSelectElement)[]} */ ([...form.querySelectorAll("[name]")]);
  // What the fields were edited from. A choice that a teammate has made since is not replaced unseen.
  /** @type {Record<string, string>} */
  const seen = {};

  /** @param {{name: string, value: string}} field */
  const isEdited = ({ name, value }) => name in seen && (value.trim() || DEFAULT) !== seen[name];

  /** @param {[string, string]} entry */
  function weightsField([role, purpose]) {
    const known = shelf.models.filter((each) => each.role === role).map(({ source }) => make("option", {}, source));
    const field = make("input", { name: role, list: `cv-weights-${role}`, autocomplete: "off" });
    const list = make("datalist", { id: `cv-weights-${role}` }, ...known);
    return make("label", { class: "cv-field" }, make("span", {}, capitalised(purpose)), field, list);
  }

  // What the person has typed stays, to be corrected or applied. `told` is that they have just had an answer.
  async function refresh(told = false) {
    shelf = await post("models/shelf");
    render(told);
  }

  /** @param {boolean} told */
  function render(told) {
    const { choices, models, offer } = shelf;
    const menus = { matcher: shelf.matchers, device: shelf.devices };
    for (const field of fields) {
      const { name } = field;
      const value = isEdited(field) ? field.value : choices[name];
      if (told || !isEdited(field)) seen[name] = choices[name];
      if (name === "matcher" || name === "device")
        setOptions(find(form, `[name=${name}]`, HTMLSelectElement), same([...new Set(menus[name]).add(value)]));
      field.value = value === DEFAULT && field instanceof HTMLInputElement ? "" : value;
      const used = choices[name] === DEFAULT && models.find((each) => each.role === name && each.in_use);
      if (name in shelf.purposes) field.setAttribute("placeholder", used ? used.source : "The default");
    }
    seen.head = choices.head;
    setText(find(root, ".cv-machine"), shelf.status);
    find(root, ".cv-unlearn", HTMLButtonElement).disabled = choices.head === DEFAULT;
    find(root, ".cv-offer").hidden = !offer;
    setText(find(root, ".cv-offer p"), offer?.text ?? "");
    find(root, "tbody").replaceChildren(...models.map(row));
  }

  /** @param {string} source */
  const download = (source) => task.start(() => post("models/download", { source }));

  /** @param {Shelf["models"][number]} model */
  function row(model) {
    const { role, source, size, licence, downloaded, in_use } = model;
    const title = downloaded ? "Check its files against the hub's, and mend them" : "";
    const button = make("button", { title, onclick: () => download(source) }, downloaded ? "Check" : "Download");
    const element = make(
      "tr",
      {},
      make("td", {}, capitalised(shelf.purposes[role])),
      make("td", {}, source),
      make("td", { class: "cv-number" }, size),
      make("td", {}, licence),
      make("td", {}, model.state),
      make("td", { class: "cv-number" }, button),
    );
    element.toggleAttribute("data-used", in_use);
    return element;
  }

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const edited = Object.fromEntries(fields.filter(isEdited).map(({ name, value }) => [name, value]));
    task.start(() => post("models/use", { edited, seen }));
  });
  find(root, ".cv-offer button").addEventListener("click", () => shelf.offer && download(shelf.offer.source));
  find(root, ".cv-learn").addEventListener("click", () => task.start(() => post("models/learn")));
  find(root, ".cv-unlearn").addEventListener("click", () => task.start(() => post("models/unlearn", { seen })));
  onReturn(root, state, () => refresh());
  render(true);
  task.resume();
  root.dataset.ready = "";
}
