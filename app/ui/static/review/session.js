// The filter, which the address holds, and the stretch of its cases that is near the screen.
// It announces "filter" when that changes, "cases" when they arrive, and the overview of a "run" or a "detector".

import { askedOf } from "../address.js";
import { post, randomName } from "../api.js";
import { openTake } from "../navigation.js";
import { Outbox } from "../outbox.js";
import { LatestRequest, RequestSeries } from "../requests.js";
import { TabState } from "../state.js";

const SETTINGS = { by: "object" };
// A few screens of the gallery, of which a quarter is before what is in sight.
const AT_ONCE = 96;

/** @typedef {{filter: Filter, index: number, open: boolean}} Place */

/** @extends {TabState<typeof SETTINGS, Place>} */
export class Session extends TabState {
  /** @type {Listing} */
  listing = { runs: [], detectors: [], filter: {}, notice: "" };
  /** @type {RunOverview | null} */
  overview = null;
  count = 0;
  unfiltered = 0;
  /** @type {string[]} */
  ignored = [];
  /** @type {Map<number, Case>} */
  cases = new Map();
  // After an undo or a visit to another tab, the place in the list is kept, and not the case that was open.
  returning = false;
  /** @type {Edits["review/edit"][]} */
  #decided = [];
  #decisions = 0;
  #fixing = "";
  #around = 0;
  #reloads = new RequestSeries();
  /** @type {LatestRequest<number>} */
  #fetches = new LatestRequest((first) => this.#load(first));

  /** @param {string} project */
  constructor(project) {
    super(project, "review", SETTINGS, { filter: {}, index: 0, open: false });
    /** @type {Outbox<"review/edit">} */
    this.outbox = new Outbox(this, "review/edit", "case_id", ({ edit }, link) => {
      if (edit.token === this.#fixing) openTake({ ...link, notice: "Shift+R returns to Evaluate." });
    });
    this.follow(askedOf("review"));
  }

  get filter() {
    return this.place.filter;
  }

  get current() {
    return this.cases.get(this.place.index);
  }

  // Returns whether a link asked for another filter.
  /** @param {Filter | null} filter */
  follow(filter) {
    const isAnother = filter && JSON.stringify(filter) !== JSON.stringify(this.filter);
    if (isAnother) this.place = { filter, index: 0, open: false };
    return isAnother;
  }

  /** @param {Record<string, string | null | undefined>} changes */
  narrow(changes, base = this.filter) {
    const entries = Object.entries({ ...base, ...changes }).filter(([, value]) => (value ?? "") !== "");
    this.place = {
      filter: Object.fromEntries(entries.map(([name, value]) => [name, String(value)])),
      index: 0,
      open: false,
    };
    this.#around = 0;
    this.emit("filter");
    return this.#reload();
  }

  // The server says what is left of a filter that is cut off, or names a run that is gone.
  async refresh() {
    const { filter } = this;
    this.listing = await post("review/runs", { address: filter });
    if (filter !== this.filter || JSON.stringify(filter) === JSON.stringify(this.listing.filter)) return this.#reload();
    this.say(this.listing.notice, true);
    return this.narrow(this.listing.filter, {});
  }

  async #reload() {
    const isLatest = this.#reloads.start();
    const { filter } = this;
    this.emit("change");
    if (filter.run) {
      await this.#fetches.ask(this.#around);
      if (!isLatest()) return;
      const overview = await post("review/overview", { filter, by: this.settings.by });
      if (!isLatest()) return;
      this.overview = overview;
      this.emit("run", overview);
      this.emit("change");
    } else if (filter.detector) {
      const overview = await post("review/timelines", filter);
      if (!isLatest()) return;
      this.overview = null;
      this.emit("detector", overview);
    }
  }

  // Has the cases from `first` to `last` fetched, if they are not here.
  /** @param {number} first @param {number} last */
  need(first, last) {
    this.#around = first;
    const end = Math.min(last, this.count - 1);
    if (this.filter.run && end >= first && !(this.cases.has(first) && this.cases.has(end))) this.#fetches.ask(first);
  }

  /** @param {number} first */
  async #load(first) {
    const start = Math.max(first - AT_ONCE / 4, 0);
    const [filter, decisions] = [this.filter, this.#decisions];
    await this.outbox.drained();
    const { cases, count, unfiltered, ignored } = await post("review/cases", { filter, start, count: AT_ONCE });
    if (filter !== this.filter || decisions !== this.#decisions) return;
    const shown = this.place.open && this.current;
    this.count = count;
    this.unfiltered = unfiltered;
    this.ignored = ignored;
    this.cases = new Map(cases.map((each, i) => [start + i, each]));
    // A run that is still growing must not swap the open case for another.
    const moved = shown ? cases.findIndex((each) => each.id === shown.id) : -1;
    const stays = moved >= 0 && !this.returning;
    this.place.index = stays ? start + moved : Math.max(Math.min(this.place.index, count - 1), 0);
    this.place.open &&= count > 0;
    this.returning = false;
    this.emit("cases");
    this.emit("change");
  }

  /** @param {number} index */
  go(index, open = this.place.open) {
    this.place.index = Math.max(Math.min(index, this.count - 1), 0);
    this.place.open = open && this.count > 0;
    this.emit("go");
    this.emit("change");
  }

  /** @param {CaseChange} fields @param {{id: number, scored_revision?: number | null}} subject */
  edit(fields, subject) {
    const edit = { token: randomName(), case_id: subject.id, revision: subject.scored_revision ?? 0, ...fields };
    if (fields.kind !== "note" && fields.kind !== "fix") this.#decisions++;
    this.outbox.push(edit, null);
    return edit;
  }

  // Opens the case in Annotate, once the server has put its prediction there.
  /** @param {number | null} choice */
  fix(choice) {
    if (this.current) this.#fixing = this.edit({ kind: "fix", choice }, this.current).token;
  }

  // The cases that it settles leave at once, and the next, whose picture is loaded, takes their place.
  /** @param {CaseChange} fields @param {Case} subject */
  decide(fields, subject) {
    const { index } = this.place;
    this.#decided.push(this.edit(fields, subject));
    if (this.filter.view === "labels") this.say("Replaced the imported label. Ctrl+Z brings it back.");
    const [[start]] = this.cases;
    const left = [...this.cases].filter(([at, each]) => at < index || !subject.settles.includes(each.id));
    this.count -= this.cases.size - left.length;
    this.cases = new Map(left.map(([, each], i) => [start + i, each]));
    this.emit("cases");
    this.go(index);
  }

  undo() {
    const last = this.#decided.pop();
    if (last) this.edit({ kind: "undo", undoes: last.token }, { id: last.case_id });
    else this.say("There is nothing to undo.");
    this.returning = true;
  }
}
