// The comparison that is open, and where its two players stand. It announces each new picture as "moment".
// The sides are "span", the imitation, and "demo_span", the demonstration.

import { fetchPictures, post, randomName } from "../api.js";
import { Outbox } from "../outbox.js";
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
const SETTINGS = { threshold: 0.5, aligned: true, zoomed: true };
/** @type {{comparison_id: number | null, selected: number | null, times: Times, lead: Side}} */
const PLACE = { comparison_id: null, selected: null, times: { span: 0, demo_span: 0 }, lead: "span" };
// The longer side of a picture that is zoomed into.
const SHARPEST = 1920;

/** @extends {TabState<typeof SETTINGS, typeof PLACE>} */
export class Session extends TabState {
  /** @type {Comparison | null} */
  comparison = null;
  /** @type {PairMoment | null} */
  moment = null;
  /** @type {Partial<Record<Side, Picture>>} */
  pictures = {};
  side = () => 720;
  // One player has been moved alone, to be pinned. Until then, neither follows the other.
  apart = false;
  // No player has been moved by hand since a step was selected.
  unmoved = false;
  // Resolves once the players stand where they were last asked to.
  arrived = Promise.resolve();
  #selection = randomName();
  /** @type {LatestRequest<Partial<Times>>} */
  #seeks = new LatestRequest((times) => this.#load(times));
  // Where the players have been asked to stand, until they do.
  /** @type {Partial<Times>} */
  #asked = {};
  #openings = new RequestSeries();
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

  // This comparison's edits that the server has not answered yet.
  /** @returns {StepChange[]} */
  get unsaved() {
    return this.outbox.entries.map(({ edit }) => edit).filter((edit) => edit.comparison_id === this.comparison?.id);
  }

  // The pins, with these changes made.
  pinsAfter(changes = this.unsaved) {
    let pins = this.comparison?.pins ?? [];
    for (const { kind, times: [time, demo_time] = [] } of changes) {
      if (kind === "pin" || kind === "unpin") pins = pins.filter((pin) => pin.time !== time);
      if (kind === "pin") pins.push({ time, demo_time });
    }
    return pins;
  }

  /** @param {Step} step */
  isAccepted(step) {
    return step.accepted || this.unsaved.some(({ kind, step_id }) => kind === "accept" && step_id === step.id);
  }

  // Why a step is flagged, if it is under this threshold.
  /** @param {Step} step */
  evidenceOf(step) {
    return this.kindOf(step) === step.above ? step.evidence : null;
  }

  get evidence() {
    return this.selected ? this.evidenceOf(this.selected) : null;
  }

  // Returns something if that is the evidence's moment of the video.
  /** @param {Side} side @param {number | undefined} time */
  shotAt(side, time) {
    const { evidence } = this;
    const [moment, box] = side === "span" ? [evidence?.time, evidence?.box] : [evidence?.demo_time, evidence?.demo_box];
    return typeof moment === "number" && moment === time ? { box } : null;
  }

  // Where both players stand, or are about to.
  get times() {
    return {
      span: this.#asked.span ?? this.place.times.span,
      demo_span: this.#asked.demo_span ?? this.place.times.demo_span,
    };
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
      this.apart = false;
    }
    this.comparison = comparison;
    this.emit("change");
    if (another || Object.values(this.pictures).some((picture) => picture.error)) await this.seek(this.place.times);
  }

  // The moments that say most of a step: its evidence's, or else its middle.
  /** @param {Step} step @returns {Partial<Times>} */
  momentsOf(step) {
    const evidence = this.evidenceOf(step);
    const [span, demo_span] = [step.span, step.demo_span].map((own) => (own ? (own[0] + own[1]) / 2 : undefined));
    return { span: evidence?.time ?? span, demo_span: evidence?.demo_time ?? demo_span };
  }

  /** @param {Step | null} step @param {Partial<Times> | null} times */
  select(step, times = step && this.momentsOf(step)) {
    this.#selection = randomName();
    this.place.selected = step?.id ?? null;
    this.playing = false;
    this.apart = false;
    this.unmoved = true;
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
    this.unmoved = false;
    return this.seek({ ...(this.settings.aligned && !this.apart ? {} : this.times), [side]: time });
  }

  /** @param {Side} side @param {number} time */
  moveAlone(side, time) {
    this.playing = false;
    this.apart = true;
    this.emit("change");
    return this.move(side, time);
  }

  // A side with no time follows the other.
  /** @param {Partial<Times>} times */
  async seek(times) {
    this.#asked = times;
    this.arrived = this.#seeks.ask(times);
    await this.arrived;
    if (this.#asked === times) this.#asked = {};
  }

  /** @param {Partial<Times>} times */
  async #load(times) {
    const { comparison, pictures } = this;
    if (!comparison) return;
    const side = SIDES.some((each) => this.shotAt(each, times[each])?.box) ? SHARPEST : this.side();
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
}
