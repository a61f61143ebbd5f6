// Fields that hold some of the project's takes or classes, each found by typing.

import { addressOf, askedOf } from "./address.js";
import { post } from "./api.js";
import { find, make } from "./dom.js";
import { ChoiceList, closeOnOutsideClick } from "./forms.js";

const CHIPS_SHOWN = 12;
const CLASSES_OFFERED = 50;

export class Picker {
  /** @type {Named[]} */
  chosen = [];
  changed = () => {};

  // The field's `data-none` is what choosing nothing means. With `data-one`, a choice replaces the last.
  /** @param {HTMLElement} field @param {string} noun @param {(typed: string) => Promise<Named[]>} search */
  constructor(field, noun, search) {
    const label = `Choose a ${noun}`;
    const typed = make("input", { "aria-label": label, placeholder: "Search by name" });
    const list = make("div", { role: "listbox", "aria-label": label });
    const dialog = make("dialog", { class: "cv-find", "aria-label": label }, typed, list);
    /** @type {ChoiceList} */
    const choices = new ChoiceList(dialog, async (text) =>
      (await search(text)).map((each) => choices.entry(() => this.#add(each), each.name)),
    );
    closeOnOutsideClick(dialog);
    field.closest(".cv")?.append(dialog);
    this.field = field;
    this.opener = make("button", { type: "button", "aria-label": label, onclick: () => choices.open() }, "Choose…");
    this.set([]);
  }

  get ids() {
    return this.chosen.map((each) => each.id);
  }

  get names() {
    return this.chosen.map((each) => each.name);
  }

  /** @param {Named[]} chosen */
  set(chosen) {
    this.chosen = chosen;
    const parts = chosen.slice(0, CHIPS_SHOWN).map((each) => this.#chip(each.name, [each]));
    const rest = chosen.slice(CHIPS_SHOWN);
    if (rest.length) parts.push(this.#chip(`${rest.length.toLocaleString("en")} more`, rest));
    const shown = chosen.length ? parts : [make("span", {}, this.field.dataset.none ?? "")];
    this.field.replaceChildren(...shown, this.opener);
    this.changed();
  }

  /** @param {Named} added */
  #add(added) {
    const others = this.chosen.filter(({ id, name }) => id !== added.id || name !== added.name);
    this.set("one" in this.field.dataset ? [added] : [...others, added]);
    this.opener.focus();
  }

  /** @param {string} text @param {Named[]} meant */
  #chip(text, meant) {
    const onclick = () => this.set(this.chosen.filter((each) => !meant.includes(each)));
    const about = { type: "button", class: "cv-picked", title: `Leave out ${text}`, onclick };
    return make("button", about, make("span", {}, text));
  }
}

/** @param {HTMLElement} field */
export const takePicker = (field) => new Picker(field, "take", (containing) => post("takes", { containing }));

// The tab's address names the takes, which is how the Takes tab hands over those that are ticked.
/** @param {HTMLElement} form @param {string} tab @param {(error: unknown) => void} fail */
export async function linkedTakePicker(form, tab, fail) {
  const picker = takePicker(find(form, ".cv-some-takes"));
  /** @param {Record<string, string>} fields */
  const follow = ({ takes }) =>
    post("takes/names", { take_ids: takes?.split(",").map(Number) ?? [] }).then((named) => picker.set(named), fail);
  const say = addressOf(tab, "", follow);
  picker.changed = () => say({ takes: picker.ids.join() });
  await follow(askedOf(tab) ?? {});
  return picker;
}

// With `orNames`, a project that has no list offers whatever is typed, as an object's name.
/** @param {HTMLElement} form */
export const classPicker = (form, orNames = false) =>
  new Picker(find(form, ".cv-some-classes"), "class", async (typed) => {
    const [{ classes }, wanted] = [await post("classes/list"), typed.trim()];
    if (!classes.length && orNames && wanted) return [{ id: 0, name: wanted }];
    return classes.filter(({ name }) => name.toLowerCase().includes(wanted.toLowerCase())).slice(0, CLASSES_OFFERED);
  });
