// Under the selected object's track, a lane for each attribute: its value for the whole object, and its spans.

import { post } from "../api.js";
import { clamp, find, followDrag, make, targetOf } from "../dom.js";
import { onTypingEnd } from "../forms.js";
import { LatestRequest } from "../requests.js";
import { inkOn } from "../tags.js";
import { revealIn } from "./objects.js";
import { fieldFor, spanOf, valueFrom, whenOf, wordsFor } from "./value_fields.js";

/** @import { TrackList } from "./tracks.js" */
/** @import { Session } from "./session.js" */
/** @import { Timeline } from "./timeline.js" */
/** @import { ValueDialog } from "./value_dialog.js" */

// In screen pixels: how far a press may move and still be a click, and how near an end snaps to a label's time.
const [SLIP, SNAP] = [3, 6];
const MOST_ROOM = 3;

export class ValueLanes {
  element = make("div", { class: "cv-values" });
  /** @type {{objectId: number | null, values: AttributeValue[], left_out: number}} */
  #fetched = { objectId: null, values: [], left_out: 0 };
  /** @type {LatestRequest<true>} */
  #fetches = new LatestRequest(() => this.#load());
  /** @type {number | null} */
  #asked = null;
  #shown = "";
  #dragging = false;

  /**
   * @param {HTMLElement} root
   * @param {Session} session
   * @param {TrackList} list
   * @param {Timeline} timeline
   * @param {ValueDialog} dialog
   */
  constructor(root, session, list, timeline, dialog) {
    this.root = root;
    this.session = session;
    this.list = list;
    this.timeline = timeline;
    this.dialog = dialog;
    session.on("change", () => this.#render());
    session.on("window", () => this.fetch());
    session.on("refused", () => this.fetch());
    session.on("list", () => {
      root.style.setProperty("--lanes", String(Math.min(session.list.attributes.length, MOST_ROOM)));
      this.fetch();
    });
  }

  fetch() {
    this.#fetches.ask(true);
  }

  async #load() {
    const { place, list, outbox } = this.session;
    const objectId = place.selected;
    if (!objectId || !list.attributes.length) return;
    await outbox.drained();
    const [start, end] = this.timeline.window;
    const lanes = await post("values", { object_id: objectId, start, end }).catch(() => null);
    if (!lanes) return;
    // A span that was dragged, and then refused, is to go back though its values are the same.
    if (this.element.querySelector("[data-moved]")) this.#shown = "";
    this.#fetched = { objectId, ...lanes };
    this.#render();
  }

