// A tab's settings and place, which a reload comes back to. It announces "change", and messages as "say".

import { messageOf } from "./api.js";
import { keep, lasting, thisTab } from "./storage.js";

const REMEMBER_AFTER_MS = 500;

/** @template {object} Settings @template {object} Place */
export class TabState extends EventTarget {
  playing = false;
  /** @type {Job[]} */
  jobs = [];

  /** @param {string} project @param {string} tab @param {Settings} settings @param {Place} place */
  constructor(project, tab, settings, place) {
    super();
    const key = `crossview:${project}:${tab}`;
    /** @type {{settings?: Settings, place?: Place}} */
    const stored = JSON.parse(thisTab[key] ?? lasting[key] ?? "{}");
    this.project = project;
    /** @type {Settings} */
    this.settings = { ...settings, ...stored.settings };
    /** @type {Place} */
    this.place = { ...structuredClone(place), ...stored.place };
    let waiting = 0;
    const remember = () => {
      waiting = 0;
      const state = JSON.stringify({ settings: this.settings, place: this.place });
      for (const storage of [thisTab, lasting]) keep(storage, key, state);
    };
    this.on("change", () => {
      if (!waiting) waiting = setTimeout(remember, REMEMBER_AFTER_MS);
    });
    addEventListener("pagehide", remember);
  }

  get hasLongJob() {
    return this.jobs.some((job) => job.running && job.long);
  }

  /** @template {keyof TabEvents} Name @param {Name} name @param {TabEvents[Name]} [detail] */
  emit(name, detail) {
    this.dispatchEvent(new CustomEvent(name, { detail }));
  }

  /** @template {keyof TabEvents} Name @param {Name} name @param {(detail: TabEvents[Name]) => void} listener @param {{signal?: AbortSignal}} until */
  on(name, listener, { signal } = {}) {
    this.addEventListener(name, (event) => listener(/** @type {CustomEvent} */ (event).detail), { signal });
  }

  /** @param {string} text */
  say(text, error = false) {
    if (text) this.emit("say", { text, error });
  }

  /** @param {unknown} error */
  fail(error) {
    this.say(messageOf(error), true);
  }

  /** @param {Partial<Settings>} settings */
  set(settings) {
    Object.assign(this.settings, settings);
    this.emit("change");
  }
}
