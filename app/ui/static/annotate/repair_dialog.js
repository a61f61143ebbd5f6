// Asks how to merge, split, swap or clean the selected object.

import { post } from "../api.js";
import { clock, find, setOptions, setText } from "../dom.js";
import { onSubmit } from "../forms.js";
import { RequestSeries } from "../requests.js";

/** @import { Session } from "./session.js" */

/** @type {Record<string, string>} */
const VERBS = { merge: "Merge", split: "Split", swap: "Swap", clean: "Clean" };

export class RepairDialog {
  /** @type {{object: TakeObject, context: EditContext, span: number[] | null} | null} */
  #subject = null;
  #overlaps = new RequestSeries();

  /** @param {HTMLElement} root @param {Session} session */
  constructor(root, session) {
    this.session = session;
    this.dialog = find(root, "dialog.cv-repair", HTMLDialogElement);
    this.form = find(this.dialog, "form", HTMLFormElement);
    this.form.addEventListener("change", (event) => {
      this.#showFields();
      if (event.target !== this.#menu("keep")) this.#findOverlap();
    });
    onSubmit(this.dialog, (fields) => this.#repair(fields));
  }

  /** @param {string} name */
  #menu(name) {
    return find(this.form, `select[name=${name}]`, HTMLSelectElement);
  }

  get #kind() {
    return String(new FormData(this.form).get("kind"));
  }

  async open() {
    const { session } = this;
    await session.outbox.drained();
    const { selected: object, contents, take, frames, place, isVideo } = session;
    if (!object || !take) return session.say("Select an object first.");
    session.playing = false;
    this.#subject = { object, context: session.context(), span: place.range };
    const range = place.range?.map((time) => clock(time)).join(" to ");
    setText(find(this.dialog, "h2"), `Repair ${object.name}`);
    for (const each of this.form.querySelectorAll(".cv-when"))
      setText(each, isVideo ? `, from ${range ?? `${clock(place.time)} on`}` : "");
    const others = contents.objects.map((each, row) => ({ ...each, row })).filter(({ id }) => id !== object.id);
    // The other half of a broken track is most often of the same class, and has no mask here.
    others.sort((a, b) => Number(b.label === object.label) - Number(a.label === object.label));
    setOptions(
      this.#menu("other"),
      others.map(({ id, label, row }) => [String(id), `${label} (row ${row + 1})`]),
    );
    const views = take.views.filter(({ id }) => id in frames).map(({ id, name }) => [String(id), `Only ${name}`]);
    setOptions(this.#menu("view"), [["", "All views"], ...views]);
    const along = isVideo ? [["track", range ? `From ${range}` : "The whole track"]] : [];
    setOptions(this.#menu("frames"), [...along, ["", "This frame"]]);
    for (const radio of this.form.querySelectorAll("input")) {
      radio.disabled = !others.length && ["merge", "swap"].includes(radio.value);
    }
    if (!this.form.querySelector("[name=kind]:checked:enabled")) {
      find(this.form, "[name=kind]:enabled", HTMLInputElement).checked = true;
    }
    this.#showFields();
    this.#findOverlap();
    this.dialog.showModal();
    find(this.form, "[name=kind]:checked").focus();
  }

  #showFields() {
    const kind = this.#kind;
    for (const row of this.form.querySelectorAll("label")) row.hidden = row.dataset.for?.includes(kind) === false;
    setText(find(this.form, ".cv-primary"), VERBS[kind]);
    setText(find(this.form, ".cv-error"), "");
  }

  // The choice of whose masks to keep is only asked for where there is one to make.
  async #findOverlap() {
    const [keep, told, isLatest] = [this.#menu("keep"), find(this.form, ".cv-overlap"), this.#overlaps.start()];
    const [object_id, other_id] = [this.#subject?.object.id ?? 0, Number(this.#menu("other").value)];
    keep.value = "";
    told.hidden = true;
    if (this.#kind !== "merge") return;
    const shared = await post("overlap", { object_id, other_id }).catch(() => null);
    if (!isLatest() || !shared?.frames) return;
    told.hidden = false;
    const frames = `${shared.frames.toLocaleString()} frame${shared.frames > 1 ? "s" : ""}`;
    setText(find(told, "p"), `Both have a mask in ${frames}, first in ${shared.first}.`);
  }

  /** @param {FormData} fields */
  #repair(fields) {
    if (!this.#subject) return Promise.resolve();
    const { object, context, span } = this.#subject;
    const view = Number(fields.get("view"));
    const [holes, specks] = ["holes", "specks"].map((name) => Number(fields.get(name)));
    const repair = {
      kind: this.#kind,
      other_id: Number(fields.get("other")),
      keep: String(fields.get("keep")) || null,
      along_track: Boolean(fields.get("frames")),
      only_here: Boolean(view),
    };
    // With the object selected still, the page goes on to whichever object the repair leaves selected.
    const about = object.id === this.session.place.selected ? {} : { object_id: object.id };
    return this.session.ask(
      { ...repair, ...about, span, holes, specks },
      { ...context, view_id: view || context.view_id },
    );
  }
}
