// Goes through the objects that have suggestions, one at a time and from take to take.

import { cameByLink, showTab } from "../address.js";
import { post, sleep } from "../api.js";
import { counted, find, setPressed, setText } from "../dom.js";
import { LatestRequest } from "../requests.js";

/** @import { Session } from "./session.js" */
/** @import { SheetDialog } from "./sheet_dialog.js" */
/** @import { Stage } from "./stage.js" */

// The count is asked for no more often than this while masks are being written.
const BETWEEN_COUNTS_MS = 1500;

export class WorkQueue {
  /** @type {Queue} */
  #waiting = { objects: 0, takes: 0, newest_prelabelled: null, item: null };
  // The objects that have been on show, with the present one last.
  /** @type {QueueItem[]} */
  #trail = [];
  #turning = false;
  /** @type {LatestRequest<true>} */
  #counts = new LatestRequest(() => this.#count());

  /** @param {HTMLElement} root @param {Session} session @param {Stage} stage @param {SheetDialog} sheet */
  constructor(root, session, stage, sheet) {
    this.root = root;
    this.session = session;
    this.stage = stage;
    this.sheet = sheet;
    this.bar = find(root, ".cv-queue");
    session.on("change", () => this.#render());
    session.on("sheet", () => this.#render());
    addEventListener("crossview:take", () => session.set({ queue: false }));
    addEventListener("crossview:queue", () => {
      showTab("annotate");
      this.start().catch((error) => session.fail(error));
    });
  }

  get isOn() {
    return this.session.settings.queue;
  }

  // A page that loads opens on pre-labelled objects that it has not offered before. A reviewer has other work.
  async resume() {
    const { session } = this;
    this.#waiting = await post("queue", { with_item: false });
    const isNew = (this.#waiting.newest_prelabelled ?? 0) > session.settings.offered;
    const isFree = this.root.offsetParent && !cameByLink && !document.querySelector(":popover-open");
    if (isNew && isFree && document.body.dataset.role !== "reviewer" && !session.outbox.entries.length)
      return this.start();
    session.set({ queue: this.isOn && this.#waiting.objects > 0 });
  }

  refresh() {
    this.#counts.ask(true);
  }

  async #count() {
    this.#waiting = await post("queue", { with_item: false }).catch(() => this.#waiting);
    this.#render();
    await sleep(BETWEEN_COUNTS_MS);
  }

  start() {
    this.#trail = [];
    return this.#turn(() => this.#showAfter(null));
  }

  toggle() {
    if (!this.isOn) return this.start();
    this.sheet.dialog.close();
    this.session.set({ queue: false });
  }

  next() {
    return this.#turn(() => this.#showAfter(this.session.selected?.id ?? this.#trail.at(-1)?.object_id ?? null));
  }

  back() {
    return this.#turn(async () => {
      if (this.#trail.length < 2) return this.session.say("This is the first object that you were shown.");
      this.#trail.pop();
      await this.#show(this.#trail[this.#trail.length - 1]);
    });
  }

  // A video's masks are accepted on the contact sheet, where they have been seen.
  accept() {
    const { session } = this;
    const object = session.selected;
    if (!object) return session.say("Select an object first.");
    if (session.isVideo && !this.sheet.dialog.open) return this.sheet.open();
    return this.#turn(async () => {
      if (session.isVideo) {
        if (!(await this.sheet.acceptPageAndClass())) return;
      } else {
        await session.ask({ kind: "accept", object_id: object.id, classes: session.suggestedClasses });
      }
      await this.#showAfter(object.id);
    });
  }

  reject() {
    const { session } = this;
    const object = session.selected;
    if (!object) return session.say("Select an object first.");
    return this.#turn(async () => {
      await session.ask({ kind: "delete", object_id: object.id });
      await this.#showAfter(object.id);
    });
  }

  // Undo is of one take. If the queue has moved on since the last edit, it goes back to that first.
  async undo() {
    const { session } = this;
    if (!this.isOn) return session.edit({ kind: "undo" });
    await this.#turn(async () => {
      const edited = session.edited;
      if (edited && edited !== session.take?.id) await session.open(edited);
      await session.ask({ kind: "undo" });
      const undone = this.#trail.findLastIndex(({ object_id }) => object_id === session.place.selected);
      if (undone < 0 || undone === this.#trail.length - 1) return;
      this.#trail.length = undone + 1;
      await this.#show(this.#trail[undone]);
    });
  }

  // A key that is pressed while the next object is on its way was not meant for it.
  /** @param {() => Promise<unknown>} work */
  async #turn(work) {
    if (this.#turning) return;
    this.#turning = true;
    this.bar.ariaBusy = "true";
    try {
      await work();
    } finally {
      this.#turning = false;
      this.bar.ariaBusy = null;
    }
  }

  /** @param {number | null} after */
  async #showAfter(after) {
    const { session } = this;
    await session.outbox.drained();
    this.#waiting = await post("queue", { with_item: true, after });
    const { item, newest_prelabelled } = this.#waiting;
    session.set({ queue: Boolean(item), offered: Math.max(newest_prelabelled ?? 0, session.settings.offered) });
    if (!item) {
      this.sheet.dialog.close();
      return session.say("No object has suggestions that wait for you.");
    }
    this.#trail.push(item);
    await this.#show(item);
  }

  /** @param {QueueItem} item */
  async #show({ take_id, object_id, view_id, time }) {
    const { session, sheet } = this;
    const where = { selected: object_id, hidden: [], range: null, lead: view_id, ...(time === null ? {} : { time }) };
    await session.open(take_id, where);
    if (!session.selected) {
      sheet.dialog.close();
      return session.say("That object was deleted. Undo brings it back.");
    }
    if (session.isVideo) return sheet.open();
    sheet.dialog.close();
    for (const pane of this.stage.panes) pane.frameObject();
  }

  #render() {
    const { objects, takes } = this.#waiting;
    const { bar, root, sheet, session } = this;
    const button = find(root, ".cv-toolbar [data-action=queue]");
    setText(button, objects ? `Queue ${objects.toLocaleString()}` : "Queue");
    setPressed(button, this.isOn);
    bar.hidden = !this.isOn;
    const above = sheet.dialog.open && this.isOn ? sheet.dialog.firstElementChild : find(root, ".cv-work");
    if (above !== bar && bar.nextElementSibling !== above) above?.before(bar);
    setText(
      find(bar, "span"),
      `${counted(objects, "object")} in ${counted(takes, "take")} to go · ${session.take?.name}`,
    );
    const accepts = session.isVideo && !sheet.dialog.open ? "Check and accept" : "Accept";
    setText(find(bar, ".cv-primary span"), sheet.dialog.open && !sheet.hasOnePage ? "Accept page" : accepts);
  }
}
