// The selected object's name and description, and the other masks that it could have.

import { make, setText } from "../dom.js";
import { thumbnail } from "./thumbnail.js";

const THUMBNAIL = 58;

export class Inspector {
  #typing = null;
  #thumbnails = [];
  #later = 0;

  constructor(element, session) {
    const find = (name) => element.querySelector(`.cv-${name}`);
    Object.assign(this, { session, find, fields: { name: find("name"), description: find("description") } });
    for (const [kind, field] of Object.entries(this.fields)) {
      field.addEventListener("input", () => {
        this.#typing ??= { kind, context: session.context() };
        session.emit("change");
      });
      field.addEventListener("blur", () => {
        this.commit();
        session.emit("change");
      });
      field.addEventListener("keydown", (event) => {
        if (event.isComposing || (event.key !== "Enter" && event.key !== "Escape")) return;
        event.preventDefault();
        if (event.key === "Escape") this.#typing = null;
        element.closest(".cv").focus();
        session.emit("change");
      });
    }
    session.on("change", () => this.#render());
    session.on("refused", ({ edit }) => {
      if (edit.points && this.#typing) this.#typing.about ??= { object_id: null };
    });
    session.on("rename", () => this.focus("name"));
  }

  get typing() {
    return Boolean(this.#typing);
  }

  // The field takes the keys even before there is an object to name, so that no letter runs as a shortcut.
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

  #reveal(shown) {
    this.find("nothing").hidden = shown;
    this.find("details").hidden = !shown;
  }

  #render() {
    const { selected, selecting, outbox, jobs, place } = this.session;
    // Text that is typed while a click is on its way is for the object that the click selects.
    if (this.#typing && !selecting) this.#typing.about ??= { object_id: place.selected, was: selected?.[this.#typing.kind] };
    const subject = this.#typing?.about?.object_id;
    if (subject && subject !== place.selected) this.commit();
    this.#reveal(Boolean(selected) || Object.values(this.fields).includes(document.activeElement));
    if (!selected) {
      for (const [kind, field] of Object.entries(this.fields)) if (this.#typing?.kind !== kind) field.value = "";
      setText(this.find("credit"), "");
      return this.#renderAlternatives();
    }
    for (const [kind, field] of Object.entries(this.fields)) {
      const sent = outbox.entries.findLast(({ edit }) => edit.kind === kind && edit.object_id === selected.id);
      const text = sent?.edit.text ?? selected[kind];
      if (this.#typing?.kind === kind || field.value === text) continue;
      field.value = text;
      if (field === document.activeElement) field.select();
    }
    const describing = jobs?.some((job) => job.running && job.label === "Describing");
    this.fields.description.placeholder = describing ? "Describing…" : "Description";
    const { named_by: namer, described_by: describer } = selected;
    const credits = namer === describer ? [namer && `By ${namer}`] : [namer && `Name by ${namer}`, describer && `Description by ${describer}`];
    setText(this.find("credit"), credits.filter(Boolean).join(" · "));
    // The mask itself is painted a frame before its thumbnails.
    this.#later ||= requestAnimationFrame(() => setTimeout(() => this.#renderAlternatives()));
  }

  #renderAlternatives() {
    this.#later = 0;
    const { selected, take, pictures, playing } = this.session;
    const offers = (selected && !playing ? take.views : [])
      .map((view) => ({ view, mask: this.session.maskOf(selected.id, view.id), bitmap: pictures.get(view.id)?.bitmap }))
      .filter(({ mask, bitmap }) => bitmap && mask?.alternatives?.length > (mask?.rle ? 1 : 0))
      .sort((a, b) => (a.mask.how === "drawn") - (b.mask.how === "drawn"));
    const shown = offers.flatMap(({ mask, bitmap }) => [mask.revision, bitmap]);
    if (shown.length === this.#thumbnails.length && shown.every((value, i) => value === this.#thumbnails[i])) return;
    this.#thumbnails = shown;
    const groups = offers.map((offer) => {
      const drawn = offer.mask.how === "drawn";
      const caption = make("small", {}, `${offer.view.name}: ${drawn ? "extent" : "match"} `, make("kbd", {}, drawn ? "W" : "A"));
      const thumbnails = offer.mask.alternatives.map((_, index) => this.#thumbnail(offer, index, selected.colour));
      return make("div", { "data-kind": drawn ? "extent" : "match" }, caption, make("div", {}, ...thumbnails));
    });
    this.find("alternatives").replaceChildren(...groups);
  }

  #thumbnail({ view, mask, bitmap }, index, colour) {
    const rle = mask.alternatives[index];
    const canvas = thumbnail(view, bitmap, rle, colour, THUMBNAIL);
    const onclick = () => this.session.edit({ kind: "alternative", index }, this.session.context(view.id));
    const score = mask.how === "drawn" ? [] : [make("span", {}, rle.score.toFixed(2))];
    return make("button", { onclick, "aria-pressed": index === mask.choice, "aria-label": `Mask ${index + 1} in ${view.name}` }, canvas, ...score);
  }
}
