// The contact sheet's keys, buttons and pointer, and the lines above and below it.

import { clamp, find, followDrag, setText, targetOf } from "../dom.js";
import { keyOf } from "../keys.js";
import { Sheet } from "./sheet.js";
import { SheetGrid } from "./sheet_grid.js";

/** @import { Session } from "./session.js" */

const ZOOMS = [0.45, 0.78, 1, 1.5, 2.2];
const REPEATING = /Arrow|Page/;
const BORROWED = "undo redo class classKey delete acceptAndGoOn queue nextWaiting previousWaiting".split(" ");

export class SheetDialog {
  /** @type {Record<string, () => unknown>} */
  #acts;

  /** @param {HTMLElement} root @param {Session} session */
  constructor(root, session) {
    this.session = session;
    this.dialog = find(root, "dialog.cv-sheet", HTMLDialogElement);
    this.every = find(this.dialog, "select", HTMLSelectElement);
    this.notice = find(this.dialog, "[role=status]");
    this.grid = new SheetGrid(find(this.dialog, "[role=grid]"));
    this.sheet = new Sheet(session, this.grid, () => this.#render());
    const { dialog, sheet, grid } = this;
    this.#acts = this.#keys();
    dialog.addEventListener("keydown", (event) => {
      const key = keyOf(event);
      const control = targetOf(event).closest("button, select");
      if (!this.#acts[key] || control?.matches("select") || (control && (key === "Enter" || key === "Space"))) return;
      event.preventDefault();
      if (!event.repeat || REPEATING.test(key)) this.#run(key);
    });
    for (const button of dialog.querySelectorAll("button")) {
      button.addEventListener("click", () => {
        grid.element.focus();
        this.#run(button.dataset.key ?? "");
      });
    }
    this.every.addEventListener("change", () => this.#show(sheet.object?.id, sheet.time));
    grid.element.addEventListener("pointerdown", (event) => this.#drag(event));
    grid.element.addEventListener("dblclick", (event) => targetOf(event).closest("[role=gridcell]") && this.#goThere());
    dialog.addEventListener("close", () => {
      if (dialog.open) return;
      sheet.close();
      setText(this.notice, "");
      session.prepare();
      session.emit("sheet");
    });
    addEventListener("resize", () => this.refresh());
    session.on("take", () => dialog.open && !sheet.object && !session.settings.queue && dialog.close());
    // The page's own messages lie under the dialog.
    session.on("say", ({ text, error }) => {
      if (!dialog.open) return;
      setText(this.notice, text);
      this.notice.classList.toggle("cv-error", error);
    });
    session.on("change", () => {
      if (dialog.open && session.outbox.trouble) setText(this.notice, `Not saved yet. ${session.outbox.trouble}`);
    });
  }

  // Has some of the page's own keys work here too.
  /** @param {ActionGroups} groups */
  borrow(groups) {
    const actions = Object.values(groups).flatMap(Object.entries);
    for (const [, [, keys, run]] of actions.filter(([name]) => BORROWED.includes(name))) {
      for (const key of keys) this.#acts[key] ??= () => run(key);
    }
    // The page's key would accept all of the take's objects, of which only one is on show here.
    const acceptAndGoOn = this.#acts["Ctrl+Enter"];
    this.#acts["Ctrl+Enter"] = () => (this.session.settings.queue ? acceptAndGoOn() : this.acceptPageAndClass());
  }

  /** @param {string} key */
  #run(key) {
    Promise.resolve(this.#acts[key]?.()).catch((error) => this.session.fail(error));
  }

  open() {
    const { selected, contents, place, isVideo } = this.session;
    const object = selected ?? contents.objects[0];
    if (!object || !isVideo) return this.session.say("A contact sheet needs a video with an object.");
    if (!selected) this.session.select(object.id);
    this.session.playing = false;
    this.session.rest();
    if (!this.dialog.open) this.dialog.showModal();
    return this.#show(object.id, place.time);
  }

  refresh() {
    if (this.dialog.open) this.sheet.reload();
  }

  get hasOnePage() {
    return this.sheet.numbers.length <= this.grid.count;
  }

  // Goes on to whatever is still to be decided, and says whether the object is finished.
  async acceptPageAndClass() {
    const { sheet, session, grid } = this;
    const { object } = sheet;
    if (!object || !sheet.index) return false;
    const classes = session.suggestedClasses;
    if (!sheet.numbers.length) session.edit({ kind: "accept", object_id: object.id, classes });
    else if (!this.#acceptPage(classes)) return false;
    await session.outbox.drained();
    await sheet.reload();
    const { suggested, doubtful } = sheet.index?.counts ?? {};
    const isLastPage = sheet.page.at(-1)?.number === sheet.numbers.at(-1);
    if (suggested) await sheet.move(isLastPage ? -Infinity : grid.count, 0);
    else if (doubtful) session.say(`${sheet.selectDoubt(1)} Enter accepts it, V marks it not visible, Space opens it.`);
    return suggested === 0 && doubtful === 0;
  }

  #selectPage() {
    const { page, views } = this.sheet;
    const [first, last] = [page[0], page.at(-1)];
    if (last) this.sheet.select([first.number, 0], [last.number, views.length - 1]);
  }

  #acceptPage(classes = {}) {
    this.#selectPage();
    return this.sheet.decide("accept_range", false, classes);
  }

  /** @param {number | undefined} objectId @param {number} time */
  #show(objectId, time) {
    setText(this.notice, "");
    this.grid.element.focus();
    if (objectId) this.sheet.open(objectId, Number(this.every.value) || null, time);
    this.#render();
  }

  /** @returns {Record<string, () => unknown>} */
  #keys() {
    const { sheet, session, grid } = this;
    /** @type {Record<string, () => [columns: number, rows: number]>} */
    const moves = {
      ArrowLeft: () => [-1, 0],
      ArrowRight: () => [1, 0],
      ArrowUp: () => [0, -1],
      ArrowDown: () => [0, 1],
      PageUp: () => [-grid.count, 0],
      PageDown: () => [grid.count, 0],
      Home: () => [-Infinity, 0],
      End: () => [Infinity, 0],
    };
    const moving = Object.entries(moves).flatMap(([key, by]) => [
      [key, () => sheet.move(...by())],
      [`Shift+${key}`, () => sheet.move(...by(), true)],
    ]);
    /** @param {number} step */
    const zoom = (step) => () => {
      sheet.zoom = ZOOMS[clamp(ZOOMS.indexOf(sheet.zoom) + step, 0, ZOOMS.length - 1)];
      sheet.reload();
    };
    /** @param {number} step */
    const turnTo = (step) => () => {
      const { objects } = session.contents;
      const place = objects.findIndex((object) => object.id === sheet.object?.id);
      const next = objects.at((place + step) % objects.length);
      if (next) session.select(next.id);
      this.#show(next?.id, -Infinity);
    };
    return {
      ...Object.fromEntries(moving),
      Enter: () => sheet.decide("accept_range", true),
      V: () => sheet.decide("not_visible_range"),
      Backspace: () => sheet.decide("clear_range"),
      Delete: () => sheet.decide("clear_range"),
      "Shift+Enter": () => this.#acceptPage() && sheet.move(grid.count, 0),
      "Ctrl+A": () => this.#selectPage(),
      Q: () => session.say(sheet.selectDoubt(1)),
      "Shift+Q": () => session.say(sheet.selectDoubt(-1)),
      Space: () => this.#goThere(),
      "+": zoom(1),
      "=": zoom(1),
      "-": zoom(-1),
      N: turnTo(1),
      "Shift+N": turnTo(-1),
      Y: () => this.dialog.close(),
    };
  }

  #goThere() {
    const { sheet, session } = this;
    const { time, object, views, cursor } = sheet;
    const cell = this.#current?.cell;
    if (!object || !this.#current) return;
    this.dialog.close();
    session.place.lead = views[cursor[1]].id;
    session.place.enlarged &&= session.place.lead;
    session.emit("jump");
    session.select(object.id);
    session.seek(cell?.time ?? time);
  }

  get #current() {
    const [number, row] = this.sheet.cursor;
    return this.grid.tiles.find((tile) => tile.number === number && tile.row === row);
  }

  /** @param {PointerEvent} down */
  #drag(down) {
    /** @param {PointerEvent} event */
    const spanAt = (event) =>
      document
        .elementFromPoint(event.x, event.y)
        ?.closest("[data-span]")
        ?.getAttribute("data-span")
        ?.split(",")
        .map(Number);
    const from = spanAt(down);
    if (down.button || !from) return;
    /** @type {[number, number]} */
    const anchor = down.shiftKey ? this.sheet.anchor : [from[0], from[1]];
    /** @param {PointerEvent} event */
    const move = (event) => {
      const to = spanAt(event);
      if (to) this.sheet.select([to[2], to[3]], anchor);
    };
    followDrag(move);
    move(down);
  }

