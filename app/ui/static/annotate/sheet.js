// The contact sheet: one object's labels across time and views, a page at a time, and the stretch that is selected.

import { post } from "../api.js";
import { clamp } from "../dom.js";
import { LatestRequest } from "../requests.js";
import { Crops } from "./crops.js";

/** @import { Session } from "./session.js" */
/** @import { SheetGrid } from "./sheet_grid.js" */
/** @typedef {[number: number, row: number]} Corner */

export class Sheet {
  /** @type {SheetIndex | null} */
  index = null;
  // A column stays when its last label is rejected, so that nothing moves under the pointer.
  /** @type {number[]} */
  numbers = [];
  /** @type {Corner} */
  cursor = [0, 0];
  /** @type {Corner} */
  anchor = [0, 0];
  zoom = 0.78;
  /** @type {SheetColumn[]} */
  page = [];
  #asked = { object_id: 0, every: /** @type {number | null} */ (1) };
  #time = 0;
  #stale = true;
  #open = false;
  /** @type {Map<number, SheetColumn>} */
  #columns = new Map();
  // The revisions whose pictures have been on show.
  #seen = new Set();
  /** @type {LatestRequest<true>} */
  #loads = new LatestRequest(() => this.#load().catch((error) => this.session.fail(error)));

  /** @param {Session} session @param {SheetGrid} grid @param {() => void} changed */
  constructor(session, grid, changed) {
    this.session = session;
    this.grid = grid;
    this.changed = changed;
    grid.element.addEventListener("scroll", () => this.#paint());
    this.crops = new Crops(
      () => this.#paint(),
      (error) => session.fail(error),
    );
  }

  get views() {
    return this.session.take?.views ?? [];
  }

  get object() {
    return this.session.contents.objects.find(({ id }) => id === this.#asked.object_id);
  }

  get time() {
    return this.index ? this.cursor[0] * this.index.every : this.#time;
  }

  /** @param {number} object_id @param {number | null} every @param {number} time */
  open(object_id, every, time) {
    this.close();
    this.#asked = { object_id, every };
    this.#time = time;
    this.#open = true;
    return this.reload();
  }

  close() {
    this.#open = false;
    this.index = null;
    this.numbers = this.page = [];
    this.#columns.clear();
    this.#seen.clear();
    this.crops.clear();
    this.grid.build([], [], 1, []);
  }

  reload() {
    this.#stale = true;
    return this.#loads.ask(true);
  }

  /** @param {Corner} cursor @param {Corner} anchor */
  select(cursor, anchor = cursor) {
    [this.cursor, this.anchor] = [cursor, anchor];
    this.crops.resume();
    this.changed();
    return this.page.some(({ number }) => number === cursor[0]) ? undefined : this.#loads.ask(true);
  }

  /** @param {number} columns @param {number} rows @param {boolean} extending */
  move(columns, rows, extending = false) {
    if (!this.numbers.length) return;
    const place = clamp(this.numbers.indexOf(this.cursor[0]) + columns, 0, this.numbers.length - 1);
    const row = clamp(this.cursor[1] + rows, 0, this.views.length - 1);
    this.select([this.numbers[place], row], extending ? this.anchor : undefined);
  }

  // Selects the first doubtful stretch or, if one is selected, another in their order. Returns words for it.
  /** @param {number} step */
  selectDoubt(step) {
    const doubts = this.index?.doubts ?? [];
    if (!doubts.length) return "There is no doubtful mask.";
    const corners = doubts.map(({ view_id, first, last }) => {
      const row = this.views.findIndex(({ id }) => id === view_id);
      return /** @type {[Corner, Corner]} */ ([
        [first, row],
        [last, row],
      ]);
    });
    const selected = corners.map((each) => String(each) === String([this.cursor, this.anchor]));
    // Several short stretches may lie in one column.
    const from = step > 0 ? selected.lastIndexOf(true) : selected.indexOf(true);
    const place = from < 0 ? 0 : (from + step + doubts.length) % doubts.length;
    this.select(...corners[place]);
    return `Doubt ${place + 1} of ${doubts.length}: ${doubts[place].reason}.`;
  }

  /** @param {number} number @param {number} row */
  isSelected(number, row) {
    const { cursor, anchor } = this;
    return [number, row].every((value, axis) => (value - cursor[axis]) * (value - anchor[axis]) <= 0);
  }

  // Only what has been on show is decided for good, and `seen` keeps out whatever has been written since.
  /** @param {"accept_range" | "clear_range" | "not_visible_range"} kind @param {boolean} withDoubtful */
  decide(kind, withDoubtful = false, classes = {}) {
    const { session, index } = this;
    if (!index || !this.numbers.length || !this.object) return false;
    const views = this.views.filter((_, row) => this.isSelected(this.cursor[0], row)).map(({ id }) => id);
    const numbers = this.numbers.filter((number) => this.isSelected(number, this.cursor[1]));
    const columns = numbers.map((number) => this.#columns.get(number));
    const cells = columns.flatMap((column) => column?.cells ?? []).filter((cell) => views.includes(cell.view_id));
    const [first, last] = [columns[0], columns.at(-1)];
    const undecided = cells.filter((cell) => /suggested|doubtful/.test(cell.mark));
    const unseen = columns.includes(undefined) || undecided.some((cell) => !this.#seen.has(cell.revision));
    if (!first || !last || (unseen && kind !== "clear_range")) {
      session.say("Nothing was changed: some of these crops have not been on show yet.", true);
      return false;
    }
    const looked_at = cells.filter((cell) => withDoubtful && cell.mark === "doubtful").map((cell) => cell.revision);
    const fields = { kind, object_id: this.object.id, start: first.start, end: last.end, views, looked_at, classes };
    session.edit(fields, { ...session.context(), seen: index.revision });
    return true;
  }

  async #load() {
    if (!this.#open) return;
    const [asked, stale] = [this.#asked, this.#stale || !this.index];
    this.#stale = false;
    const index = stale || !this.index ? await post("sheet/index", asked) : this.index;
    if (asked !== this.#asked || !this.#open) return;
    const numbers = stale ? [...new Set([...this.numbers, ...index.numbers])].sort((a, b) => a - b) : this.numbers;
    if (!this.numbers.length) {
      const here = numbers.find((number) => number + 0.5 > this.#time / index.every) ?? numbers.at(-1) ?? 0;
      this.cursor = this.anchor = [here, 0];
    }
    this.grid.measure(this.views.length, this.zoom);
    const { count, side } = this.grid;
    const start = Math.max(Math.floor(numbers.indexOf(this.cursor[0]) / count) * count, 0);
    const columns = await post("sheet/columns", { ...asked, numbers: numbers.slice(start, start + 2 * count) });
    if (asked !== this.#asked || !this.#open) return;
    if (index.revision !== this.index?.revision) this.#columns.clear();
    [this.index, this.numbers, this.page] = [index, numbers, columns.slice(0, count)];
    for (const column of this.page) this.#columns.set(column.number, column);
    this.grid.build(this.page, this.views, index.every, index.doubts);
    this.crops.want(this.page, columns.slice(count), Math.min(Math.round(side * devicePixelRatio), 1024));
    this.#paint();
  }

  #paint() {
    this.grid.paint((cell) => this.crops.of(cell), this.views, this.object?.colour ?? "#fff");
    for (const { cell, drawn } of this.grid.inSight()) if (cell && drawn?.bitmap) this.#seen.add(cell.revision);
    this.changed();
  }
}
