// Draws a page of the contact sheet: bands of columns, each with a tile for each view.

import { closeUp } from "../close_up.js";
import { clamp, clock, find, make, setText } from "../dom.js";
import { MARKS } from "./pane_header.js";

/** @import { Crop } from "./crops.js" */
/** @typedef {{element: HTMLElement, number: number, row: number, cell?: SheetCell, drawn?: Crop}} Tile */

// In pixels, as in the styles.
const [NAMES, HEADING, GAP] = [72, 20, 4];
const MOST_COLUMNS = 100;
/** @type {Record<Mark, string>} */
const BADGES = { ...MARKS, accepted: "✓", not_visible: "✓ Not visible", suggested: "", doubtful: "? Doubtful" };

export class SheetGrid {
  /** @type {Tile[]} */
  tiles = [];
  side = 0;
  across = 1;
  // The columns on a page.
  count = 1;

  /** @param {HTMLElement} element */
  constructor(element) {
    this.element = element;
  }

  // At a `zoom` of 1, one band fills the height if it has about five views.
  /** @param {number} rows @param {number} zoom */
  measure(rows, zoom) {
    const { clientWidth: width, clientHeight: height } = this.element;
    this.side = Math.floor(zoom * clamp((height - HEADING - GAP) / Math.max(rows, 5) - GAP, 80, 200));
    this.across = clamp(Math.floor((width - NAMES) / (this.side + GAP)), 1, MOST_COLUMNS);
    const bands = Math.floor(height / (rows * (this.side + GAP) + HEADING + GAP));
    this.count = this.across * clamp(bands, 1, Math.floor(MOST_COLUMNS / this.across));
  }

  /** @param {SheetColumn[]} columns @param {View[]} views @param {number} every @param {SheetDoubt[]} doubts */
  build(columns, views, every, doubts) {
    this.tiles = [];
    const bands = [];
    for (let first = 0; first < columns.length; first += this.across) {
      const band = columns.slice(first, first + this.across);
      const [from, to] = [band[0].number, band[band.length - 1].number];
      const times = band.map(({ number }) =>
        heading("columnheader", clock(number * every, every < 1 ? 2 : 0), [number, 0, number, views.length - 1]),
      );
      const rows = views.map((view, row) => [
        heading("rowheader", view.name, [from, row, to, row]),
        ...band.map((column) => this.#tile(column, view, row)),
      ]);
      for (const tile of this.tiles) if (tile.number >= from) markDoubt(tile, doubts, { from, to });
      bands.push(...[[make("span"), ...times], ...rows].map((children) => make("div", { role: "row" }, ...children)));
    }
    this.element.style.setProperty("--tile", `${this.side}px`);
    this.element.replaceChildren(...bands);
  }

  /** @param {(cell: SheetCell) => Crop | undefined} cropOf @param {View[]} views @param {string} colour */
  paint(cropOf, views, colour) {
    for (const tile of this.tiles) {
      const { cell, element } = tile;
      const crop = cell && cropOf(cell);
      if (!cell || !crop || crop === tile.drawn) continue;
      tile.drawn = crop;
      element.dataset.picture = crop.blurred ? "rough" : "sharp";
      element.querySelector("canvas, i")?.remove();
      element.prepend(
        crop.bitmap ? closeUp(cell, crop.bitmap, views[tile.row], colour, this.side) : make("i", {}, "No picture"),
      );
      if (crop.error) element.title = crop.error;
    }
  }

  inSight() {
    const { top, bottom } = this.element.getBoundingClientRect();
    return this.tiles.filter(({ element }) => {
      const middle = element.getBoundingClientRect().top + this.side / 2;
      return middle > top && middle < bottom;
    });
  }

  /** @param {SheetColumn} column @param {View} view @param {number} row */
  #tile({ number, cells }, view, row) {
    const cell = cells.find((each) => each.view_id === view.id);
    const attributes = {
      role: "gridcell",
      id: `cv-tile-${number}-${row}`,
      "data-span": `${[number, row, number, row]}`,
    };
    const element = make("div", attributes);
    element.dataset.mark = cell?.mark ?? "";
    element.title = cell ? `${view.name}, frame ${cell.frame}: ${MARKS[cell.mark]}` : `${view.name}: no label`;
    if (cell) element.append(make("b", {}, BADGES[cell.mark]), make("small", {}, cell.others ? `+${cell.others}` : ""));
    this.tiles.push({ element, number, row, cell });
    return element;
  }
}

// The tiles of a doubtful stretch share one frame, and its reason runs along their foot.
/** @param {Tile} tile @param {SheetDoubt[]} doubts @param {{from: number, to: number}} band */
function markDoubt({ element, number, cell }, doubts, band) {
  if (cell?.mark !== "doubtful") return;
  const doubt = doubts.find(
    ({ view_id, first, last }) => view_id === cell.view_id && first <= number && number <= last,
  );
  if (!doubt) return;
  element.toggleAttribute("data-from-before", number > doubt.first);
  element.toggleAttribute("data-goes-on", number < doubt.last);
  element.title += `, as ${doubt.reason}`;
  setText(find(element, "b"), cell.rle ? "?" : MARKS.suggested_not_visible);
  if (number !== Math.max(doubt.first, band.from)) return;
  const style = `--tiles:${Math.min(doubt.last, band.to) - number + 1}`;
  element.append(make("em", { style }, doubt.reason));
}

// `span` is the column and the row of two corners: what a click on it selects.
/** @param {string} role @param {string} text @param {number[]} span */
const heading = (role, text, span) => make("span", { role, title: text, "data-span": `${span}` }, text);
