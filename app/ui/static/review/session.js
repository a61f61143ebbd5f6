// The filter, which the address holds, and the stretch of its cases that is near the screen.
// It announces "filter" when that changes, "cases" when they arrive, and "overview".

import { post, randomName } from "../api.js";
import { Outbox } from "../outbox.js";
import { TabState } from "../state.js";

const PREFIX = "#review?";
const AT_ONCE = 96;

export class Session extends TabState {
  listing = { runs: [], detectors: [] };
  overview = null;
  count = 0;
  unfiltered = 0;
  ignored = [];
  cases = new Map();
  decided = [];
  #decisions = 0;
  #version = 0;
  #around = 0;
  #wanted = null;
  #loading = null;

  constructor(project) {
    super(project, "review", { by: "object" }, { filter: {}, index: 0, open: false });
    this.outbox = new Outbox(this, "review/edit", "case_id", (entry, outcome) => this.#answered(entry.edit, outcome));
    this.readAddress();
  }

  get filter() {
    return this.place.filter;
  }

  get current() {
    return this.cases.get(this.place.index);
  }

  // Returns whether the address asked for another filter.
  readAddress() {
    const filter = Object.fromEntries(new URLSearchParams(location.hash.slice(PREFIX.length)));
    const another = location.hash.startsWith(PREFIX) && JSON.stringify(filter) !== JSON.stringify(this.filter);
    if (another) this.place = { filter, index: 0, open: false };
    return another;
  }

  writeAddress(shown = true) {
    history.replaceState(null, "", location.pathname + location.search + (shown ? PREFIX + new URLSearchParams(this.filter) : ""));
  }

  narrow(changes, base = this.filter) {
    const entries = Object.entries({ ...base, ...changes }).filter(([, value]) => value !== "" && value !== null);
    this.place = { filter: Object.fromEntries(entries.map(([name, value]) => [name, String(value)])), index: 0, open: false };
    this.#around = 0;
    this.writeAddress();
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
    const version = ++this.#version;
    const { filter } = this;
    this.emit("change");
    if (!filter.run && !filter.detector) return;
    if (filter.run) await this.#fetch(this.#around);
    if (version !== this.#version) return;
    const overview = await (filter.run ? post("review/overview", { filter, by: this.settings.by }) : post("review/timelines", filter));
    if (version !== this.#version) return;
    this.overview = overview;
    this.emit("overview");
    this.emit("change");
  }

  // Has the cases from `first` to `last` fetched, if they are not here.
  need(first, last) {
    this.#around = first;
    const end = Math.min(last, this.count - 1);
    if (this.filter.run && end >= first && !(this.cases.has(first) && this.cases.has(end))) this.#fetch(first);
  }

  #fetch(first) {
    this.#wanted = Math.max(first - AT_ONCE / 4, 0);
    return (this.#loading ??= this.#load().finally(() => (this.#loading = null)));
  }

  async #load() {
    while (this.#wanted !== null) {
      const [start, { filter }, decisions] = [this.#wanted, this, this.#decisions];
      this.#wanted = null;
      await this.outbox.drained();
      const { cases, ...counts } = await post("review/cases", { filter, start, count: AT_ONCE });
      if (filter !== this.filter || decisions !== this.#decisions) continue;
      const shown = this.place.open && this.current;
      Object.assign(this, counts);
      this.cases = new Map(cases.map((each, i) => [start + i, each]));
      // A run that is still growing must not swap the open case for another.
      const moved = shown ? cases.findIndex((each) => each.id === shown.id) : -1;
      const stays = moved >= 0 && !this.returning;
      this.place.index = stays ? start + moved : Math.max(Math.min(this.place.index, this.count - 1), 0);
      this.place.open &&= this.count > 0;
      this.returning = false;
      this.emit("cases");
      this.emit("change");
    }
  }

  go(index, open = this.place.open) {
    Object.assign(this.place, { index: Math.max(Math.min(index, this.count - 1), 0), open: open && this.count > 0 });
    this.emit("go");
    this.emit("change");
  }

  edit(fields, subject = this.current) {
    const edit = { token: randomName(), case_id: subject.id, revision: subject.scored_revision ?? 0, ...fields };
    if (fields.kind !== "note" && fields.kind !== "fix") this.#decisions++;
    this.outbox.push(edit, null);
    return edit;
  }

  // The case leaves at once, and the next, whose picture is loaded, takes its place.
  decide(fields) {
    const { index } = this.place;
    this.decided.push(this.edit(fields));
    if (this.filter.view === "labels") this.say("Replaced the imported label. Ctrl+Z brings it back.");
    // The object's other questions about that frame are answered with it.
    const { object_id, target_view_id, target_frame } = this.current;
    const same = (each) => each.object_id === object_id && each.target_view_id === target_view_id && each.target_frame === target_frame;
    const [[start]] = this.cases;
    const left = [...this.cases].filter(([at, each]) => at < index || !same(each)).map(([, each]) => each);
    this.count -= this.cases.size - left.length;
    this.cases = new Map(left.map((each, i) => [start + i, each]));
    this.emit("cases");
    this.go(index);
  }

  undo() {
    const last = this.decided.pop();
    last ? this.edit({ kind: "undo", undoes: last.token }, { id: last.case_id }) : this.say("There is nothing to undo.");
    this.returning = true;
  }

  #answered(edit, { take_id, place }) {
    if (edit.kind === "fix" && this.opening === edit.token) window.crossview.open(take_id, place).then(() => window.crossview.session.say("Shift+R returns to Review."));
  }
}
