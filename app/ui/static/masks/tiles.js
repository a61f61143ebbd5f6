// Draws the tiles, and selects them. Only those near the screen have a picture.

import { fetchPictures } from "../api.js";
import { closeUp } from "../close_up.js";
import { clamp, clock, find, followDrag, make, percent, setText, targetOf } from "../dom.js";

/** @import { Cell, Session } from "./session.js" */
/** @typedef {{cell: Cell, element: HTMLElement, shown: string, drawn: string, blurred: boolean}} Tile */

// Few, since a request waits for its slowest picture.
const CROPS_AT_ONCE = 6;
const BADGES = {
  accepted: "Accepted",
  not_visible: "Not visible",
  suggested: "",
  suggested_not_visible: "Not visible?",
  doubtful: "Doubtful",
};

export class Tiles {
  /** @type {Tile[]} */
  #tiles = [];
  /** @type {Set<Tile>} */
  #near = new Set();
  #anchor = 0;
  cursor = -1;
  #fetching = false;

  /** @param {HTMLElement} root @param {Session} session @param {() => unknown} open */
  constructor(root, session, open) {
    this.session = session;
    this.scroller = find(root, ".cv-grid");
    this.element = find(this.scroller, "div");
    this.watcher = new IntersectionObserver((entries) => this.#come(entries), {
      root: this.scroller,
      rootMargin: "100% 0px",
    });
    this.scroller.addEventListener("scroll", () => this.#paint());
    this.element.addEventListener("pointerdown", (event) => this.#press(event));
    this.element.addEventListener("dblclick", (event) => this.#indexAt(event) >= 0 && open());
    session.on("filter", () => this.#clear());
    session.on("tiles", () => this.#render());
  }

  get near() {
    return [...this.#near].map((tile) => tile.cell);
  }

  get columns() {
    return getComputedStyle(this.element).gridTemplateColumns.split(" ").length;
  }

  /** @param {number} step @param {boolean} extend */
  move(step, extend) {
    this.cursor = clamp(this.cursor < 0 ? 0 : this.cursor + step, 0, this.#tiles.length - 1);
    if (!extend) this.#anchor = this.cursor;
    this.choose((_, index) => this.#isInRange(index));
    this.#tiles[this.cursor]?.element.scrollIntoView({ block: "nearest" });
  }

  /** @param {(cell: Cell, index: number) => boolean} isChosen */
  choose(isChosen) {
    for (const [index, { cell }] of this.#tiles.entries()) cell.selected = !cell.gone && isChosen(cell, index);
    this.#render();
    this.session.emit("change");
  }

  /** @param {number} index */
  #isInRange(index) {
    return index >= Math.min(this.#anchor, this.cursor) && index <= Math.max(this.#anchor, this.cursor);
  }

  /** @param {Event} event */
  #indexAt(event) {
    return Number(targetOf(event).closest?.("[data-index]")?.getAttribute("data-index") ?? -1);
  }

  // A press turns its tile's selection over, and a drag does the same to all from there.
  /** @param {PointerEvent} down */
  #press(down) {
    const first = this.#indexAt(down);
    if (first < 0 || down.button) return;
    const before = this.#tiles.map(({ cell }) => cell.selected);
    const selects = down.shiftKey || !before[first];
    if (!down.shiftKey) this.#anchor = first;
    /** @param {Event} event */
    const reach = (event) => {
      if (this.#indexAt(event) < 0 || (event !== down && this.#indexAt(event) === this.cursor)) return;
      this.cursor = this.#indexAt(event);
      this.choose((_, index) => (this.#isInRange(index) ? selects : before[index]));
    };
    // A finger may have come to scroll.
    if (down.pointerType === "touch")
      return followDrag(
        () => {},
        (released) => released && reach(down),
      );
    reach(down);
    followDrag(reach);
  }

  #clear() {
    this.watcher.disconnect();
    [this.#tiles, this.#near, this.cursor, this.#anchor] = [[], new Set(), -1, 0];
    this.element.replaceChildren();
  }

  #render() {
    const { cells, settings } = this.session;
    this.element.style.setProperty("--tile", `${settings.side}px`);
    for (const cell of cells.slice(this.#tiles.length)) {
      const parts = [make("div", {}, make("b")), make("p"), make("small")];
      const element = make("div", { role: "option", "data-index": this.#tiles.length }, ...parts);
      this.#tiles.push({ cell, element, shown: "", drawn: "", blurred: false });
      this.watcher.observe(this.element.appendChild(element));
    }
    for (const tile of this.#tiles) describe(tile);
    this.#paint();
  }

  /** @param {IntersectionObserverEntry[]} entries */
  #come(entries) {
    for (const { target, isIntersecting } of entries) {
      const tile = this.#tiles[Number(target.getAttribute("data-index"))];
      if (tile?.element !== target) continue;
      if (isIntersecting) this.#near.add(tile);
      else if (this.#near.delete(tile)) {
        tile.drawn = "";
        target.querySelector("canvas")?.remove();
      }
    }
    this.#paint();
  }

  /** @param {Tile} tile */
  #pictureOf({ cell: { tile } }) {
    return [tile.revision, tile.mark, tile.colour, this.session.settings.side].join();
  }

  // Those on the screen come first, and all roughly before any is sharpened.
  #due() {
    const { top, bottom } = this.scroller.getBoundingClientRect();
    const near = [...this.#near].map((tile) => {
      const box = tile.element.getBoundingClientRect();
      const middle = box.top + box.height / 2;
      return {
        tile,
        top: box.top,
        inSight: middle > top && middle < bottom,
        lacking: tile.drawn !== this.#pictureOf(tile),
      };
    });
    for (const { tile, inSight, lacking } of near)
      tile.cell.seen ||= inSight && !lacking && "picture" in tile.element.dataset;
    near.sort((a, b) => a.top - b.top);
    const rounds = [
      near.filter((each) => each.inSight && each.lacking),
      near.filter((each) => each.inSight && each.tile.blurred),
      near.filter((each) => each.lacking),
    ];
    const round = rounds.findIndex((each) => each.length);
    return { tiles: (rounds[round] ?? []).slice(0, CROPS_AT_ONCE).map((each) => each.tile), rough: round !== 1 };
  }

  async #paint() {
    const { session } = this;
    if (this.#near.has(this.#tiles[this.#tiles.length - 1])) session.fetchMore();
    if (this.#fetching) return;
    this.#fetching = true;
    try {
      for (let due = this.#due(); due.tiles.length; due = this.#due()) await this.#fetch(due.tiles, due.rough);
    } catch (error) {
      session.fail(error);
    }
    this.#fetching = false;
  }

  /** @param {Tile[]} tiles @param {boolean} rough */
  async #fetch(tiles, rough) {
    const { side } = this.session.settings;
    const asked = tiles.map((each) => ({ mask: each.cell.tile, picture: this.#pictureOf(each) }));
    const crops = asked.map(({ mask: { view_id, frame, window } }) => ({ view_id, frame, window }));
    const request = { crops, side: Math.min(Math.round(side * devicePixelRatio), 1024), rough };
    const { pictures, blurred, errors } = await fetchPictures("sheet/crops", request);
    for (const [index, tile] of tiles.entries()) {
      const [bitmap, { mask, picture }] = [pictures.get(index), asked[index]];
      Object.assign(tile, { drawn: picture, blurred: blurred.includes(index) });
      tile.element.querySelector("canvas, i")?.remove();
      const drawn = bitmap
        ? closeUp(mask, bitmap, mask.view, mask.colour, side)
        : make("i", { title: errors[index] }, "No picture");
      find(tile.element, "div").prepend(drawn);
      tile.element.toggleAttribute("data-picture", Boolean(bitmap));
      bitmap?.close();
    }
  }
}

/** @param {Tile} shown */
function describe(shown) {
  const { element, cell } = shown;
  const { name, object_class: own, take, view, time, mark, author, score, reason, revision } = cell.tile;
  const state = [revision, mark, name, own?.name, own?.suggested, cell.gone, cell.selected].join();
  if (state === shown.shown) return;
  shown.shown = state;
  element.ariaSelected = String(cell.selected);
  element.dataset.mark = cell.gone ? "gone" : mark;
  const chance = mark === "suggested" ? percent(score).replace("–", "To check") : "";
  setText(find(element, "b"), cell.gone ? "Rejected" : BADGES[mark] || chance);
  setText(find(element, "p"), own ? own.name + (own.suggested ? "?" : "") : name);
  setText(find(element, "small"), `${view.name} · ${take}`);
  element.title = [name, `${take}, ${view.name}, ${clock(time)}`, `By ${author}`, reason && `Doubtful, as ${reason}`]
    .filter(Boolean)
    .join("\n");
}
