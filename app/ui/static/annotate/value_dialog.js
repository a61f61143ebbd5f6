// Types an attribute's value and its times, or removes it.

import { find, setOptions, setText } from "../dom.js";
import { onSubmit } from "../forms.js";
import { fieldFor, spanOf, valueFrom, wordsFor } from "./value_fields.js";

/** @import { Session } from "./session.js" */

/** @param {number} seconds */
const typed = (seconds) => String(Number(seconds.toFixed(2)));

export class ValueDialog {
  /** @type {{object_id: number, context: EditContext, old?: AttributeValue, span: number[] | null} | null} */
  #subject = null;

  /** @param {HTMLElement} root @param {Session} session */
  constructor(root, session) {
    this.session = session;
    this.dialog = find(root, "dialog.cv-value", HTMLDialogElement);
    this.menu = find(this.dialog, "[name=attribute]", HTMLSelectElement);
    this.ends = ["start", "end"].map((name) => find(this.dialog, `[name=${name}]`, HTMLInputElement));
    this.remove = find(this.dialog, ".cv-remove");
    this.menu.addEventListener("change", () => this.#showField());
    this.remove.addEventListener("click", () => {
      const { object_id, context, old } = this.#subject ?? {};
      this.dialog.close();
      session.edit({ kind: "drop_value", object_id, value_id: old?.id }, context);
    });
    // A menu would swallow Enter, which here should save as it does in a text field.
    this.dialog.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || !(event.target instanceof HTMLSelectElement)) return;
      event.preventDefault();
      event.target.form?.requestSubmit();
    });
    onSubmit(this.dialog, async (fields) => this.#save(String(fields.get("value"))));
  }

  get #attribute() {
    return this.session.list.attributes.find(({ id }) => String(id) === this.menu.value);
  }

  /** @param {{attribute_id?: number, span?: number[] | null, old?: AttributeValue}} about */
  open({ old, attribute_id = old?.attribute_id, span = old ? spanOf(old) : this.session.place.range } = {}) {
    const { session, menu } = this;
    const { selected, list, attributes } = session;
    if (!selected) return session.say("Select an object first.");
    const offered = list.attributes.filter((each) => attributes.includes(each) || each.id === attribute_id);
    if (!offered.length) return session.say("This object has no attributes. The Classes tab defines them.");
    session.playing = false;
    this.#subject = { object_id: selected.id, context: session.context(), old, span };
    setOptions(
      menu,
      offered.map(({ id, name }) => [String(id), name]),
    );
    if (attribute_id) menu.value = String(attribute_id);
    menu.disabled = Boolean(old);
    this.remove.hidden = !old;
    for (const [index, field] of this.ends.entries()) field.value = span ? typed(span[index]) : "";
    const view = session.take?.views.find(({ id }) => id === old?.view_id);
    setText(find(this.dialog, "h2"), selected.name);
    setText(find(this.dialog, "small"), old ? `By ${old.author}${view ? `, only in ${view.name}` : ""}` : "");
    const field = this.#showField();
    this.dialog.showModal();
    if (attribute_id || offered.length === 1) field?.focus();
  }

  #showField() {
    if (!this.#attribute) return;
    const field = fieldFor(this.#attribute, this.#subject?.old);
    field.required = true;
    if (field instanceof HTMLSelectElement && !field.value) field.selectedIndex = 1;
    find(this.dialog, "[name=value]").replaceWith(field);
    return field;
  }

  /** @param {string} text */
  async #save(text) {
    const [attribute, subject, { extent }] = [this.#attribute, this.#subject, this.session];
    if (!attribute || !subject) return;
    const { object_id, context, old, span: shown } = subject;
    // An end that was not typed over keeps the digits that its field leaves out.
    const times = this.ends.map(({ value }, index) => {
      if (shown && value === typed(shown[index])) return shown[index];
      return value ? Number(value) : extent[index];
    });
    const span = this.ends.some(({ value }) => value) ? times : null;
    const value = old && text === wordsFor(old.value) ? undefined : valueFrom(attribute, text);
    await this.session.ask(
      { kind: "value", object_id, attribute_id: attribute.id, value_id: old?.id, value, span },
      context,
    );
  }
}
