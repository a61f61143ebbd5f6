// What this page is looking at, kept in step with the server. It also announces each "take" that it opens.

import { fetchPictures, post, Refused, randomName } from "../api.js";
import { clamp } from "../dom.js";
import { Outbox } from "../outbox.js";
import { Playback } from "../playback.js";
import { LatestRequest, RequestSeries } from "../requests.js";
import { TabState } from "../state.js";
import { Pictures } from "./pictures.js";
import { playerOf } from "./player.js";

/**
 * @typedef {Record<"take_id" | "selected" | "lead" | "enlarged", number | null>} Ids
 * @typedef {Ids & {time: number, hidden: number[], zooms: Record<number, Zoom>, range: number[] | null}} Place
 */

const SIDE_IN_MOTION = 1280;
/** @type {Contents} */
const NOTHING = {
  revision: 0,
  objects: [],
  masks: [],
  undo: null,
  redo: null,
  assignee: null,
  status: "to do",
  selected: null,
  targets: {},
  notices: [],
  removed: false,
  layout: "",
};
const SETTINGS = { tool: "click", size: 12, opacity: 0.4, outline: false, rate: "1", speed: "1" };
/** @type {Place} */
const PLACE = {
  take_id: null,
  time: 0,
  selected: null,
  lead: null,
  enlarged: null,
  hidden: [],
  zooms: {},
  range: null,
};

/** @extends {TabState<typeof SETTINGS, Place>} */
export class Session extends TabState {
  /** @type {Take | null} */
  take = null;
  /** @type {Frames} */
  frames = {};
  // The time of each view that shows an earlier frame than the others, until the picture has come to rest.
  /** @type {Moment["behind"]} */
  behind = {};
  contents = NOTHING;
  // While playing, the masks of labelled frames close by. They are only drawn: no edit knows of them.
  /** @type {Moment["nearby"]} */
  nearby = [];
  pictures = new Pictures();
  // When the frame after the one on show is due.
  nextTime = 0;
  scrubbing = false;
  /** @type {Opinion[] | null} */
  opinions = null;
  // The view that the keys are aimed at, if the person has pointed at one.
  /** @type {number | null} */
  pointed = null;
  /** @type {(most: number) => Record<number, number>} */
  sides = () => ({});
  #page = randomName();
  #selection = randomName();
  /** @type {LatestRequest<Move>} */
  #moves = new LatestRequest((move) => this.#load(this.#isDropped(move) ? {} : move));
  #openings = new RequestSeries();
  #playback = new Playback(this);
  #answers = 0;
  #stops = 0;
  /** @type {Moment["in_step"]} */
  #inStep = {};
  #stride = 1;
  #prepared = "";
  #settling = 0;
  #noticed = new Set();

  /** @param {string} project */
  constructor(project) {
    super(project, "correspond", SETTINGS, PLACE);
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

  // The times of the take's first and last frames.
  get extent() {
    return [this.take?.start ?? 0, this.take?.end ?? 0];
  }

  get #lags() {
    return Object.keys(this.behind).length > 0;
  }

  get isVideo() {
    return this.extent[1] > this.extent[0];
  }

  /** @param {number | null} objectId @param {number} viewId */
  maskOf(objectId, viewId) {
    return this.contents.masks.find((mask) => mask.object_id === objectId && mask.view_id === viewId);
  }

  /** @param {number | null} objectId */
  select(objectId) {
    this.#selection = randomName();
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
      this.pictures.close();
      this.frames = {};
      this.behind = {};
      this.contents = NOTHING;
      this.pictures = new Pictures();
      this.opinions = null;
      this.playing = false;
      this.pointed = null;
      this.#selection = randomName();
      this.#moves.pending = null;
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
    const edit = { token: randomName(), object_id: this.place.selected, ...context, ...fields };
    this.outbox.push(edit, "object_id" in fields ? null : this.#selection);
  }

  /** @param {Entry<Edits["edit"]>} entry @param {Routes["edit"][1]} outcome */
  #answered({ edit, selection }, outcome) {
    this.#answers++;
    this.say(outcome.notice, outcome.conflict);
    if (edit.take_id !== this.take?.id) return;
    if (selection === this.#selection) {
      this.place.selected = outcome.selected;
      this.place.hidden = this.place.hidden.filter((id) => id !== outcome.selected);
    }
    if (sameFrames(edit.frames, this.frames)) this.#receive(outcome.contents);
    if (outcome.time !== null) this.seek(outcome.time);
    else if (!this.outbox.entries.length) requestAnimationFrame(() => setTimeout(() => this.refresh()));
  }

