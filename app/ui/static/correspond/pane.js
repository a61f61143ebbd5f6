// One view: its picture, the masks over it, and what is known there of the selected object.

import { fitCanvas, iconButton, make, setText } from "../dom.js";
import { Gestures } from "./gestures.js";
import * as overlay from "../overlay.js";
import { boxInPicture, shapeOf } from "../shapes.js";
import { drawTags } from "../tags.js";
import { Viewport } from "./viewport.js";

const SIDES = [480, 720, 960, 1280, 1920, 2560, 4096, 8192];
const MOST_TAGS = 8;
const MOST_BOLD_OUTLINES = 40;
const MARKS = {
  accepted: "Accepted",
  not_visible: "Not visible",
  suggested: "Suggested",
  suggested_not_visible: "Not visible?",
  doubtful: "Doubtful",
};

const KEYS = { not_visible: ["V", "not visible"], alternative: ["A", "next"], extent: ["W", "extent"], clear: ["⌫", "clear"] };

export class Pane {
  gesture = null;
  #drawn = [];
  #frame = 0;
  #sharpening;
  #keysShown;

  constructor(session, view) {
    Object.assign(this, { session, view, viewport: new Viewport(view, session.place.zooms[view.id]) });
    // The selected mask has a layer to itself, so that the brush and the eraser redraw nothing else.
    [this.picture, this.paint, this.lines] = ["picture", "paint", "lines"].map((name) => make("canvas", { class: `cv-${name}` }));
    this.cursor = make("div", { class: "cv-cursor", hidden: "" });
    this.message = make("p", { class: "cv-message" });
    this.keys = make("p", { class: "cv-keys" });
    this.surface = make("div", { class: "cv-surface" }, this.picture, this.paint, this.lines, this.cursor, this.keys, this.message);
    [this.counter, this.chip, this.source] = ["counter", "chip", "source"].map((name) => make("span", { class: `cv-${name}` }));
    const here = (kind) => () => session.edit({ kind, only_here: true, overrule: true }, session.context(view.id));
    this.buttons = [
      iconButton("accept", "Accept in this view", here("accept")),
      iconButton("absent", "Not visible in this view", here("not_visible")),
      iconButton("cross", "Clear the mask in this view", here("clear")),
    ];
    const title = [make("b", {}, view.role), make("span", { class: "cv-view-name" }, view.name === view.role ? "" : view.name)];
    const enlarge = iconButton("enlarge", "Enlarge this view (L)", () => this.enlarge());
    const header = make("header", {}, ...title, this.counter, this.chip, this.source, ...this.buttons, enlarge);
    this.element = make("section", { class: "cv-pane", "data-role": view.role }, header, this.surface);
    this.element.pane = this;
    this.gestures = new Gestures(this);
    this.resizing = new ResizeObserver(() => this.measure() && this.moved());
    this.resizing.observe(this.surface);
  }

  close() {
    this.resizing.disconnect();
  }

  measure() {
    const { width, height } = this.surface.getBoundingClientRect();
    return width > 0 && height > 0 && Object.assign(this.viewport, { width, height });
  }

  // The longer side that a picture needs to look sharp here.
  get side() {
    const longer = Math.max(this.view.width, this.view.height);
    const needed = longer * this.viewport.scale * devicePixelRatio;
    return Math.max(Math.min(SIDES.find((side) => side >= needed) ?? SIDES.at(-1), longer), 16);
  }

  get mask() {
    return this.session.maskOf(this.session.place.selected, this.view.id);
  }

  get colour() {
    return this.session.selected?.colour ?? overlay.NEW_COLOUR;
  }

  enlarge() {
    const { place } = this.session;
    Object.assign(place, { enlarged: place.enlarged === this.view.id ? null : this.view.id, lead: this.view.id });
    this.session.emit("change");
  }

