// Chooses an object's class: by its key, or by typing in a list that starts with the describer's best guesses.

import { post } from "../api.js";
import { find, make, percent, setText } from "../dom.js";
import { ChoiceList } from "../forms.js";

/** @import { Session } from "./session.js" */

const MOST_LISTED = 50;
const NO_LIST = "This project has no list of classes. The Classes tab starts one.";

/** @param {string} text */
const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().trim();

export class ClassPicker {
  /** @type {(ObjectClass & {plain: string})[]} */
  #classes = [];
  /** @type {Map<number, number>} */
  #chances = new Map();

  /** @param {HTMLElement} root @param {Session} session */
  constructor(root, session) {
    this.session = session;
    this.dialog = find(root, "dialog.cv-classes", HTMLDialogElement);
    this.choices = new ChoiceList(this.dialog, (typed) => this.#entries(typed));
    session.on("list", () => {
      this.#classes = session.list.classes.map((each) => ({ ...each, plain: plain(each.name) }));
      root.classList.toggle("cv-classed", this.#classes.length > 0);
      if (this.dialog.open) this.choices.search();
    });
    const buttons = [".cv-inspector", ".cv-sheet header"].map((each) => find(root, `${each} .cv-class`));
    session.on("change", () => {
      for (const button of buttons) showClass(button, session.selected);
    });
  }

  open() {
    const { session } = this;
    if (!this.#classes.length) return session.say(NO_LIST);
    if (!session.selected && !session.selecting) return session.say("Select an object first.");
    this.#chances = new Map(session.selecting ? [] : session.selected?.ranking);
    this.choices.open();
  }

  /** @param {string} key */
  press(key) {
    const chosen = this.#classes.find((each) => each.key === key);
    if (chosen) this.#give(chosen.id);
    else this.session.say(this.#classes.length ? `No class has the key ${key}.` : NO_LIST);
  }

  /** @param {number | null} class_id */
  #give(class_id) {
    this.session.edit({ kind: "class", class_id });
  }

  /** @param {string} name */
  async #add(name) {
    const { session } = this;
    await session.outbox.drained();
    const [object_id, context] = [session.place.selected, session.context()];
    const added = await post("classes/add", { name });
    session.edit({ kind: "class", object_id, class_id: added.id }, context);
  }

  /** @param {string} typed */
  #entries(typed) {
    const wanted = plain(typed);
    /** @param {{plain: string}} each */
    const fit = (each) => Number(each.plain === wanted) + Number(each.plain.startsWith(wanted));
    /** @param {Named} each */
    const chance = (each) => this.#chances.get(each.id) ?? 0;
    const found = this.#classes
      .filter((each) => each.plain.includes(wanted))
      .sort((a, b) => fit(b) - fit(a) || chance(b) - chance(a));
    const entries = found
      .slice(0, MOST_LISTED)
      .map((each) =>
        this.choices.entry(
          () => this.#give(each.id),
          make("i", { style: `background:${each.colour}` }),
          make("span", {}, each.name),
          make("small", {}, chance(each) >= 0.01 ? percent(chance(each)) : each.supercategory),
          ...(each.key ? [make("kbd", {}, each.key)] : []),
        ),
      );
    const more = found.length - entries.length;
    setText(find(this.dialog, "p"), more ? `${more.toLocaleString()} more. Type to find them.` : "");
    if (!wanted) return [...entries, this.choices.entry(() => this.#give(null), "No class")];
    if (found[0]?.plain === wanted) return entries;
    const add = () => this.#add(typed.trim()).catch((error) => this.session.fail(error));
    // Enter after a slip of the finger must not add a class, so this is not the first choice.
    const adding = this.choices.entry(add, `Add “${typed.trim()}” to the list`);
    adding.dataset.deliberate = "";
    return [...entries, adding];
  }
}

/** @param {HTMLElement} button @param {TakeObject | undefined} object */
function showClass(button, object) {
  const own = object?.class;
  setText(button, own ? own.name + (own.suggested ? "?" : "") : "No class");
  button.dataset.state = own && !own.suggested ? "accepted" : "suggested";
  button.style.borderLeftColor = own && object ? object.colour : "";
  const credit = own?.by ? `${own.suggested ? "Suggested by" : "By"} ${own.by}. ` : "";
  button.title = `${credit}Choose the class (/, or its digit)`;
}
