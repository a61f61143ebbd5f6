// The selected object's name and description.

import { find, setText, shortName } from "../dom.js";
import { onTypingEnd } from "../forms.js";

/** @import { Session } from "./session.js" */

const FIELDS = /** @type {const} */ (["name", "description"]);

export class Inspector {
  /** @type {{kind: (typeof FIELDS)[number], context: EditContext, about?: Partial<MaskChange>} | null} */
  #typing = null;

  /** @param {HTMLElement} root @param {Session} session */
  constructor(root, session) {
    this.element = find(root, ".cv-inspector");
    this.session = session;
    this.fields = {
      name: find(root, ".cv-name", HTMLInputElement),
      description: find(root, ".cv-description", HTMLTextAreaElement),
    };
    for (const kind of FIELDS) {
      const field = this.fields[kind];
      field.addEventListener("input", () => {
        this.#typing ??= { kind, context: session.context() };
        session.emit("change");
      });
      field.addEventListener("blur", () => {
        this.commit();
        session.emit("change");
      });
      onTypingEnd(field, (escaped) => {
        if (escaped) this.#typing = null;
        root.focus();
        session.emit("change");
      });
    }
    session.on("change", () => this.#render());
    session.on("refused", (edit) => {
      if (edit.points && this.#typing) this.#typing.about ??= { object_id: null };
    });
    session.on("rename", () => this.focus("name"));
  }

  get typing() {
    return Boolean(this.#typing);
  }

  // The field takes the keys even before there is an object to name, so that no letter runs as a shortcut.
  /** @param {"name" | "description"} kind */
  focus(kind) {
    this.#reveal(true);
    this.fields[kind].focus();
    this.fields[kind].select();
  }

  commit() {
    if (!this.#typing) return;
    const { kind, about, context } = this.#typing;
    this.#typing = null;
    this.session.edit({ kind, ...about, text: this.fields[kind].value }, context);
  }

  /** @param {boolean} shown */
  #reveal(shown) {
    find(this.element, ".cv-nothing").hidden = shown;
    find(this.element, ".cv-details").hidden = !shown;
  }

  #render() {
    const { selected, selecting, outbox, jobs, place } = this.session;
    // Text that is typed while a click is on its way is for the object that the click selects.
    if (this.#typing && !selecting)
      this.#typing.about ??= { object_id: place.selected, was: selected?.[this.#typing.kind] };
    const subject = this.#typing?.about?.object_id;
    if (subject && subject !== place.selected) this.commit();
    this.#reveal(Boolean(selected) || FIELDS.some((kind) => this.fields[kind] === document.activeElement));
    const credit = find(this.element, ".cv-credit");
    if (!selected) {
      for (const kind of FIELDS) if (this.#typing?.kind !== kind) this.fields[kind].value = "";
      return setText(credit, "");
    }
    for (const kind of FIELDS) {
      const field = this.fields[kind];
      const sent = outbox.entries.findLast(({ edit }) => edit.kind === kind && edit.object_id === selected.id);
      const text = sent?.edit.text ?? selected[kind];
      if (this.#typing?.kind === kind || field.value === text) continue;
      field.value = text;
      if (field === document.activeElement) field.select();
    }
    const describing = jobs.some((job) => job.running && job.label === "Describing");
    this.fields.description.placeholder = describing ? "Describing…" : "Description";
    const { named_by: namer, described_by: describer } = selected;
    const credits =
      namer === describer
        ? [namer && `By ${namer}`]
        : [namer && `Name by ${namer}`, describer && `Description by ${describer}`];
    credit.title = credits.filter(Boolean).join(" · ");
    setText(credit, shortName(credit.title));
  }
}
