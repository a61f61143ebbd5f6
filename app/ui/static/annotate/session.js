// What a person does to the take on show: opening it, selecting and editing. It announces each "take" that it opens.

import { post, randomName } from "../api.js";
import { isUndoing, Outbox } from "../outbox.js";
import { LatestRequest, RequestSeries } from "../requests.js";
import { PLACE } from "./defaults.js";
import { Playhead, sameFrames } from "./playhead.js";

/** @import { Place } from "./defaults.js" */

export class Session extends Playhead {
  // The view that the keys are aimed at, if the person has pointed at one.
  /** @type {number | null} */
  pointed = null;
  /** @type {(Routes["expected"][0] & Pick<Expected, "guides">) | null} */
  expected = null;
  /** @type {ClassList} */
  list = { version: 0, classes: [], attributes: [] };
  // The take that was last edited here.
  /** @type {number | null} */
  edited = null;
  /** @type {(viewId: number) => {point: Point, text: string, isCurrent: boolean}[]} */
  pinsIn = () => [];
  /** @type {LatestRequest<number>} */
  #lists = new LatestRequest((version) => this.#fetchList(version));
  #selection = randomName();
  // The token of the last edit, until the person selects something or begins a gesture.
  /** @type {string | null} */
  #lastEdit = null;
  #openings = new RequestSeries();
  #noticed = new Set();

