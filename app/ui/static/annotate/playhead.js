// The moment of a take that is on show, and the ways of moving to another. It is kept in step with the server.

import { fetchPictures, post, Refused, randomName } from "../api.js";
import { clamp } from "../dom.js";
import { Playback } from "../playback.js";
import { LatestRequest } from "../requests.js";
import { TabState } from "../state.js";
import { NOTHING, PLACE, SETTINGS } from "./defaults.js";
import { Pictures } from "./pictures.js";
import { playerOf } from "./player.js";

/** @import { Place } from "./defaults.js" */

const SIDE_IN_MOTION = 1280;

/** @extends {TabState<typeof SETTINGS, Place>} */
export class Playhead extends TabState {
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
  // How many edits have been answered. A moment that was asked for before the last of them is out of date.
  answers = 0;
  /** @type {(most: number) => Record<number, number>} */
  sides = () => ({});
  #page = randomName();
  /** @type {LatestRequest<Move>} */
  #moves = new LatestRequest((move) => this.#load(this.#isDropped(move) ? {} : move));
  #playback = new Playback(this);
  #stops = 0;
  /** @type {Moment["in_step"]} */
  #inStep = {};
  #stride = 1;
  // The time that was last asked for, until all moves have been answered.
  /** @type {number | null} */
  #sought = null;
  #prepared = "";
  #settling = 0;

  /** @param {string} project */
  constructor(project) {
    super(project, "annotate", SETTINGS, PLACE);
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

  /** @param {Contents} contents */
  receive(contents) {
    this.contents = contents;
  }

  // Drops all that belongs to the views on show.
  forget() {
    this.pictures.close();
    this.frames = {};
    this.behind = {};
    this.contents = NOTHING;
    this.pictures = new Pictures();
    this.opinions = null;
    this.playing = false;
    this.#moves.pending = this.#sought = null;
  }

  /** @param {Move} move */
  move(move) {
    if (Object.keys(move).length) this.#sought = move.time ?? null;
    return this.#moves.ask(move).finally(() => (this.#sought = null));
  }

  refresh() {
    return this.move(this.#moves.pending ?? {});
  }

  /** @param {number} time @param {Pick<Move, "snap" | "since">} how */
  seek(time, how = {}) {
    const [start, end] = this.extent;
    return this.move({ time: clamp(time, start, end), ...how });
  }

  // Quick presses add up, though the pictures of the last have not come yet.
  /** @param {number} seconds */
  skip(seconds) {
    this.playing = false;
    return this.seek((this.#sought ?? this.place.time) + seconds);
  }

  /** @param {number} count */
  step(count) {
    this.playing = false;
    const pending = this.#isDropped(this.#moves.pending) ? null : this.#moves.pending;
    this.#stride = count;
    return this.move({ ...pending, step: (pending?.step ?? 0) + count });
  }

  // Stops at this view's picture, and returns the frames that go with it. If it lags, the others come back to it.
  /** @param {number} viewId */
  holdAt(viewId) {
    this.playing = false;
    if (viewId in this.behind) {
      this.#stops++;
      this.place.time = this.behind[viewId];
      this.move({});
    }
    return this.#inStep[viewId] ?? this.frames;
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
    const [answers, stops] = [this.answers, this.#stops];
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
    const outdated = answers !== this.answers;
    if (outdated) this.#moves.pending ??= {};
    pictures.update(take.views, moment, request);
    this.#show(moment, outdated, rough);
  }

  /** @param {Moment & Bitmaps} moment @param {boolean} outdated @param {boolean} rough */
  #show(moment, outdated, rough) {
    const moved = !sameFrames(moment.frames, this.frames);
    if (moved) this.opinions = null;
    if (!outdated) this.receive(moment.contents);
    else if (moved) this.receive({ ...moment.contents, objects: this.contents.objects });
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
export const sameFrames = (a, b) => JSON.stringify(a) === JSON.stringify(b);
