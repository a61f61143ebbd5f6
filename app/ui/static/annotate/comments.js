// The take's comments: writing them, going through them, and the verdict that they lead to.

import { post, randomName } from "../api.js";
import { clamp, clock, counted, find, iconButton, make, setText, setValue } from "../dom.js";
import { LatestRequest } from "../requests.js";
import { revealIn } from "./objects.js";

/** @import { Session } from "./session.js" */
/** @import { Stage } from "./stage.js" */
/** @import { Timeline } from "./timeline.js" */

// A pin is shown this many seconds around its time, as the views' frames are not quite at one time.
const NEAR = 0.05;

export class Comments {
  /** @type {Thread[]} */
  #threads = [];
  /** @type {number | undefined} */
  #current;
  // The take and the version of its comments that were last asked for, and the take of those on show.
  #asked = "";
  #takeId = 0;
  #shown = "";
  #sending = false;
  /** @type {LatestRequest<number>} */
  #fetches = new LatestRequest((takeId) => this.#load(takeId));

  /** @param {HTMLElement} root @param {Session} session @param {Stage} stage @param {Timeline} timeline @param {Project} project */
  constructor(root, session, stage, timeline, project) {
    this.root = root;
    this.session = session;
    this.stage = stage;
    this.timeline = timeline;
    this.project = project;
    this.list = find(root, ".cv-threads");
    this.field = find(root, ".cv-comments textarea", HTMLTextAreaElement);
    this.field.addEventListener("input", () => this.#draft({ text: this.field.value }));
    this.field.addEventListener("blur", () => this.field.value || session.set({ draft: null }));
    this.field.addEventListener("keydown", (event) => this.#press(event));
    session.on("pin", (place) => this.write({ ...this.#here(), ...place }));
    session.on("change", () => this.#render());
    session.on("window", () => this.#markScrubber());
    session.pinsIn = (viewId) => this.#pinsIn(viewId);
  }

  get #own() {
    return this.#takeId === this.session.take?.id ? this.#threads : [];
  }

  get #open() {
    return this.#own.filter((thread) => !thread.resolved_by);
  }

  /** @param {Partial<CommentDraft>} about */
  write(about = {}) {
    this.session.set({ comments: true });
    this.#draft(about);
    this.field.focus();
  }

  // Opens the panel at the first comment that waits.
  async begin() {
    this.session.set({ comments: true });
    await this.#fetches.ask(this.session.take?.id ?? 0);
    this.#current = undefined;
    if (this.#open.length) await this.turn(1);
  }

  /** @param {1 | -1} step */
  async turn(step) {
    const threads = step > 0 ? this.#own : this.#own.toReversed();
    const at = threads.findIndex(({ id }) => id === this.#current);
    const next = [...threads.slice(at + 1), ...threads].find((thread) => !thread.resolved_by);
    if (next) return this.#show(next);
    const isBack = this.session.contents.status === "sent back";
    this.session.say(`No comment is open in this take.${isBack ? " Shift+D hands it in again." : ""}`);
  }

  async resolve() {
    const thread = this.#open.find(({ id }) => id === this.#current);
    // A first press only shows the comment, so that none is resolved unread.
    if (thread && this.session.settings.comments) await this.#setResolved(thread, true);
    await this.turn(1);
  }

  reply() {
    if (this.#own.some(({ id }) => id === this.#current)) this.write({ ...this.#here(), reply_to: this.#current });
    else this.session.say("Go to a comment first, with the semicolon.");
  }

  // What is being typed goes first: it is the reason.
  /** @param {string} status @param {string} said */
  async conclude(status, said) {
    await this.#send();
    if (status === "sent back" && !this.#open.length) this.write();
    await this.session.mark(status);
    this.session.say(said);
  }

  // The object, and the moment or the range, that are on show.
  /** @returns {Omit<CommentDraft, "text" | "token">} */
  #here() {
    const { take, place, isVideo, selected } = this.session;
    const span = isVideo ? (place.range ?? [place.time, place.time]) : null;
    return {
      take_id: take?.id ?? 0,
      object_id: selected?.id ?? null,
      view_id: null,
      point: null,
      span,
      reply_to: null,
    };
  }

  /** @param {Partial<CommentDraft>} changes */
  #draft(changes) {
    const begun = this.session.settings.draft ?? { ...this.#here(), text: "" };
    // Other words, or another place, are another comment, even if the first did arrive.
    this.session.set({ draft: { ...begun, ...changes, token: randomName() } });
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    if (event.isComposing || event.shiftKey || (event.key !== "Enter" && event.key !== "Escape")) return;
    event.preventDefault();
    this.root.focus({ preventScroll: true });
    if (event.key === "Enter") this.#send().catch((error) => this.session.fail(error));
  }

  async #send() {
    const { session } = this;
    const { draft } = session.settings;
    if (!draft?.text.trim() || this.#sending) return;
    this.#sending = this.field.readOnly = true;
    try {
      const id = await post("comments/add", draft);
      this.#current = draft.reply_to ?? id;
      session.set({ draft: null });
    } finally {
      this.#sending = this.field.readOnly = false;
    }
    await this.#fetches.ask(session.take?.id ?? 0);
  }

  /** @param {Thread} thread @param {boolean} resolved */
  async #setResolved({ id, take_id }, resolved) {
    await this.session.outbox.drained();
    await post("comments/resolve", { id, resolved });
    await this.#fetches.ask(take_id);
  }

  /** @param {number} take_id */
  async #load(take_id) {
    const threads = await post("comments/list", { take_id }).catch(() => null);
    if (!threads) return;
    const isAnother = take_id !== this.#takeId;
    [this.#threads, this.#takeId] = [threads, take_id];
    if (isAnother && this.#open.length) this.session.settings.comments = true;
    this.session.emit("change");
  }

  /** @param {Thread} thread */
  async #show({ id, object_id, view_id, point, start, end }) {
    const { session } = this;
    const { place } = session;
    this.#current = id;
    session.playing = false;
    session.settings.comments = true;
    place.range = start !== null && end !== null && end > start ? [start, end] : null;
    place.hidden = place.hidden.filter((other) => other !== object_id);
    const pane = this.stage.panes.find((each) => each.view.id === view_id);
    if (pane) {
      place.lead = view_id;
      place.enlarged &&= view_id;
      this.stage.aimAt(view_id);
      if (point) pane.viewport.fit();
      pane.moved();
    }
    session.select(object_id);
    if (start !== null) await session.seek(start);
  }

  /** @param {number} viewId */
  #pinsIn(viewId) {
    const { place, settings, take } = this.session;
    const pinned = this.#own.flatMap(({ id, view_id, point, start, end, resolved_by }, index) => {
      const isNow = start === null || (place.time > start - NEAR && place.time < (end ?? start) + NEAR);
      const isCurrent = id === this.#current;
      return view_id === viewId && point && isNow && !resolved_by ? { point, text: String(index + 1), isCurrent } : [];
    });
    const { draft } = settings;
    const isBegun = draft?.point && draft.view_id === viewId && draft.take_id === take?.id;
    return isBegun && draft.point ? [...pinned, { point: draft.point, text: "+", isCurrent: true }] : pinned;
  }

  #render() {
    const { take, contents, settings } = this.session;
    const wanted = `${take?.id}:${contents.comments_version}`;
    if (take && wanted !== this.#asked) this.#fetches.ask(take.id);
    this.#asked = wanted;
    const fold = find(this.root, ".cv-fold");
    fold.ariaExpanded = String(settings.comments);
    find(this.root, ".cv-comments").hidden = !settings.comments || !take;
    setText(find(fold, "small"), this.#open.length ? `${this.#open.length} open` : "");
    setValue(this.field, settings.draft?.text ?? "");
    if (settings.comments) setText(find(this.root, ".cv-pinned"), this.#aboutDraft());
    const reviews = this.project.role !== "annotator" && contents.status === "done";
    const offered = { sendBack: reviews, approve: reviews, done: !["done", "reviewed"].includes(contents.status) };
    for (const [action, isOffered] of Object.entries(offered))
      find(this.root, `.cv-verdict [data-action=${action}]`).hidden = !isOffered || Boolean(this.project.lifetime);
    const shown = JSON.stringify([this.#own, this.#current]);
    if (shown === this.#shown) return;
    this.#shown = shown;
    this.list.replaceChildren(...this.#own.map((thread, index) => this.#thread(thread, index + 1)));
    const current = this.list.querySelector("[aria-current=true]");
    if (current) revealIn(this.list, current);
    this.#markScrubber();
  }

  #aboutDraft() {
    const { take, contents, settings } = this.session;
    const { take_id, object_id, view_id, span, reply_to } = settings.draft ?? this.#here();
    if (take_id !== take?.id) return "For the take in which you began it";
    if (reply_to) return `Reply to ${this.#own.findIndex(({ id }) => id === reply_to) + 1}`;
    const object = contents.objects.find(({ id }) => id === object_id)?.name;
    const view = take.views.find(({ id }) => id === view_id)?.name;
    return `On ${placeInWords(object, view, span?.[0], span?.[1])}`;
  }

  #markScrubber() {
    const marks = this.#open.flatMap(({ start, end }) => {
      if (start === null || end === null) return [];
      const [left, right] = [start, end].map((time) => 100 * clamp(this.timeline.share(time), -1, 2));
      return make("i", { style: `left:${left}%;width:${right - left}%` });
    });
    find(this.root, ".cv-remarks").replaceChildren(...marks);
  }

  /** @param {Thread} thread @param {number} number */
  #thread(thread, number) {
    const { id, object, view, start, end, resolved_by, replies } = thread;
    const where = make(
      "button",
      { onclick: () => this.#show(thread) },
      `${number}. ${placeInWords(object, view, start, end)}`,
    );
    const reply = () => this.write({ ...this.#here(), reply_to: id });
    const toggle = () => this.#setResolved(thread, !resolved_by);
    const buttons = [
      iconButton("comment", "Reply (Shift+W)", reply),
      resolved_by ? iconButton("undo", "Reopen", toggle) : iconButton("accept", "Resolve (Shift+K)", toggle),
    ];
    const said = [thread, ...replies].map((each) => this.#words(each, each === thread ? replies.length : 0));
    const ending = resolved_by ? [make("small", {}, `Resolved by ${resolved_by}`)] : [];
    const attributes = { "aria-current": id === this.#current, "data-resolved": Boolean(resolved_by) };
    return make("article", attributes, make("div", {}, where, ...buttons), ...said, ...ending);
  }

  /** @param {Remark} remark @param {number} replies */
  #words({ id, take_id, author, text, created }, replies) {
    const remove = async () => {
      if (!confirm(`Delete this comment${replies ? `, and the ${counted(replies, "answer")} to it` : ""}?`)) return;
      await post("comments/delete", { id });
      await this.#fetches.ask(take_id);
    };
    const isOwn = author === this.project.author || this.project.role === "admin";
    const who = make("b", { title: new Date(1000 * created).toLocaleString() }, author);
    return make("p", {}, ...(isOwn ? [iconButton("bin", "Delete the comment", remove)] : []), who, " ", text);
  }
}

/** @param {string | null} [object] @param {string | null} [view] @param {number | null} [start] @param {number | null} [end] */
function placeInWords(object, view, start, end) {
  const times = [...new Set([start, end])].flatMap((time) => (typeof time === "number" ? clock(time, 1) : []));
  return [object, view, times.join("–")].filter(Boolean).join(" · ") || "the whole take";
}
