// One view: its picture, the masks over it, and what is known there of the selected object.

import { contextOf, fitCanvas, make, percent, setText, shortName } from "../dom.js";
import * as overlay from "../overlay.js";
import { boxInPicture, shapeOf } from "../shapes.js";
import { drawTags } from "../tags.js";
import { Gestures } from "./gestures.js";
import { PaneFooter } from "./pane_footer.js";
import { PaneHeader } from "./pane_header.js";
import { Polygon } from "./polygon.js";
import { Viewport } from "./viewport.js";

/** @import { Session } from "./session.js" */

const SIDES = [480, 720, 960, 1280, 1920, 2560, 4096, 8192];
const HOVER_PIXELS = 4;
const MOST_TAGS = 8;
const MOST_BOLD_OUTLINES = 40;

export class Pane {
  /** @type {Gesture | null} */
  gesture = null;
  /** @type {Map<HTMLCanvasElement, unknown[]>} */
  #drawn = new Map();
  #frame = 0;
  // The object under the pointer, whose name is shown however small it is.
  /** @type {number | undefined} */
  #hovered;
  #sharpening = 0;

  /** @param {Session} session @param {View} view */
  constructor(session, view) {
    this.session = session;
    this.view = view;
    this.viewport = new Viewport(view, session.place.zooms[view.id]);
    this.picture = make("canvas", { class: "cv-picture" });
    // The selected mask has a layer to itself, so that the brush and the eraser redraw nothing else.
    this.paint = make("canvas", { class: "cv-paint" });
    this.lines = make("canvas", { class: "cv-lines" });
    this.cursor = make("div", { class: "cv-cursor", hidden: "" });
    this.message = make("p", { class: "cv-message" });
    this.held = make("p", { class: "cv-held" });
    this.footer = new PaneFooter(this);
    this.surface = make(
      "div",
      { class: "cv-surface" },
      this.picture,
      this.paint,
      this.lines,
      this.cursor,
      this.held,
      this.message,
    );
    this.header = new PaneHeader(this);
    this.element = make(
      "section",
      { class: "cv-pane", "data-role": view.role },
      this.header.element,
      this.surface,
      this.footer.element,
    );
    this.element.pane = this;
    this.polygon = new Polygon(this);
    this.gestures = new Gestures(this);
    this.resizing = new ResizeObserver(() => this.measure() && this.moved());
    this.resizing.observe(this.surface);
  }

  close() {
    this.resizing.disconnect();
  }

  measure() {
    const { width, height } = this.surface.getBoundingClientRect();
    if (!width || !height) return false;
    this.viewport.width = width;
    this.viewport.height = height;
    return true;
  }

  // The longer side that a picture needs to look sharp here.
  get side() {
    const longer = Math.max(this.view.width, this.view.height);
    const needed = longer * this.viewport.scale * devicePixelRatio;
    return Math.max(Math.min(SIDES.find((side) => side >= needed) ?? Math.max(...SIDES), longer), 16);
  }

  get mask() {
    return this.session.maskOf(this.session.place.selected, this.view.id);
  }

  get colour() {
    return this.session.selected?.colour ?? overlay.NEW_COLOUR;
  }

  enlarge() {
    const { place } = this.session;
    place.enlarged = place.enlarged === this.view.id ? null : this.view.id;
    place.lead = this.view.id;
    this.session.emit("change");
  }

  zoomToObject() {
    if (this.mask?.rle) this.viewport.show(boxInPicture(shapeOf(this.mask.rle), this.view));
    this.moved();
  }

  // Shows the object with enough around it to tell what it is, or else the whole picture.
  frameObject() {
    if (this.mask?.rle) this.viewport.show(boxInPicture(shapeOf(this.mask.rle), this.view), 0.25);
    else this.viewport.fit();
    this.moved();
  }