  /** @param {Contents} contents */
  #receive(contents) {
    if (!this.take) return;
    this.contents = contents;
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
    await post("team/assign", { take_ids, status });
    await this.refresh();
  }

  refresh() {
    return this.#moves.ask(this.#moves.pending ?? {});
  }

  /** @param {number} time @param {Pick<Move, "snap" | "since">} how */
  seek(time, how = {}) {
    const [start, end] = this.extent;
    return this.#moves.ask({ time: clamp(time, start, end), ...how });
  }

  /** @param {number} count */
  step(count) {
    this.playing = false;
    const pending = this.#isDropped(this.#moves.pending) ? null : this.#moves.pending;
    this.#stride = count;
    return this.#moves.ask({ ...pending, step: (pending?.step ?? 0) + count });
  }

  /** @param {Jump} jump @param {boolean} forwards */
  async jump(jump, forwards) {
    this.playing = false;
    if (jump !== "labelled") this.emit("jump");
    await this.outbox.drained();
    await this.#moves.ask({ jump, forwards });
  }

  // A gesture begins in this view, so its picture must stay. If it lags, the other views come back to it.
  /** @param {number} viewId @returns {EditContext} */
  beginIn(viewId) {
    this.playing = false;
    if (viewId in this.behind) {
      this.#stops++;
      this.place.time = this.behind[viewId];
      this.#moves.ask({});
    }
    return { ...this.context(viewId), frames: this.#inStep[viewId] ?? this.frames };
  }

  // Has the server stop encoding for this page, so that its pictures have the processor.
  rest() {
    post("rest", { page: this.#page }).catch(() => {});
    this.#prepared = "";
  }

  async play() {
    if (!this.isVideo) return;
    await this.#playback.toggle(() => playerOf(this));
    await this.refresh();
  }

  // Once playing has stopped, the frame on show stays: the person's next key or click is meant for it.
  /** @param {Move | null} move */
  #isDropped(move) {
    return move?.since !== undefined && !this.playing;
  }

  /** @param {Move} move */
  async #load(move) {
    const { take, pictures } = this;
    if (!take) return;
    const [answers, stops] = [this.#answers, this.#stops];
    const rough = this.playing || "time" in move;
    const sides = this.sides(rough ? SIDE_IN_MOTION : Infinity);
    const { time, lead, selected } = this.place;
    const position = { take_id: take.id, time, lead, since: this.playing ? time : undefined };
    const request = { ...position, selected, rough, sides, held: pictures.heldAt(sides), ...move };
    const moment = await fetchPictures("moment", request).catch((error) => {
      this.playing = false;
      if (error instanceof Refused || Object.keys(move).length) this.fail(error);
    });
    if (!moment || pictures !== this.pictures) return;
    if (this.#isDropped(move) || stops !== this.#stops) {
      for (const bitmap of moment.pictures.values()) bitmap.close();
      return;
    }
    const outdated = answers !== this.#answers;
    if (outdated) this.#moves.pending ??= {};
    pictures.update(take.views, moment, request);
    this.#show(moment, outdated, rough);
  }

  /** @param {Moment & Bitmaps} moment @param {boolean} outdated @param {boolean} rough */
  #show(moment, outdated, rough) {
    const moved = !sameFrames(moment.frames, this.frames);
    if (moved) this.opinions = null;
    if (moved || !outdated) this.#receive(moment.contents);
    this.frames = moment.frames;
    this.nearby = moment.nearby;
    this.behind = moment.behind;
    this.#inStep = moment.in_step;
    this.nextTime = moment.next_time;
    this.place.time = moment.time;
    this.say(moment.notice);
    this.emit("change");
    if (moved || rough) clearTimeout(this.#settling);
    const waits = this.isVideo && (this.scrubbing || !this.#lags);
    if (moved || rough || !this.#prepared) this.#settling = setTimeout(() => this.#settle(), waits ? 250 : 0);
  }

  #settle() {
    if (!this.#lags) this.prepare();
    this.sharpen();
  }

  // Fetches larger pictures if those on show are too small for their panes, and the frames of views that lag.
  sharpen() {
    const shown = Object.entries(this.sides(Infinity)).filter(([view]) => view in this.frames);
    const blurred = shown.some(([view, side]) => (this.pictures.get(Number(view))?.side ?? 0) < side);
    if ((blurred || this.#lags) && !this.playing) this.refresh();
  }

  // Has the server encode what is on show. `again` is for when it may have forgotten, or has another matcher.
  prepare(again = false) {
    const shown = JSON.stringify(this.frames);
    if (!this.take || this.playing || (shown === this.#prepared && !again)) return;
    this.#prepared = shown;
    const { time, lead } = this.place;
    post("prepare", { page: this.#page, take_id: this.take.id, time, lead, stride: this.#stride }).catch(() => {});
  }
}

/** @param {Frames} a @param {Frames} b */
const sameFrames = (a, b) => JSON.stringify(a) === JSON.stringify(b);
