// Edits on their way to the server: sent in order, and kept in the browser until it has saved them.

import { LoggedOut, post, Refused, Replaced, sleep } from "./api.js";
import { lasting } from "./storage.js";

export class Outbox {
  entries = [];
  trouble = null;
  #sending = null;
  #count = 0;
  #atRisk = false;

  // `subject` is the field in which an edit names what is selected.
  constructor(session, route, subject, answered) {
    Object.assign(this, { session, route, subject, answered, prefix: `crossview:${session.project}:${route}:` });
    addEventListener("beforeunload", (event) => this.#atRisk && event.preventDefault());
  }

  // Takes up what an earlier page left unsaved. The server knows an edit that it has had before.
  resume() {
    const keys = Object.keys(lasting).filter((key) => key.startsWith(this.prefix));
    this.entries = keys.map((key) => JSON.parse(lasting[key])).sort((a, b) => a.order - b.order);
    this.#start();
  }

  // Edits of one `selection` follow each other: each is for whatever the one before left selected.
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
    if (this.entries.length) this.#sending ??= this.#send();
    this.session.emit("change");
  }

  #keep(entry) {
    try {
      lasting[this.prefix + entry.edit.token] = JSON.stringify(entry);
    } catch {
      // The storage is full. The edit is still in memory, and the page warns before it closes.
    }
  }

  // A gesture may select another object. If it fails, the keys pressed after it must not reach the one before.
  #refused(entry, error) {
    const isOrphan = (later) => entry.edit.points && later.selection === entry.selection && !later.edit.points;
    const orphans = this.entries.filter(isOrphan);
    for (const { edit } of orphans) delete lasting[this.prefix + edit.token];
    this.entries = this.entries.filter((later) => !orphans.includes(later));
    this.session.say(error.message + (orphans.length ? " What you pressed after that was not applied." : ""), true);
    this.session.emit("refused", entry);
  }

  async #send() {
    while (this.entries.length) {
      const entry = this.entries[0];
      let outcome;
      try {
        outcome = await post(this.route, { project: this.session.project, edit: entry.edit });
      } catch (error) {
        if (!(error instanceof Refused)) {
          this.trouble = error.message;
          // Only a reload gets past these two.
          this.#atRisk = !(error instanceof LoggedOut || error instanceof Replaced);
          this.session.emit("change");
          await sleep(1000);
          continue;
        }
        this.#refused(entry, error);
      }
      this.entries.shift();
      this.trouble = null;
      this.#atRisk = false;
      for (const later of outcome && entry.selection ? this.entries : []) {
        if (later.selection !== entry.selection) continue;
        later.edit[this.subject] = outcome.selected;
        this.#keep(later);
      }
      delete lasting[this.prefix + entry.edit.token];
      if (outcome) this.answered(entry, outcome);
      this.session.emit("change");
    }
    this.#sending = null;
  }
}
