// Edits on their way to the server: sent in order, and kept in the browser until it has saved them.

import { LoggedOut, messageOf, post, Refused, Replaced, sleep } from "./api.js";
import { keep, lasting } from "./storage.js";

const RETRY_MS = 1000;

// These may select any object, which was not on show for whatever the person did while they were on their way.
/** @param {Edit} edit */
export const isUndoing = ({ kind }) => kind === "undo" || kind === "redo";

/** @template {keyof Edits} R */
export class Outbox {
  /** @type {Entry<Edits[R]>[]} */
  entries = [];
  trouble = "";
  /** @type {Promise<void> | null} */
  #sending = null;
  #count = 0;
  #unreachable = false;
  #onlyInMemory = new WeakSet();

  // `subject` is the field in which an edit names what is selected.
  /**
   * @param {Tab} session
   * @param {R} route
   * @param {keyof Edits[R]} subject
   * @param {(entry: Entry<Edits[R]>, outcome: Routes[R][1]) => void} answered
   */
  constructor(session, route, subject, answered) {
    this.session = session;
    this.route = route;
    this.subject = subject;
    this.answered = answered;
    this.prefix = `crossview:${session.project}:${route}:`;
    addEventListener("beforeunload", (event) => {
      if (this.#unreachable || this.entries.some((entry) => this.#onlyInMemory.has(entry))) event.preventDefault();
    });
  }

  // Takes up what an earlier page left unsaved. The server knows an edit that it has had before.
  resume() {
    const keys = Object.keys(lasting).filter((key) => key.startsWith(this.prefix));
    const known = new Set(this.entries.map(({ edit }) => this.prefix + edit.token));
    const left = keys.filter((key) => !known.has(key)).map((key) => JSON.parse(lasting[key]));
    this.entries = [...left, ...this.entries].sort((a, b) => a.order - b.order);
    this.#start();
  }

  // Edits of one `selection` follow each other: each is for whatever the one before left selected.
  /** @param {Edits[R]} edit @param {string | null} selection */
  push(edit, selection) {
    const entry = { edit, selection, order: Date.now() + (this.#count++ % 1000) / 1000 };
    this.entries.push(entry);
    this.#start();
    this.#keep(entry);
  }

  async drained() {
    await this.#sending;
  }

  #start() {
    if (this.entries.length) this.#sending ??= this.#sendAll();
    this.session.emit("change");
  }

  /** @param {Entry<Edit>} entry */
  #keep(entry) {
    if (!keep(lasting, this.prefix + entry.edit.token, JSON.stringify(entry))) this.#onlyInMemory.add(entry);
  }

  /** @param {Entry<Edit>} entry */
  #drop(entry) {
    this.entries = this.entries.filter((other) => other !== entry);
    delete lasting[this.prefix + entry.edit.token];
  }

  async #sendAll() {
    while (this.entries.length) {
      const [entry] = this.entries;
      const outcome = await this.#deliver(entry);
      this.trouble = "";
      this.#unreachable = false;
      if (outcome && "selected" in outcome) this.#passOn(entry, outcome.selected);
      this.#drop(entry);
      if (outcome) this.answered(entry, outcome);
      this.session.emit("change");
    }
    this.#sending = null;
  }

  /** @param {Entry<Edit>} entry @param {number | null} selected */
  #passOn(entry, selected) {
    if (!entry.selection || (this.route === "edit" && isUndoing(entry.edit))) return;
    for (const later of this.entries.filter((other) => other !== entry && other.selection === entry.selection)) {
      later.edit = { ...later.edit, [this.subject]: selected };
      this.#keep(later);
    }
  }

  // Tries until the server has answered. Returns null if it refuses.
  /** @param {Entry<Edit>} entry */
  async #deliver(entry) {
    for (;;) {
      try {
        return await post(this.route, { project: this.session.project, edit: entry.edit });
      } catch (error) {
        if (error instanceof Refused) {
          this.#refused(entry, error);
          return null;
        }
        this.trouble = messageOf(error);
        // Only a reload gets past these two.
        this.#unreachable = !(error instanceof LoggedOut || error instanceof Replaced);
        this.session.emit("change");
        await sleep(RETRY_MS);
      }
    }
  }

  // A gesture may select another object. If it fails, the keys pressed after it must not reach the one before.
  /** @param {Entry<Edit>} entry @param {Error} error */
  #refused({ edit, selection }, error) {
    const orphans = this.entries.filter((later) => edit.points && later.selection === selection && !later.edit.points);
    for (const orphan of orphans) this.#drop(orphan);
    this.session.say(error.message + (orphans.length ? " What you pressed after that was not applied." : ""), true);
    this.session.emit("refused", { ...edit, error: error.message });
  }
}
