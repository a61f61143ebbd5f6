// The comparison that is open, and where its two players stand. It announces each new picture as "moment".
// The sides are "span", the imitation, and "demo_span", the demonstration.

import { fetchPictures, post, randomName } from "../api.js";
import { Outbox } from "../outbox.js";
import { Playback } from "../playback.js";
import { LatestRequest, RequestSeries } from "../requests.js";
import { TabState } from "../state.js";

export const SIDES = /** @type {const} */ (["demo_span", "span"]);
export const KINDS = {
  ok: "✓ ok",
  wrong: "✕ wrong",
  missed: "∅ missed",
  extra: "+ extra",
  out_of_order: "⇄ out of order",
  uncertain: "? uncertain",
};
const SETTINGS = { threshold: 0.5, aligned: true };
/** @type {{comparison_id: number | null, selected: number | null, times: Times, lead: Side}} */
const PLACE = { comparison_id: null, selected: null, times: { span: 0, demo_span: 0 }, lead: "span" };
// The playheads move at least this often, in seconds, however few frames the videos have.
const LONGEST_FRAME = 0.1;

/** @extends {TabState<typeof SETTINGS, typeof PLACE>} */
export class Session extends TabState {
  /** @type {Comparison | null} */
  comparison = null;
  /** @type {PairMoment | null} */
  moment = null;
  /** @type {Partial<Record<Side, Picture>>} */
  pictures = {};
  side = () => 720;
  #selection = randomName();
  /** @type {LatestRequest<Partial<Times>>} */
  #seeks = new LatestRequest((times) => this.#load(times));
  #openings = new RequestSeries();
  #playback = new Playback(this);
  // The comparison that has been asked for, until it comes.
  /** @type {number | null | undefined} */
  #opening;

  /** @param {string} project */
  constructor(project) {
    super(project, "imitation", SETTINGS, PLACE);
    /** @type {Outbox<"imitation/edit">} */
    this.outbox = new Outbox(this, "imitation/edit", "step_id", (entry, outcome) => this.#answered(entry, outcome));
  }

  get steps() {
    return this.comparison?.steps ?? [];
  }

  get selected() {
    return this.steps.find((step) => step.id === this.place.selected);
  }

  /** @param {Step} step */
  kindOf(step) {
    return (step.error_score ?? 0) >= this.settings.threshold ? step.above : step.below;
  }

  async open(id = this.#opening ?? this.place.comparison_id) {
    const isLatest = this.#openings.start();
    this.#opening = id;
    const comparison = await post("imitation/open", { comparison_id: id }).finally(() => {
      if (isLatest()) this.#opening = undefined;
    });
    if (!isLatest()) return;
    if (comparison?.id !== this.place.comparison_id)
      this.place = { ...structuredClone(PLACE), comparison_id: comparison?.id ?? null };
    const another = comparison?.id !== this.comparison?.id;
    if (another) {
      this.pictures = {};
      this.moment = null;
      this.playing = false;
    }
    this.comparison = comparison;
    this.emit("change");
    if (another || Object.values(this.pictures).some((picture) => picture.error)) await this.seek(this.place.times);
  }

  /** @param {Step | null} step @param {Partial<Times> | null} times */
  select(step, times = step && { span: step.span?.[0], demo_span: step.demo_span?.[0] }) {
    this.#selection = randomName();
    this.place.selected = step?.id ?? null;
    this.playing = false;
    this.emit("change");
    if (times) this.seek(times);
  }

  /** @param {StepChange} fields */
  edit(fields) {
    const { comparison_id, selected } = this.place;
    const edit = {
      token: randomName(),
      comparison_id,
      step_id: selected,
      threshold: this.settings.threshold,
      seen: this.comparison?.revision,
      ...fields,
    };
    this.outbox.push(edit, "step_id" in fields ? null : this.#selection);
  }

  /** @param {Entry<Edit>} entry @param {Routes["imitation/edit"][1]} outcome */
  #answered({ selection }, outcome) {
    this.say(outcome.notice, outcome.conflict);
    if (outcome.comparison?.id !== this.comparison?.id) return;
    // An answer to an earlier question would undo this one on the screen.
    if (this.#opening !== undefined) this.open().catch(() => {});
    this.comparison = outcome.comparison;
    if (selection === this.#selection) this.place.selected = outcome.selected;
  }

  // Moves one player. The other follows if they are aligned.
  /** @param {Side} side @param {number} time */
  move(side, time) {
    this.place.lead = side;
    return this.seek({ ...(this.settings.aligned ? {} : this.place.times), [side]: time });
  }

  // A side with no time follows the other.
  /** @param {Partial<Times>} times */
  seek(times) {
    return this.#seeks.ask(times);
  }

  /** @param {Partial<Times>} times */
  async #load(times) {
    const { comparison, pictures } = this;
    if (!comparison) return;
    const side = this.side();
    const sharp = Object.entries(pictures).filter(([, picture]) => picture.bitmap && picture.side >= side);
    const held = Object.fromEntries(sharp.map(([key, picture]) => [key, picture.frame]));
    const request = { comparison_id: comparison.id, time: times.span, demo_time: times.demo_span, side, held };
    const moment = await fetchPictures("imitation/moment", request).catch((error) => {
      this.playing = false;
      this.fail(error);
    });
    if (!moment || pictures !== this.pictures) return;
    for (const key of SIDES) {
      const frame = moment.frames[key];
      if (held[key] === frame) continue;
      pictures[key]?.bitmap?.close();
      pictures[key] = { frame, side, bitmap: moment.pictures.get(key), error: moment.errors[key] };
    }
    this.moment = moment;
    this.place.times = moment.times;
    this.emit("moment");
  }

  async play() {
    if (!this.comparison) return;
    const { span: imitation, demo_span: demonstration } = this.comparison.videos;
    const { settings } = this;
    await this.#playback.toggle(async () => {
      if (this.place.times.span >= imitation.length) await this.seek({ span: 0, demo_span: 0 });
      const { span, demo_span } = this.place.times;
      return {
        show: (time) => this.seek({ span: span + time, demo_span: settings.aligned ? undefined : demo_span + time }),
        nextAfter: (time) => time + Math.min(imitation.interval, demonstration.interval, LONGEST_FRAME),
        hasEnded: (time) =>
          span + time >= imitation.length && (settings.aligned || demo_span + time >= demonstration.length),
      };
    });
  }
}