  zoomToObject() {
    if (this.mask?.rle) this.viewport.show(boxInPicture(shapeOf(this.mask.rle), this.view));
    this.moved();
  }

  moved() {
    this.session.place.zooms[this.view.id] = this.viewport.saved;
    this.redraw();
    clearTimeout(this.#sharpening);
    this.#sharpening = setTimeout(() => this.session.sharpen(), 120);
  }

  redraw() {
    this.#frame ||= requestAnimationFrame(() => this.render());
  }

  // Adds the newest points of the stroke in hand.
  extendStroke(points) {
    this.paint.style.opacity = Math.max(this.session.settings.opacity, 0.4);
    overlay.drawStroke(this.paint.getContext("2d"), { ...this.gesture, points }, this.colour);
  }

  render() {
    cancelAnimationFrame(this.#frame);
    this.#frame = 0;
    const { session, view, viewport } = this;
    const { opacity, outline, tool } = session.settings;
    const picture = session.pictures.get(view.id);
    const frame = session.frames[view.id];
    const waiting = session.outbox.entries.map((entry) => entry.edit).concat(this.gesture ?? []);
    const pending = waiting.filter((edit) => edit.points && edit.view_id === view.id && edit.frames[view.id] === frame);
    const opinions = session.opinions?.filter((opinion) => opinion.view_id === view.id) ?? [];
    const objects = new Map(session.contents.objects.map((object) => [object.id, object]));
    const masks = session.contents.masks
      .filter((mask) => mask.view_id === view.id && mask.rle && !session.place.hidden.includes(mask.object_id))
      .map((mask) => ({ ...mask, object: objects.get(mask.object_id), selected: mask.object_id === session.place.selected }))
      .filter(() => !opinions.length)
      .sort((a, b) => a.selected - b.selected);
    const [others, own] = [masks.filter((mask) => !mask.selected), masks.find((mask) => mask.selected)];
    const alphaOf = (mask) => (outline ? 0 : opacity * (mask && overlay.isSuggestion(mask) ? 0.55 : 1));
    const strokes = pending.filter(overlay.isStroke);
    const named = (list) => list.map((item) => item.token ?? item.revision ?? item.points.length).join();

    this.#layer(0, this.picture, [picture, named(others), opacity, outline], (context) => {
      if (!picture?.bitmap) return;
      context.imageSmoothingEnabled = (viewport.scale * view.width) / picture.bitmap.width < 6;
      context.drawImage(picture.bitmap, 0, 0, view.width, view.height);
      for (const mask of others) overlay.fillMask(context, view, mask.rle, mask.object.colour, 0.7 * alphaOf(mask));
    });
    this.paint.style.opacity = strokes.length ? Math.max(opacity, 0.4) : alphaOf(own);
    this.#layer(1, this.paint, [own?.revision, named(strokes), this.colour, this.gesture], (context) => {
      if (own) overlay.fillMask(context, view, own.rle, this.colour);
      for (const stroke of strokes) overlay.drawStroke(context, stroke, this.colour);
    });
    const tagged = !outline && tool !== "brush" && tool !== "erase";
    const prompts = pending.filter((edit) => !overlay.isStroke(edit));
    const labels = [named(masks), own?.revision, masks.map((mask) => tagged && mask.object.name).join(), session.opinions];
    this.#layer(2, this.lines, [...labels, named(prompts), String(prompts.at(-1)?.points.at(-1))], (context) => {
      const where = [context, view, viewport.scale];
      for (const { rle, object, selected, mark } of masks) {
        if (selected || masks.length <= MOST_BOLD_OUTLINES) overlay.outlineMask(...where, rle, object.colour, selected ? 2 : 1, mark);
        else overlay.hairlineMask(...where, rle, object.colour, mark);
      }
      const choices = [masks, masks.filter((mask) => mask.selected || mask.mark === "doubtful"), own ? [own] : []];
      const listed = tagged ? choices.find((choice) => choice.length <= MOST_TAGS) : [];
      const tags = listed.map(({ rle, object, mark }) => ({ rle, colour: object.colour, text: (mark === "doubtful" ? "? " : "") + object.name }));
      opinions.forEach(({ mask, visible, matcher, score }, i) => {
        if (!visible) return;
        overlay.outlineMask(...where, mask, overlay.OPINION_COLOURS[i], 2, i ? "suggested" : "accepted");
        tags.push({ rle: mask, colour: overlay.OPINION_COLOURS[i], text: `${score.toFixed(2)} ${matcher}` });
      });
      drawTags(...where, tags);
      for (const prompt of prompts) overlay.drawPrompt(context, viewport.scale, prompt);
    });
    this.#describe(picture, frame, opinions);
    this.showKeys();
  }

  // Names the selected object, and the keys that would act on it in this view.
  showKeys() {
    const { selected, targets, outbox, playing } = this.session;
    // Until SAM has answered, it is not known which object is selected.
    const selecting = outbox.entries.some(({ edit }) => edit.points && !overlay.isStroke(edit));
    const kinds = Object.keys(KEYS).filter((kind) => targets[kind] === this.view.id);
    const accepts = this.mask && overlay.isSuggestion(this.mask);
    const keys = selecting || playing ? [] : [...(accepts ? [["↵", "accept"]] : []), ...kinds.map((kind) => KEYS[kind])];
    const shown = JSON.stringify([keys, selected?.name, this.colour]);
    if (shown === this.#keysShown) return;
    this.#keysShown = shown;
    const name = make("b", { style: `border-color:${this.colour}` }, selected?.name ?? "");
    const hints = keys.map(([key, does]) => make("span", { "data-key": key }, make("kbd", {}, key), make("small", {}, does)));
    this.keys.replaceChildren(...(hints.length ? [name, ...hints] : []));
  }

  // Redraws a layer if what it shows, or where, has changed.
  #layer(index, canvas, shows, draw) {
    const { viewport } = this;
    const state = [...shows, viewport.scale, viewport.x, viewport.y, viewport.width, viewport.height, devicePixelRatio];
    if (this.#drawn[index]?.every((value, i) => value === state[i])) return;
    this.#drawn[index] = state;
    const context = fitCanvas(canvas, viewport.width, viewport.height);
    context.reset();
    viewport.enter(context);
    context.beginPath();
    context.rect(0, 0, this.view.width, this.view.height);
    context.clip();
    draw(context);
  }

  #describe(picture, frame, opinions) {
    const { mask, session, view } = this;
    const absent = frame === undefined && Object.keys(session.frames).length > 0;
    setText(this.message, picture?.error ?? (absent ? "This camera was not recording at this time." : ""));
    setText(this.counter, view.frame_count > 1 && frame !== undefined ? `frame ${frame}` : "");
    const score = mask?.rle && mask.score !== null && overlay.isSuggestion(mask) ? ` ${mask.score.toFixed(2)}` : "";
    setText(this.chip, mask ? MARKS[mask.mark] + score : "");
    const verdicts = opinions.map(({ matcher, visible, score }) => `${matcher}: ${visible ? score.toFixed(2) : "not visible"}`);
    const makers = mask ? [...new Set([mask.model, mask.author])].filter(Boolean) : [];
    setText(this.source, (opinions.length ? verdicts : makers).join(" · "));
    this.source.title = this.source.textContent;
    const usable = [mask && overlay.isSuggestion(mask), session.selected && mask?.mark !== "not_visible", mask];
    this.buttons.forEach((button, i) => (button.disabled = !usable[i] || frame === undefined));
    Object.assign(this.element.dataset, { mark: mask?.mark ?? "", frame: picture?.bitmap ? picture.frame : "" });
    this.element.classList.toggle("cv-lead", session.place.lead === view.id);
    this.surface.dataset.tool = session.settings.tool;
  }
}
