// The filter, and the tiles that have been fetched for it. It announces "filter" when it starts anew, and "tiles".

import { post, randomName } from "../api.js";
import { counted } from "../dom.js";
import { Outbox } from "../outbox.js";
import { RequestSeries } from "../requests.js";
import { TabState } from "../state.js";

const SETTINGS = { side: 132 };
const OBJECTS_AT_ONCE = 60;
const PLACES_AT_ONCE = 1000;
const MOST_UNDONE = 50;

/** @typedef {{token: string, objects: number[]}} Verdict */
/** @type {{filter: Filter, done: Verdict[], undone: Verdict[]}} */
const PLACE = { filter: {}, done: [], undone: [] };

// A mask that has gone keeps its place, so that nothing moves under the pointer.
/** @typedef {{tile: MaskTile, gone: boolean, seen: boolean, selected: boolean}} Cell */

/** @param {MaskTile} tile @returns {MaskPlace} */
const placeOf = (tile) => [tile.object_id, tile.view_id, tile.frame];

/** @extends {TabState<typeof SETTINGS, typeof PLACE>} */
export class Session extends TabState {
  /** @type {Cell[]} */
  cells = [];
  /** @type {GridCounts} */
  counts = { masks: 0, objects: 0, people: [], classes: [], take: null };
  more = false;
  // The objects that could not yet be put in their odd order.
  unranked = 0;
  /** @type {number[] | null} */
  #order = null;
  /** @type {Cell[] | null} */
  #fetchingFor = null;
  #countings = new RequestSeries();

  /** @param {string} project */
  constructor(project) {
    super(project, "masks", SETTINGS, PLACE);
    /** @type {Outbox<"grid/edit">} */
    this.outbox = new Outbox(this, "grid/edit", "of", ({ edit }, outcome) => this.#answered(edit, outcome));
  }

  get filter() {
    return this.place.filter;
  }

  get selected() {
    return this.cells.filter((cell) => cell.selected);
  }

  /** @param {Record<string, string | null>} fields */
  async narrow(fields) {
    this.place.filter = Object.fromEntries(
      Object.entries(fields).flatMap(([name, value]) => (value ? [[name, value]] : [])),
    );
    [this.cells, this.more, this.#order, this.unranked] = [[], true, null, 0];
    this.emit("filter");
    this.emit("change");
    await this.outbox.drained();
    await this.fetchMore();
    // Counting a large project takes longer than showing its first page.
    await this.count();
  }

  async count() {
    const isLatest = this.#countings.start();
    const counts = await post("grid/counts", { filter: this.filter });
    if (isLatest()) this.counts = counts;
    this.emit("change");
  }

  async fetchMore() {
    const { cells } = this;
    if (!this.more || this.#fetchingFor === cells) return;
    this.#fetchingFor = cells;
    try {
      const { tiles, more } = await this.#next(cells);
      if (cells !== this.cells) return;
      this.more = more;
      cells.push(...tiles.map((tile) => ({ tile, gone: false, seen: false, selected: false })));
    } finally {
      if (this.#fetchingFor === cells) this.#fetchingFor = null;
    }
    this.emit("tiles");
    this.emit("change");
  }

  /** @param {Cell[]} cells */
  async #next(cells) {
    const { filter } = this;
    const last = cells.at(-1)?.tile;
    if (filter.show !== "odd") return post("grid/page", { filter, after: last ? placeOf(last) : null });
    if (!this.#order) {
      const { objects, waiting } = await post("grid/odd", { filter });
      if (cells !== this.cells) return { tiles: [], more: false };
      [this.#order, this.unranked] = [objects, waiting];
    }
    const order = this.#order;
    const tiles = await post("grid/objects", { filter, objects: order.slice(0, OBJECTS_AT_ONCE) });
    order.splice(0, OBJECTS_AT_ONCE);
    return { tiles, more: order.length > 0 };
  }

  // A mask that has changed must be looked at, and selected, again.
  /** @param {Cell[]} cells */
  async update(cells) {
    for (let first = 0; first < cells.length; first += PLACES_AT_ONCE) {
      const some = cells.slice(first, first + PLACES_AT_ONCE);
      const found = await post("grid/places", { places: some.map((cell) => placeOf(cell.tile)) });
      const tiles = new Map(found.map((tile) => [String(placeOf(tile)), tile]));
      for (const cell of some) {
        const tile = tiles.get(String(placeOf(cell.tile)));
        if (!tile || tile.rle?.counts !== cell.tile.rle?.counts) cell.selected = cell.seen = false;
        Object.assign(cell, { tile: tile ?? cell.tile, gone: !tile });
      }
    }
    this.emit("tiles");
    this.emit("change");
  }

  // It reaches only the masks whose picture has been on the screen.
  /** @param {GridChange} fields */
  decide(fields) {
    const { selected } = this;
    const tiles = selected.filter((cell) => cell.seen && !cell.gone).map((cell) => cell.tile);
    const unseen = selected.length - tiles.length;
    if (unseen) this.say(`Left ${counted(unseen, "mask")} whose picture had not been shown.`, true);
    if (!tiles.length) return unseen || this.say("Select some masks first.");
    const guesses = tiles.flatMap(({ object_id, object_class: own }) => (own?.suggested ? [[object_id, own.id]] : []));
    const [token, revisions] = [randomName(), tiles.map((tile) => tile.revision)];
    const objects = [...new Set(tiles.map((tile) => tile.object_id))];
    this.place.done = [...this.place.done.slice(-MOST_UNDONE), { token, objects }];
    this.place.undone = [];
    for (const cell of selected) cell.selected = false;
    this.outbox.push({ token, revisions, classes: Object.fromEntries(guesses), ...fields }, null);
    this.emit("tiles");
  }

  /** @param {"undo" | "redo"} kind */
  async travel(kind) {
    await this.outbox.drained();
    const { done, undone } = this.place;
    const [from, to] = kind === "undo" ? [done, undone] : [undone, done];
    const verdict = from.pop();
    if (!verdict) return this.say(`There is nothing to ${kind}.`);
    to.push(verdict);
    this.outbox.push({ token: randomName(), kind, of: verdict.token }, null);
  }

  /** @param {Edits["grid/edit"]} edit @param {Routes["grid/edit"][1]} outcome */
  #answered({ token, of }, { notice, changed }) {
    const { place } = this;
    const objects = new Set([...place.done, ...place.undone].find((each) => each.token === (of ?? token))?.objects);
    if (!changed) place.done = place.done.filter((each) => each.token !== token);
    this.say(notice);
    this.update(this.cells.filter((cell) => objects.has(cell.tile.object_id)));
  }
}