  moved() {
    this.session.place.zooms[this.view.id] = this.viewport.saved;
    this.redraw();
    clearTimeout(this.#sharpening);
    this.#sharpening = setTimeout(() => this.session.sharpen(), 120);
  }

  /** @param {Point | null} at */
  hover(at) {
    const [x, y] = at ? this.viewport.toPicture(at) : [-1, -1];
    const margin = HOVER_PIXELS / this.viewport.scale;
    const boxes = this.#masks().map((mask) => ({
      id: mask.object_id,
      box: boxInPicture(shapeOf(mask.rle), this.view),
    }));
    const [smallest] = boxes
      .filter(
        ({ box }) => at && x > box[0] - margin && y > box[1] - margin && x < box[2] + margin && y < box[3] + margin,
      )
      .map(({ id, box }) => ({ id, area: (box[2] - box[0]) * (box[3] - box[1]) }))
      .sort((a, b) => a.area - b.area);
    if (smallest?.id === this.#hovered) return;
    this.#hovered = smallest?.id;
    this.redraw();
  }

  redraw() {
    this.#frame ||= requestAnimationFrame(() => this.render());
  }

  // Adds the newest points of the stroke in hand.
  /** @param {Gesture} newest */
  extendStroke(newest) {
    this.paint.style.opacity = String(Math.max(this.session.settings.opacity, 0.4));
    overlay.drawStroke(contextOf(this.paint), newest, this.colour);
  }

  render() {
    cancelAnimationFrame(this.#frame);
    this.#frame = 0;
    const { session, view, viewport } = this;
    const { opacity, outline, tool } = session.settings;
    const picture = session.pictures.get(view.id);
    const frame = session.frames[view.id];
    const waiting = [...session.outbox.entries.map((entry) => entry.edit), this.gesture];
    const pending = waiting.flatMap((edit) => {
      if (!edit?.points || edit.view_id !== view.id || edit.frames[view.id] !== frame) return [];
      return { ...edit, points: edit.points, size: edit.size ?? 0 };
    });
    const opinions = session.opinions?.filter((opinion) => opinion.view_id === view.id) ?? [];
    const masks = opinions.length ? [] : this.#masks();
    const filled = masks.filter((mask) => mask.heldFrom === null);
    const [others, own] = [filled.filter((mask) => !mask.selected), filled.find((mask) => mask.selected)];
    /** @param {Mask} [mask] */
    const alphaOf = (mask) => {
      if (outline) return 0;
      return mask && overlay.isSuggestion(mask) ? 0.55 * opacity : opacity;
    };
    const colours = masks.map((mask) => mask.object.colour).join();
    const strokes = pending.filter(overlay.isStroke);
    /** @param {{token?: string, revision?: number, points?: Point[]}[]} list */
    const named = (list) => list.map((item) => item.token ?? item.revision ?? item.points?.length).join();

    this.#layer(this.picture, [picture, named(others), colours, opacity, outline], ({ context }) => {
      if (!picture?.bitmap) return;
      context.imageSmoothingEnabled = (viewport.scale * view.width) / picture.bitmap.width < 6;
      context.drawImage(picture.bitmap, 0, 0, view.width, view.height);
      for (const mask of others) overlay.fillMask(context, view, mask.rle, mask.object.colour, 0.7 * alphaOf(mask));
    });
    this.paint.style.opacity = String(strokes.length ? Math.max(opacity, 0.4) : alphaOf(own));
    this.#layer(this.paint, [own?.revision, named(strokes), this.colour, this.gesture], ({ context }) => {
      if (own) overlay.fillMask(context, view, own.rle, this.colour);
      for (const stroke of strokes) overlay.drawStroke(context, stroke, this.colour);
    });
    const tagged = !outline && !["brush", "erase", "polygon"].includes(tool);
    const prompts = pending.filter((edit) => !overlay.isStroke(edit));
    const guide = session.guideIn(view.id);
    const polygon = this.polygon.isOnShow ? this.polygon : null;
    const pins = session.pinsIn(view.id);
    const labels = [
      JSON.stringify(pins),
      tagged && this.#hovered,
      outline || opacity,
      named(masks),
      masks.map((mask) => mask.mark).join(),
      filled.length,
      own?.revision,
      masks.map((mask) => tagged && mask.object.label).join(),
      colours,
      session.opinions,
      tagged && guide,
      polygon?.corners,
      polygon?.pointer,
    ];
    this.#layer(this.lines, [...labels, named(prompts), String(prompts.at(-1)?.points.at(-1))], (layer) => {
      if (tagged && guide) overlay.drawGuide(layer, guide, this.colour);
      for (const { rle, object, selected, mark, heldFrom } of masks) {
        const isStriped = mark !== "accepted" && heldFrom === null && !outline;
        if (isStriped && (selected || masks.length <= MOST_BOLD_OUTLINES))
          overlay.stripeMask(layer, rle, object.colour, Math.min(1.5 * opacity, 1));
        if (selected || masks.length <= MOST_BOLD_OUTLINES)
          overlay.outlineMask(layer, rle, object.colour, selected && heldFrom === null ? 2 : 1, mark);
        else overlay.hairlineMask(layer, rle, object.colour, mark);
      }
      const choices = [
        masks,
        masks.filter((mask) => mask.selected || mask.mark === "doubtful"),
        masks.filter((mask) => mask.selected),
      ];
      const listed = new Set(choices.find((choice) => choice.length <= MOST_TAGS));
      const wanted = masks.filter((mask) => tagged && (listed.has(mask) || mask.object_id === this.#hovered));
      const tags = wanted.map(({ rle, object, mark, heldFrom, selected }) => ({
        rle,
        always: object.id === this.#hovered,
        ringed: selected,
        colour: object.colour,
        text: (heldFrom === null ? "" : "≈ ") + (mark === "doubtful" ? `? ${object.name}` : object.label),
      }));
      opinions.forEach(({ mask, visible, matcher, score }, i) => {
        if (!visible) return;
        overlay.outlineMask(layer, mask, overlay.OPINION_COLOURS[i], 2, i ? "suggested" : "accepted");
        const text = `${percent(score)} ${shortName(matcher)}`;
        tags.push({ rle: mask, always: true, ringed: false, colour: overlay.OPINION_COLOURS[i], text });
      });
      drawTags(layer, tags);
      for (const { point, text, isCurrent } of pins) overlay.drawPin(layer, point, text, isCurrent);
      for (const prompt of prompts) overlay.drawPrompt(layer, prompt);
      if (polygon) overlay.drawCorners(layer, polygon.corners, polygon.pointer, polygon.mode === "cut");
    });
    this.#describe(picture, frame);
    this.#note(
      masks.flatMap((mask) => mask.heldFrom ?? []),
      guide,
    );
    this.footer.render(opinions);
  }

  // The masks to draw, with the selected one last.
  #masks() {
    const { contents, place, playing, nearby } = this.session;
    const objects = new Map(contents.objects.map((object) => [object.id, object]));
    const own = contents.masks.map((mask) => ({ ...mask, heldFrom: null }));
    const held = playing ? nearby.map((mask) => ({ ...mask, heldFrom: mask.frame })) : [];
    const masks = [...held, ...own].flatMap((mask) => {
      const object = objects.get(mask.object_id);
      if (mask.view_id !== this.view.id || !mask.rle || !object || place.hidden.includes(object.id)) return [];
      return { ...mask, rle: mask.rle, object, selected: object.id === place.selected };
    });
    return masks.sort((a, b) => Number(a.selected) - Number(b.selected));
  }

  /** @param {number[]} frames @param {Guide} [guide] */
  #note(frames, guide) {
    const { behind, place } = this.session;
    const from = new Set(frames).size > 1 ? "nearby frames" : `frame ${frames[0]}`;
    const lag = this.view.id in behind && `${(place.time - behind[this.view.id]).toFixed(1)} s behind`;
    const outside = guide?.kind === "out_of_view" && "Out of view, by the other cameras";
    setText(this.held, [lag, frames.length && `≈ held from ${from}`, outside].filter(Boolean).join(" · "));
  }

  // Redraws a layer if what it shows, or where, has changed.
  /** @param {HTMLCanvasElement} canvas @param {unknown[]} shows @param {(layer: Layer) => void} draw */
  #layer(canvas, shows, draw) {
    const { viewport, view } = this;
    const state = [...shows, viewport.scale, viewport.x, viewport.y, viewport.width, viewport.height, devicePixelRatio];
    if (this.#drawn.get(canvas)?.every((value, i) => value === state[i])) return;
    this.#drawn.set(canvas, state);
    const context = fitCanvas(canvas, viewport.width, viewport.height);
    context.reset();
    viewport.enter(context);
    context.beginPath();
    context.rect(0, 0, view.width, view.height);
    context.clip();
    draw({ context, view, scale: viewport.scale });
  }

  /** @param {Picture | undefined} picture @param {number | undefined} frame */
  #describe(picture, frame) {
    const { mask, session, view } = this;
    const absent = frame === undefined && Object.keys(session.frames).length > 0;
    setText(this.message, picture?.error ?? (absent ? "This camera was not recording at this time." : ""));
    this.header.render(frame);
    this.element.dataset.mark = mask?.mark ?? "";
    this.element.dataset.frame = picture?.bitmap ? String(picture.frame) : "";
    this.element.classList.toggle("cv-lead", session.place.lead === view.id);
    this.surface.dataset.tool = session.settings.tool;
  }
}
