// A form's long job: its progress, its Cancel button and its outcome. The server keeps these, so a reload loses nothing.

import { addressOfFile, messageOf, post, sleep } from "./api.js";
import { find, make, percent, setText } from "./dom.js";
import { openTake } from "./navigation.js";

const BETWEEN_LOOKS_MS = 250;

export class Task {
  #cancel = () => {};
  #busy = false;

  // While it runs, the buttons of class `cv-starts` within `area` do nothing.
  /** @param {HTMLElement} area @param {TaskForm} form @param {() => unknown} ended */
  constructor(area, form, ended = () => {}) {
    this.area = area;
    this.form = form;
    this.ended = ended;
    this.bar = make("progress", { "aria-label": "Progress" });
    this.words = make("p");
    const cancel = make("button", { type: "button", onclick: () => this.#cancel() }, "Cancel");
    this.running = make("div", { class: "cv-running", hidden: "" }, this.bar, cancel, this.words);
    this.outcome = make("div", { class: "cv-outcome", role: "status" });
    find(area, ".cv-task").append(this.running, this.outcome);
  }

  resume() {
    return this.#run(() => post("task", { form: this.form }), false);
  }

  /** @param {(signal: AbortSignal) => Promise<TaskState>} begin */
  start(begin) {
    return this.#run(begin, true);
  }

  /** @param {string} label @param {number | null} share */
  show(label, share, soFar = "") {
    this.running.hidden = false;
    if (share === null) this.bar.removeAttribute("value");
    else this.bar.value = share;
    setText(this.words, `${label}${share === null ? "…" : `: ${percent(share)}.`} ${soFar}`);
  }

  /** @param {(signal: AbortSignal) => Promise<TaskState | null>} begin @param {boolean} isNew */
  async #run(begin, isNew) {
    if (this.#busy) return;
    const starting = new AbortController();
    this.#cancel = () => starting.abort();
    this.#setBusy(true);
    this.outcome.replaceChildren();
    try {
      const state = await this.#follow(await begin(starting.signal), starting.signal);
      if (state) this.#tell(state, isNew);
    } catch (error) {
      this.#say([starting.signal.aborted ? "Cancelled." : messageOf(error)], !starting.signal.aborted);
    }
    this.running.hidden = true;
    await Promise.resolve(this.ended()).finally(() => this.#setBusy(false));
  }

  /** @param {TaskState | null} state @param {AbortSignal} signal */
  async #follow(state, signal) {
    while (state?.running) {
      const { job_id, label, share, so_far } = state;
      this.#cancel = () => post("cancel", { job_id });
      if (signal.aborted) this.#cancel();
      this.show(label, share, so_far);
      await sleep(BETWEEN_LOOKS_MS * (this.area.offsetParent ? 1 : 8));
      // The status bar says when the server is away.
      const before = state;
      state = await post("task", { form: this.form }).catch(() => before);
      if (!state) throw new Error("The server was restarted. What was finished is kept: start it again for the rest.");
    }
    return state;
  }

  /** @param {EndedTask} ended @param {boolean} isNew */
  #tell({ lines, is_fault, take_id, file }, isNew) {
    this.#say(lines, is_fault);
    if (take_id) {
      const open = { type: "button", onclick: () => openTake({ take_id }) };
      this.outcome.append(make("button", open, "Open the first new take"));
    }
    if (!file) return;
    const link = make("a", { href: addressOfFile("task/file", { form: this.form }), download: file }, file);
    this.outcome.append(link);
    if (isNew) link.click();
  }

  /** @param {string[]} lines @param {boolean} isFault */
  #say(lines, isFault) {
    this.outcome.role = isFault ? "alert" : "status";
    this.outcome.replaceChildren(...lines.map((line) => make("p", {}, line)));
    this.outcome.scrollIntoView({ block: "nearest" });
  }

  // Not `disabled`, which would take the focus away.
  /** @param {boolean} busy */
  #setBusy(busy) {
    this.#busy = busy;
    this.area.toggleAttribute("data-running", busy);
    for (const button of this.area.querySelectorAll(".cv-starts")) button.ariaDisabled = busy ? "true" : null;
  }
}