  #render() {
    const { sheet, grid, dialog } = this;
    const { index, numbers, object } = sheet;
    setText(find(dialog, "h2"), object?.name ?? "");
    this.session.emit("sheet");
    const counts = Object.entries(index?.counts ?? {}).map(([kind, count]) => `${count.toLocaleString()} ${kind}`);
    const stretches = index?.doubts.length;
    if (stretches) counts[0] += ` in ${stretches.toLocaleString()} ${stretches > 1 ? "stretches" : "stretch"}`;
    setText(find(dialog, "header small"), counts.join(" · "));
    const [page, pages] = [numbers.indexOf(sheet.page[0]?.number) + 1, numbers.length].map((n) =>
      Math.ceil(n / grid.count),
    );
    setText(find(dialog, "output"), `${page} / ${pages}`);
    grid.element.dataset.empty = index ? "This object has no labels." : "Loading…";
    for (const { element, number, row } of grid.tiles) element.ariaSelected = String(sheet.isSelected(number, row));
    const current = this.#current?.element;
    if (!current || current.classList.contains("cv-cursor-tile")) return;
    grid.element.querySelector(".cv-cursor-tile")?.classList.remove("cv-cursor-tile");
    current.classList.add("cv-cursor-tile");
    grid.element.setAttribute("aria-activedescendant", current.id);
    current.scrollIntoView({ block: "nearest" });
  }
}