  #render() {
    const { selected, attributes, list, contents } = this.session;
    const inspector = find(this.root, ".cv-details");
    const row = this.session.isVideo ? this.list.rows.get(selected?.id ?? null)?.element : inspector;
    if (selected?.id !== this.#asked) this.fetch();
    this.#asked = selected?.id ?? null;
    const { objectId, values, left_out } = this.#fetched;
    if (!selected || !row || objectId !== selected.id) return this.element.remove();
    const isTyping = this.element.querySelector(":focus:is(input, select)");
    const shown = JSON.stringify([objectId, values, attributes, this.timeline.window, selected.colour]);
    if (shown !== this.#shown && !this.#dragging && !isTyping) {
      this.#shown = shown;
      const used = new Set(values.map((value) => value.attribute_id));
      const laned = list.attributes.filter((each) => attributes.includes(each) || used.has(each.id));
      const more = left_out ? [make("small", {}, `Zoom in for ${left_out.toLocaleString()} shorter spans.`)] : [];
      this.element.replaceChildren(...laned.map((attribute) => this.#lane(selected, attribute)), ...more);
    }
    if (row.nextSibling !== this.element) {
      row.after(this.element);
      if (row !== inspector) for (const each of [this.element, row]) revealIn(this.list.element, each);
    }
    for (const bar of this.element.querySelectorAll("[data-id]")) {
      const holds = contents.values.some(({ id }) => String(id) === bar.getAttribute("data-id"));
      bar.ariaCurrent = holds ? "time" : null;
    }
  }

  /** @param {TakeObject} object @param {Attribute} attribute */
  #lane(object, attribute) {
    const values = this.#fetched.values.filter((value) => value.attribute_id === attribute.id);
    const whole = values.findLast((value) => value.start === null && value.view_id === null);
    const about = { object_id: object.id, attribute_id: attribute.id };
    const field = fieldFor(attribute, whole);
    field.title = whole ? `For the whole object, by ${whole.author}` : "For the whole object";
    field.addEventListener("change", () => {
      if (field.value.trim()) this.session.edit({ kind: "value", ...about, value: valueFrom(attribute, field.value) });
      else if (whole) this.session.edit({ kind: "drop_value", ...about, value_id: whole.id });
      field.dataset.moved = "";
      this.fetch();
    });
    field.addEventListener("blur", () => setTimeout(() => this.#render()));
    onTypingEnd(field, (escaped) => {
      if (escaped) field.value = whole ? wordsFor(whole.value) : "";
      this.root.focus();
    });
    const bars = values.filter((value) => value !== whole).map((value) => this.#bar(object, attribute, value));
    const lane = make("div", { class: "cv-spans", title: `Drag to draw a span of “${attribute.name}”` }, ...bars);
    lane.addEventListener("pointerdown", (event) => {
      if (event.target === lane && this.session.isVideo) this.#draw(event, lane, object, attribute);
    });
    const name = make("span", { class: "cv-label", title: attribute.name }, attribute.name);
    return make("div", { class: "cv-row" }, make("label", { class: "cv-row-name" }, name, field), lane);
  }

  /** @param {TakeObject} object @param {Attribute} attribute @param {AttributeValue} value */
  #bar(object, attribute, value) {
    const view = this.session.take?.views.find(({ id }) => id === value.view_id);
    const text = (value.value === true ? attribute.name : wordsFor(value.value)) + (view ? ` in ${view.name}` : "");
    const title = `${attribute.name}: ${wordsFor(value.value)}, ${whenOf(value)}, by ${value.author}`;
    const span = spanOf(value);
    const grips = span ? [0, 1].map((end) => make("i", { "data-end": end })) : [];
    const bar = make("button", { class: "cv-span", title, "data-id": value.id }, make("span", {}, text), ...grips);
    this.#place(bar, object, span ?? this.session.extent);
    // A pointer's click is told from its drag below. This is for the keyboard.
    bar.addEventListener("click", (event) => (event.detail && span) || this.dialog.open({ old: value }));
    bar.addEventListener("pointerdown", (event) => span && this.#move(event, bar, object, value, span));
    return bar;
  }

  /** @param {HTMLElement} bar @param {TakeObject} object @param {number[]} span */
  #place(bar, { colour }, span) {
    const [left, right] = span.map((time) => 100 * clamp(this.timeline.share(time), 0, 1));
    bar.style.cssText = `left:${left}%;width:${right - left}%;--colour:${colour};--on-colour:${inkOn(colour)}`;
  }

  /** @param {PointerEvent} down @param {HTMLElement} lane @param {TakeObject} object @param {Attribute} attribute */
  #draw(down, lane, object, attribute) {
    if (down.button) return;
    const from = this.#snapped(this.timeline.timeAt(down), down);
    const bar = make("button", { class: "cv-span", "data-moved": "" });
    const [attribute_id, context] = [attribute.id, this.session.context()];
    this.#drag(
      down,
      (event) => {
        const to = this.#snapped(this.timeline.timeAt(event), event);
        const span = [Math.min(from, to), Math.max(from, to)];
        this.#place(lane.appendChild(bar), object, span);
        return [span, to];
      },
      (span) => {
        if (!span) return this.session.seek(from);
        if (attribute.kind !== "flag") return this.dialog.open({ attribute_id, span });
        this.session.edit({ kind: "value", object_id: object.id, attribute_id, value: true, span }, context);
      },
    );
  }

  /**
   * @param {PointerEvent} down
   * @param {HTMLElement} bar
   * @param {TakeObject} object
   * @param {AttributeValue} old
   * @param {number[]} before
   */
  #move(down, bar, object, old, before) {
    if (down.button) return;
    const [grip, from, context] = [targetOf(down).dataset.end, this.timeline.timeAt(down), this.session.context()];
    const [first, last] = this.session.extent;
    this.#drag(
      down,
      (event) => {
        const time = this.#snapped(before[Number(grip ?? 0)] + this.timeline.timeAt(event) - from, event);
        const start = clamp(time, first, last - (before[1] - before[0]));
        const ends = grip ? before.with(Number(grip), time) : [start, start + before[1] - before[0]];
        const span = ends.sort((a, b) => a - b);
        this.#place(bar, object, span);
        bar.dataset.moved = "";
        return [span, grip ? time : start];
      },
      (span) => {
        const about = { object_id: object.id, attribute_id: old.attribute_id, value_id: old.id };
        if (span) this.session.edit({ kind: "value", ...about, span }, context);
        else this.dialog.open({ old });
      },
    );
  }

  // `moved` returns the span so far and the time to show. `done` gets the last span, or null after a click.
  /**
   * @param {PointerEvent} down
   * @param {(event: PointerEvent) => [span: number[], time: number]} moved
   * @param {(span: number[] | null) => unknown} done
   */
  #drag(down, moved, done) {
    /** @type {number[] | null} */
    let span = null;
    this.#dragging = true;
    this.session.playing = false;
    /** @param {PointerEvent} event */
    const move = (event) => {
      if (!span && Math.abs(event.x - down.x) <= SLIP) return;
      const [now, time] = moved(event);
      span = now;
      this.session.seek(time);
    };
    followDrag(move, (released) => {
      this.#dragging = false;
      if (released) done(span);
      this.fetch();
    });
  }

  /** @param {number} time @param {PointerEvent} event */
  #snapped(time, event) {
    const every = Number(this.session.settings.rate);
    const due = every && !event.altKey ? Math.round(time / every) * every : time;
    const [first, last] = this.session.extent;
    return clamp(Math.abs(due - time) <= SNAP * this.timeline.pixel ? due : time, first, last);
  }
}
