// The contact sheet's pictures. They come a column at a time: first all roughly, then sharp, then the next page's.

import { fetchPictures } from "../api.js";

/** @typedef {{bitmap?: ImageBitmap, error?: string, blurred: boolean}} Crop */

// Those on show and next are kept even past this.
const KEPT_PIXELS = 12_000_000;

export class Crops {
  /** @type {Map<string, Crop>} */
  #kept = new Map();
  /** @type {Record<"shown" | "next", SheetColumn[]>} */
  #wanted = { shown: [], next: [] };
  #side = 0;
  #fetching = false;

  /** @param {() => void} arrived @param {(error: unknown) => void} failed */
  constructor(arrived, failed) {
    this.arrived = arrived;
    this.failed = failed;
  }

  /** @param {SheetCell} cell */
  of(cell) {
    return this.#kept.get(keyOf(cell, this.#side));
  }

  /** @param {SheetColumn[]} shown @param {SheetColumn[]} next @param {number} side */
  want(shown, next, side) {
    this.#wanted = { shown, next };
    this.#side = side;
    this.resume();
  }

  // Fetches what is still lacking, also after a failure.
  async resume() {
    if (this.#fetching) return;
    this.#fetching = true;
    try {
      for (let due = this.#due(); due; due = this.#due()) await this.#fetch(...due);
    } catch (error) {
      this.failed(error);
    }
    this.#fetching = false;
  }

  clear() {
    this.#wanted = { shown: [], next: [] };
    for (const key of [...this.#kept.keys()]) this.#drop(key);
  }

  /** @returns {[cells: SheetCell[], rough: boolean] | undefined} */
  #due() {
    const { shown, next } = this.#wanted;
    const cells = shown.flatMap((column) => column.cells);
    // A column waits for its slowest view, so an empty page gets one crop first.
    if (cells.length && !cells.some((cell) => this.of(cell))) return [cells.slice(0, 1), true];
    /** @param {SheetColumn[]} columns @param {boolean} rough */
    const lacking = (columns, rough) =>
      columns.map(({ cells }) => {
        const due = cells.filter((cell) => (rough ? !this.of(cell) : this.of(cell)?.blurred));
        return /** @type {[SheetCell[], boolean]} */ ([due, rough]);
      });
    return [...lacking(shown, true), ...lacking(shown, false), ...lacking(next, true)].find(([cells]) => cells.length);
  }

  /** @param {SheetCell[]} cells @param {boolean} rough */
  async #fetch(cells, rough) {
    const side = this.#side;
    const crops = cells.map(({ view_id, frame, window }) => ({ view_id, frame, window }));
    const { pictures, blurred, errors } = await fetchPictures("sheet/crops", { crops, side, rough });
    cells.forEach((cell, place) => {
      const key = keyOf(cell, side);
      this.#drop(key);
      this.#kept.set(key, { bitmap: pictures.get(place), error: errors[place], blurred: blurred.includes(place) });
    });
    const wanted = Object.values(this.#wanted).flat();
    const needed = new Set(wanted.flatMap((column) => column.cells.map((cell) => keyOf(cell, this.#side))));
    for (const key of this.#kept.keys()) {
      if (this.#kept.size * side ** 2 > KEPT_PIXELS && !needed.has(key)) this.#drop(key);
    }
    this.arrived();
  }

  /** @param {string} key */
  #drop(key) {
    this.#kept.get(key)?.bitmap?.close();
    this.#kept.delete(key);
  }
}

/** @param {SheetCell} cell @param {number} side */
const keyOf = (cell, side) => [cell.view_id, cell.frame, ...cell.window, side].join();