  /** @param {string} project */
  constructor(project) {
    super(project);
    /** @type {Outbox<"edit">} */
    this.outbox = new Outbox(this, "edit", "object_id", (entry, outcome) => this.#answered(entry, outcome));
  }

  get selected() {
    return this.contents.objects.find((object) => object.id === this.place.selected);
  }

  // Whether an edit is on its way that may select another object.
  get selecting() {
    return this.outbox.entries.some((entry) => entry.selection === this.#selection);
  }

  // The view that each key would act on now.
  get targets() {
    const { selected, targets } = this.contents;
    return (selected && selected === this.place.selected && targets[this.place.enlarged ?? this.pointed ?? 0]) || {};
  }

  // The suggested class of each object, which a key that accepts its masks accepts too.
  get suggestedClasses() {
    return Object.fromEntries(
      this.contents.objects.flatMap(({ id, class: own }) => (own?.suggested ? [[id, own.id]] : [])),
    );
  }

  // Those of the selected object's class, and those for every object.
  get attributes() {
    const classId = this.selected?.class?.id ?? -1;
    return this.list.attributes.filter(({ class_ids }) => !class_ids.length || class_ids.includes(classId));
  }

  /** @param {number} version */
  async #fetchList(version) {
    if (version === this.list.version) return;
    this.list = await post("classes/list").catch(() => this.list);
    this.emit("list");
    this.emit("change");
  }

  /** @param {number | null} objectId @param {number} viewId */
  maskOf(objectId, viewId) {
    return this.contents.masks.find((mask) => mask.object_id === objectId && mask.view_id === viewId);
  }

  // Where the other views put the selected object in this one.
  /** @param {number} viewId */
  guideIn(viewId) {
    const { expected, place, frames } = this;
    const isCurrent = expected?.object_id === place.selected && sameFrames(expected.frames, frames);
    return isCurrent && !place.hidden.includes(place.selected ?? 0) ? expected.guides[viewId] : undefined;
  }

  /** @param {number | null} objectId */
  select(objectId) {
    this.#selection = randomName();
    this.#lastEdit = null;
    this.place.selected = objectId;
    this.opinions = null;
    this.emit("change");
    this.refresh();
  }

  /** @param {number | null} takeId @param {Partial<Place>} where */
  async open(takeId = null, where = {}) {
    const isLatest = this.#openings.start();
    const take = await post("take", { take_id: takeId });
    if (!isLatest()) return;
    if (takeId && take && take.id !== takeId) this.say(`That take has been removed. This is “${take.name}”.`, true);
    if (take?.id !== this.place.take_id) {
      const time = take?.first_label ?? take?.start ?? 0;
      this.place = { ...structuredClone(PLACE), take_id: take?.id ?? null, time };
    }
    this.place = { ...this.place, ...where };
    if (JSON.stringify(take?.views) !== JSON.stringify(this.take?.views)) {
      this.forget();
      this.pointed = null;
      this.#selection = randomName();
    }
    this.pictures.forgetErrors();
    this.take = take;
    if (!take?.views.some((view) => view.id === this.place.lead)) this.place.lead = take?.views[0]?.id ?? null;
    this.emit("take");
    this.emit("change");
    await this.refresh();
  }

  // What an edit depends on, as it is now. A gesture takes this when it begins.
  /** @returns {EditContext} */
  context(viewId = this.place.lead) {
    const { take_id, hidden } = this.place;
    const view_id = viewId !== null && viewId in this.frames ? viewId : Number(Object.keys(this.frames)[0]);
    return { take_id, view_id, frames: this.frames, hidden: [...hidden], seen: this.contents.revision };
  }

  // An edit that names its own object leaves the selection alone.
  /** @param {MaskChange} fields */
  edit(fields, context = this.context()) {
    if (!Object.keys(context.frames).length) return;
    this.playing = false;
    this.opinions = null;
    this.edited = context.take_id;
    const edit = { token: randomName(), object_id: this.place.selected, ...context, ...fields };
    this.#lastEdit = edit.token;
    this.outbox.push(edit, "object_id" in fields ? null : this.#selection);
    return edit.token;
  }

  // An edit from a dialog, which stays open with what was typed if the server refuses it.
  /** @param {MaskChange} fields @param {EditContext} [context] */
  async ask(fields, context) {
    const token = this.edit(fields, context);
    const refusals = new AbortController();
    let refusal = "";
    this.on(
      "refused",
      (edit) => {
        if (edit.token === token) refusal = edit.error;
      },
      refusals,
    );
    await this.outbox.drained();
    refusals.abort();
    if (refusal) throw new Error(refusal);
  }

  /** @param {Entry<Edits["edit"]>} entry @param {Routes["edit"][1]} outcome */
  #answered({ edit, selection }, outcome) {
    this.answers++;
    this.say(outcome.notice, outcome.conflict);
    if (edit.take_id !== this.take?.id) return;
    if (isUndoing(edit) ? edit.token === this.#lastEdit : selection === this.#selection) {
      this.place.selected = outcome.selected;
      this.place.hidden = this.place.hidden.filter((id) => id !== outcome.selected);
    }
    // The masks may be of frames that have been left, but whatever is selected must be in the list at once.
    const { objects } = outcome.contents;
    this.receive(sameFrames(edit.frames, this.frames) ? outcome.contents : { ...this.contents, objects });
    if (outcome.time !== null) this.seek(outcome.time);
    else if (!this.outbox.entries.length) requestAnimationFrame(() => setTimeout(() => this.refresh()));
  }

  /** @override @param {Contents} contents */
  receive(contents) {
    if (!this.take) return;
    const wasListed = this.selected;
    super.receive(contents);
    // A deleted object must not stay selected unseen: an undo may bring it back under the person's hand.
    if (wasListed && !this.selected) [this.place.selected, this.#selection] = [null, randomName()];
    if (contents.list_version !== this.list.version) this.#lists.ask(contents.list_version);
    const take_id = this.take.id;
    if (contents.layout !== this.take.layout && !contents.removed) this.open(take_id);
    for (const text of contents.notices) {
      if (this.#noticed.has(text)) continue;
      this.#noticed.add(text);
      this.say(text, true);
      post("dismiss", { take_id, text }).finally(() => setTimeout(() => this.#noticed.delete(text), 2000));
    }
  }

  // Aims a key at the view under the pointer. While one view is enlarged, no key reaches the others.
  /** @param {string} kind */
  press(kind, fields = {}) {
    const view = this.place.enlarged ?? this.pointed;
    const aim = { pointed: view !== null && view in this.frames, only_here: Boolean(this.place.enlarged) };
    if (aim.only_here && !aim.pointed) return this.say("This camera was not recording at this time.");
    this.edit({ kind, ...aim, ...fields }, this.context(view ?? undefined));
  }

  /** @param {string} status */
  async mark(status) {
    const take_ids = this.take ? [this.take.id] : [];
    await this.outbox.drained();
    await post("team/assign", { take_ids, status }).finally(() => this.refresh());
  }

  // A gesture begins in this view, so its picture must stay.
  /** @param {number} viewId @returns {EditContext} */
  beginIn(viewId) {
    this.#lastEdit = null;
    const frames = this.holdAt(viewId);
    return { ...this.context(viewId), frames };
  }

  /** @param {Jump} jump @param {boolean} forwards */
  async jump(jump, forwards) {
    this.playing = false;
    if (jump !== "labelled") this.emit("jump");
    await this.outbox.drained();
    await this.move({ jump, forwards });
  }
}
