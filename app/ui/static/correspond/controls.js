// The toolbar and the hint line, which show the settings.

import { HINTS, LARGEST_BRUSH } from "./actions.js";
import { post } from "../api.js";
import { icon, setText } from "../dom.js";

export function showSettings(root, session, buttons) {
  const [size, opacity, rate, hint] = ["size", "opacity", "rate", "hint"].map((name) => root.querySelector(`.cv-${name}`));
  size.addEventListener("input", () => session.set({ size: Math.round(LARGEST_BRUSH ** (size.value / 100)) }));
  opacity.addEventListener("input", () => session.set({ opacity: Number(opacity.value), outline: false }));
  rate.addEventListener("change", () => session.set({ rate: rate.value }));
  const progress = root.querySelector(".cv-progress");
  const [assignee, status] = progress.children;
  status.addEventListener("change", () => session.mark(status.value));
  const removal = root.querySelector(".cv-removed");
  removal.querySelector("button").addEventListener("click", () => session.open(session.take.next ?? session.take.previous));
  let playing = false;
  session.on("change", () => {
    const { settings, contents, take, place } = session;
    for (const tool of Object.keys(HINTS)) buttons[tool].ariaPressed = tool === settings.tool;
    buttons.outline.ariaPressed = settings.outline;
    buttons.compare.ariaPressed = Boolean(session.opinions);
    const usable = { undo: contents.undo, redo: contents.redo, previousTake: take?.previous, nextTake: take?.next, export: take };
    for (const [name, can] of Object.entries(usable)) buttons[name].disabled = !can;
    if (size !== document.activeElement) size.value = (100 * Math.log(settings.size)) / Math.log(LARGEST_BRUSH);
    opacity.value = settings.opacity;
    if (rate.value !== settings.rate) rate.value = settings.rate;
    setText(size.nextElementSibling, String(settings.size));
    progress.hidden = !take || !document.getElementById("tab-team-button");
    setText(assignee, contents.assignee ?? "");
    if (status.value !== contents.status) status.value = contents.status;
    setText(buttons.findTake, take?.name ?? "No takes");
    setText(buttons.acceptRange, `Accept ${session.selected ? "this object" : "all"}${place.range ? " in range" : ""}`);
    const open = contents.masks.some((mask) => mask.object_id === place.selected && /suggested|doubtful/.test(mask.mark));
    const decide = "Enter accepts · A tries the next · V not visible · or click the right object";
    setText(hint, open && settings.tool === "click" ? decide : HINTS[settings.tool]);
    removal.hidden = !contents.removed;
    if (playing !== Boolean(session.playing)) buttons.play.replaceChildren(icon((playing = !playing) ? "pause" : "play"));
  });
}

// The choice of matcher, with the one that it comes to and why.
export class MatcherChoice {
  constructor(root, session) {
    Object.assign(this, { session, select: root.querySelector(".cv-matcher"), why: root.querySelector(".cv-why") });
    this.select.addEventListener("change", () => this.#use(this.select.value));
  }

  async show(use = null) {
    const { chosen, name, reason } = await post("matcher", { use });
    this.inUse = name;
    this.select.value = chosen;
    setText(this.select.options[0], chosen === "auto" ? `auto: ${name}` : "auto");
    this.why.title = this.why.textContent = `Matcher: ${name}. ${reason}`;
  }

  switch() {
    return this.#use(this.inUse === "zeroshot" ? "objectrelator" : "zeroshot");
  }

  async #use(name) {
    const { session } = this;
    try {
      await this.show(name);
    } catch (error) {
      session.say(error.message, true);
      return this.show();
    }
    const open = session.contents.masks.some((mask) => mask.object_id === session.place.selected && mask.how === "matched");
    if (open) session.edit({ kind: "rematch" });
    session.prepare(true);
  }
}
