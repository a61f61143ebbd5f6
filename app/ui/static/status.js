// The status bar and messages: whether edits are saved, and what the server is working on.

import { messageOf, post, Refused, Replaced, sleep, Unreachable } from "./api.js";
import { clock, find, make, setText } from "./dom.js";

// The jobs whose end this page has reported, in whichever tab.
const told = new Set();

export class Status {
  /** @type {unknown} */
  #failure = null;
  #wake = () => {};
  /** @type {Map<number | string, HTMLElement>} */
  #jobs = new Map();
  #tickets = new Set();

  /** @param {HTMLElement} root @param {Tab} session @param {() => unknown} isTyping */
  constructor(root, session, isTyping = () => false) {
    this.root = root;
    this.session = session;
    this.isTyping = isTyping;
    session.on("change", () => this.#renderSaved());
    session.on("cancel", () => {
      for (const job of session.jobs) if (job.long && job.own) post("cancel", { job_id: job.id });
    });
    session.on("say", (message) => this.#toast(message));
    addEventListener("unhandledrejection", (event) => {
      if (!root.offsetParent || !(event.reason instanceof Refused || event.reason instanceof Unreachable)) return;
      event.preventDefault();
      session.fail(event.reason);
    });
  }

  // Follows the server for as long as the page is open. `changed` is told whether the server is a new one.
  // With a `take`, edits of the other takes are no news.
  /** @param {(restarted: boolean) => unknown} changed @param {() => number | undefined} take */
  async watch(changed, take = () => undefined) {
    let versions = { project: "", jobs: "" };
    let hiding = new AbortController();
    // A browser allows six connections to a host, so a tab that is out of sight holds none.
    const inSight = () => !document.hidden && this.root.offsetParent;
    const look = () => (inSight() ? this.#wake() : hiding.abort());
    document.addEventListener("visibilitychange", look);
    this.session.on("take", () => hiding.abort());
    new ResizeObserver(look).observe(this.root);
    for (;;) {
      while (!inSight()) {
        await new Promise((resolve) => {
          this.#wake = () => resolve(null);
        });
      }
      hiding = new AbortController();
      let news = null;
      try {
        // After a failure it asks as a new page would, so as to be answered at once.
        const known = this.#failure ? { ...versions, jobs: "" } : versions;
        news = await post("watch", { ...known, take_id: take() }, hiding.signal);
        this.#failure = null;
      } catch (error) {
        if (!hiding.signal.aborted) this.#failure = error;
      }
      const [before, after] = [versions.project, news?.versions.project ?? ""];
      const restarted = Boolean(before && after) && before.split(":")[0] !== after.split(":")[0];
      // The answer to an edit brings the same news, and should be painted first.
      if (this.session.outbox?.entries.length) await sleep(40);
      const refreshing = news && before !== after && changed(restarted);
      if (news && before !== after) dispatchEvent(new Event("crossview:changed"));
      if (restarted) told.clear();
      versions = news?.versions ?? versions;
      this.#renderJobs(news?.jobs ?? []);
      await refreshing;
      if (this.#failure) await sleep(1000);
      else if (this.session.hasLongJob) await sleep(100);
    }
  }

  #renderSaved() {
    const { entries, trouble } = this.session.outbox ?? { entries: [], trouble: "" };
    const kept = `${entries.length} edit${entries.length === 1 ? " is" : "s are"} kept here`;
    const saved = document.getElementById("lifetime") ? "Saved for this visit" : "Saved";
    let state = ["saved", this.#failure ? `${saved}. ${messageOf(this.#failure)}` : saved];
    if (this.isTyping()) state = ["saving", "Typing…"];
    if (entries.length || this.session.jobs.some((job) => job.running && job.own && job.saves))
      state = ["saving", "Saving…"];
    if (entries.length && trouble) state = ["unsaved", `Not saved. ${trouble} ${kept}.`];
    if (this.#failure instanceof Replaced) state = ["unsaved", this.#failure.message];
    const element = find(this.root, ".cv-saved");
    element.dataset.state = state[0];
    setText(element, state[1]);
  }

  /** @param {Job[]} jobs */
  #renderJobs(jobs) {
    this.session.jobs = jobs;
    for (const { ticket } of jobs) {
      if (ticket && !this.#tickets.has(ticket)) dispatchEvent(new CustomEvent("crossview:ticket", { detail: ticket }));
    }
    this.#tickets = new Set(jobs.map((job) => job.ticket));
    for (const job of jobs) {
      // What had ended before this page was opened was another's.
      if (job.running || job.ahead || told.has(job.id) || 1000 * (job.ended_ago ?? 0) > performance.now()) continue;
      told.add(job.id);
      this.session.say(job.error ?? job.result ?? "", Boolean(job.error));
    }
    const shown = new Map(
      jobs.filter((job) => job.running && !job.ahead).map((job) => [job.long ? job.id : job.label, job]),
    );
    for (const [key, element] of this.#jobs) {
      if (shown.has(key)) continue;
      element.remove();
      this.#jobs.delete(key);
    }
    for (const [key, job] of shown) {
      const element = this.#jobs.get(key) ?? find(this.root, ".cv-jobs").appendChild(jobElement(job));
      this.#jobs.set(key, element);
      const left = job.seconds_left ?? 0;
      setText(find(element, "span"), job.label + (left > 5 ? `, ${clock(left, 0)} left` : ""));
      const bar = find(element, "progress", HTMLProgressElement);
      // A bar with no value is animated, which costs a small machine more than it tells.
      bar.hidden = !job.total;
      bar.value = job.total ? job.done / job.total : 0;
    }
    this.root.toggleAttribute("data-busy", shown.size > 0);
    this.session.emit("change");
  }

  /** @param {TabEvents["say"]} message */
  #toast({ text, error }) {
    const toasts = find(this.root, ".cv-toasts");
    for (const old of [...toasts.children]) if (old.textContent === text || !old.className) old.remove();
    const toast = toasts.appendChild(
      make("p", { class: error ? "cv-failure" : "", ondblclick: () => toast.remove() }, text),
    );
    setTimeout(() => toast.remove(), (error ? 8000 : 2000) + 40 * text.length);
  }
}

/** @param {Job} job */
function jobElement(job) {
  const cancel = make(
    "button",
    { onclick: () => post("cancel", { job_id: job.id }), title: "Cancel (Shift+C)" },
    "Cancel",
  );
  return make("span", {}, make("span"), make("progress"), ...(job.long && job.own ? [cancel] : []));
}

// Calls `back` when the tab is shown again, since another may have changed the project. Leaving stops playback.
/** @param {HTMLElement} root @param {Tab} session @param {() => void} back */
export function onReturn(root, session, back) {
  let away = false;
  new ResizeObserver(() => {
    if (away && root.offsetParent) {
      root.focus({ preventScroll: true });
      back();
    }
    away = !root.offsetParent;
    if (away) session.playing = false;
  }).observe(root);
}
