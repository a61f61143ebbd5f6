// What this page is looking at, kept in step with the server. It also announces each "take" that it opens.

import { fetchPictures, post, randomName, Refused, sleep } from "../api.js";
import { clamp } from "../dom.js";
import { Outbox } from "../outbox.js";
import { TabState } from "../state.js";

const SIDE_IN_MOTION = 1280;
const NOTHING = { revision: 0, objects: [], masks: [], undo: null, redo: null, assignee: null, status: "to do", targets: {}, notices: [] };
const SETTINGS = { tool: "click", size: 12, opacity: 0.4, outline: false, rate: "1" };
const PLACE = { take_id: null, time: 0, selected: null, lead: null, enlarged: null, hidden: [], zooms: {}, range: null };

export class Session extends TabState {
  take = null;
  frames = {};
  contents = NOTHING;
  pictures = new Map();
  opinions = null;
  playing = false;
  // The view that the keys are aimed at, if the person has pointed at one.
  pointed = null;
  sides = () => ({});
  #page = randomName();
  #selection = randomName();
  #wish = null;
  #loading = null;
  #answers = 0;
  #stride = 1;
  #prepared = "";
  #settling;
  #noticed = new Set();

  constructor(project) {
    super(project, "correspond", SETTINGS, PLACE);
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

  get isVideo() {
    return this.take?.end > this.take?.start;
  }

  maskOf(objectId, viewId) {
    return this.contents.masks.find((mask) => mask.object_id === objectId && mask.view_id === viewId);
  }

  select(objectId) {
    this.#selection = randomName();
    this.place.selected = objectId;
    this.opinions = null;
    this.emit("change");
    this.refresh();
  }

  async open(takeId, where = {}) {
    const opening = (this.opening = post("take", { take_id: takeId }));
    const take = await opening;
    if (opening !== this.opening) return;
    if (takeId && take && take.id !== takeId) this.say(`That take has been removed. This is “${take.name}”.`, true);
    if (take?.id !== this.place.take_id) {
      this.place = { ...structuredClone(PLACE), take_id: take?.id ?? null, time: take?.start ?? 0 };
    }
    Object.assign(this.place, where);
    if (JSON.stringify(take?.views) !== JSON.stringify(this.take?.views)) {
      for (const { bitmap } of this.pictures.values()) bitmap?.close();
      Object.assign(this, { frames: {}, contents: NOTHING, pictures: new Map(), opinions: null, playing: false, pointed: null });
      this.#selection = randomName();
      this.#wish = null;
    }
    for (const [view, picture] of this.pictures) if (picture.error) this.pictures.delete(view);
    this.take = take;
    if (!take?.views.some((view) => view.id === this.place.lead)) this.place.lead = take?.views[0]?.id ?? null;
    this.emit("take");
    this.emit("change");
    await this.refresh();
  }

  // What an edit depends on, as it is now. A gesture takes this when it begins.
  context(viewId = this.place.lead) {
    const { take_id, hidden } = this.place;
    const view_id = viewId in this.frames ? viewId : Number(Object.keys(this.frames)[0]);
    return { take_id, view_id, frames: this.frames, hidden: [...hidden], seen: this.contents.revision };
  }

  // An edit that names its own object leaves the selection alone.
  edit(fields, context = this.context()) {
    if (!Object.keys(context.frames).length) return;
    this.playing = false;
    this.opinions = null;
    const edit = { token: randomName(), object_id: this.place.selected, ...context, ...fields };
    this.outbox.push(edit, "object_id" in fields ? null : this.#selection);
  }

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

  #receive(contents) {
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
  press(kind, fields = {}) {
    const view = this.place.enlarged ?? this.pointed;
    const aim = { pointed: view in this.frames, only_here: Boolean(this.place.enlarged) };
    if (aim.only_here && !aim.pointed) return this.say("This camera was not recording at this time.");
    this.edit({ kind, ...aim, ...fields }, this.context(view ?? undefined));
  }

  async mark(status) {
    const take_ids = [this.take.id];
    await this.outbox.drained();
    await post("team/assign", { take_ids, status });
    await this.refresh();
  }

  refresh() {
    return this.#move(this.#wish ?? {});
  }

  seek(time) {
    return this.#move({ time: clamp(time, this.take.start, this.take.end) });
  }

  step(count) {
    this.playing = false;
    this.#stride = count;
    return this.#move({ ...this.#wish, step: (this.#wish?.step ?? 0) + count });
  }

  jump(jump, forwards) {
    this.playing = false;
    if (jump !== "labelled") this.emit("jump");
    return this.outbox.drained().then(() => this.#move({ jump, forwards }));
  }

  async play() {
    const run = (this.playing = !this.playing && this.isVideo && {});
    this.emit("change");
    if (!run) return this.refresh();
    post("rest", { page: this.#page }).catch(() => {});
    this.#prepared = "";
    if (this.place.time >= this.take.end) await this.seek(this.take.start);
    const zero = performance.now() / 1000 - this.place.time;
    // The clock decides which frame is due, so a slow machine drops frames and keeps time.
    while (this.playing === run && this.place.time < this.take.end) {
      await sleep(clamp((this.nextTime + zero) * 1000 - performance.now(), 0, 1000));
      if (this.playing === run) await this.seek(Math.max(performance.now() / 1000 - zero, this.place.time));
    }
    if (this.playing === run) this.playing = false;
    this.emit("change");
    this.refresh();
  }

  // One request runs at a time, and wishes made meanwhile become one.
  #move(wish) {
    if (!this.take) return;
    this.#wish = wish;
    return (this.#loading ??= this.#load().finally(() => (this.#loading = null)));
  }

  async #load() {
    while (this.#wish && this.take) {
      const [wish, pictures, answers] = [this.#wish, this.pictures, this.#answers];
      const sides = this.sides(this.playing || "time" in wish ? SIDE_IN_MOTION : Infinity);
      this.#wish = null;
      const { take_id, time, lead, selected } = this.place;
      const sharp = [...pictures].filter(([view, picture]) => picture.side >= sides[view]);
      const held = Object.fromEntries(sharp.map(([view, picture]) => [view, picture.frame]));
      let moment;
      try {
        moment = await fetchPictures("moment", { take_id, time, lead, selected, sides, held, ...wish });
      } catch (error) {
        this.playing = false;
        if (error instanceof Refused || Object.keys(wish).length) this.say(error.message, true);
        continue;
      }
      if (pictures !== this.pictures) continue;
      const outdated = answers !== this.#answers;
      if (outdated) this.#wish ??= {};
      this.#show(moment, sides, outdated);
    }
  }

  #show(moment, sides, outdated) {
    const moved = !sameFrames(moment.frames, this.frames);
    if (moved) this.opinions = null;
    if (moved || !outdated) this.#receive(moment.contents);
    Object.assign(this, { frames: moment.frames, nextTime: moment.next_time });
    this.place.time = moment.time;
    for (const { id } of this.take.views) {
      const [frame, bitmap, error] = [moment.frames[id], moment.pictures.get(id), moment.errors[id]];
      if (!bitmap && !error && frame === this.pictures.get(id)?.frame) continue;
      this.pictures.get(id)?.bitmap?.close();
      bitmap || error ? this.pictures.set(id, { frame, bitmap, error, side: sides[id] }) : this.pictures.delete(id);
    }
    this.say(moment.notice);
    this.emit("change");
    if (moved) clearTimeout(this.#settling);
    if (moved || !this.#prepared) this.#settling = setTimeout(() => this.#settle(), this.isVideo ? 250 : 0);
  }

  #settle() {
    this.prepare();
    this.sharpen();
  }

  // Fetches larger pictures if those on show are too small for their panes.
  sharpen() {
    const blurred = ([view, side]) => view in this.frames && !(this.pictures.get(Number(view))?.side >= side);
    if (!this.playing && Object.entries(this.sides(Infinity)).some(blurred)) this.refresh();
  }

  // Has the server encode what is on show. `again` is for when it may have forgotten, or has another matcher.
  prepare(again = false) {
    const shown = JSON.stringify(this.frames);
    if (!this.take || this.playing || (shown === this.#prepared && !again)) return;
    this.#prepared = shown;
    const { take_id, time, lead } = this.place;
    post("prepare", { page: this.#page, take_id, time, lead, stride: this.#stride }).catch(() => {});
  }
}

const sameFrames = (a, b) => JSON.stringify(a) === JSON.stringify(b);
