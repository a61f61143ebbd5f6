// The two timelines, the bands that join their steps, and the chart below them.

import { plot } from "../charts.js";
import { clamp, find, followDrag, make, SVG, targetOf } from "../dom.js";
import { KINDS, SIDES } from "./session.js";

/** @import { Session } from "./session.js" */
/** @typedef {Partial<Step> & {kind: StepKind, selected?: boolean}} Block */

// How many pixels a press may move and still be a click.
const SLIP = 4;

export class Lanes {
  #zoom = 1;
  /** @type {StepChange | null} */
  #dragged = null;
  #drawn = "";
  #plotted = "";

  /** @param {HTMLElement} root @param {Session} session */
  constructor(root, session) {
    this.session = session;
    this.sheet = find(root, ".cv-sheet");
    this.scroller = find(root, ".cv-scroller");
    this.chart = find(root, ".cv-chart");
    for (const side of SIDES) {
      find(root, `.cv-ruler[data-side=${side}]`).addEventListener("pointerdown", (event) => this.#scrub(event, side));
      find(root, `.cv-lane[data-side=${side}]`).addEventListener("pointerdown", (event) => this.#press(event, side));
    }
    this.chart.addEventListener("pointerdown", (event) => this.#scrub(event, "span"));
    /** @param {WheelEvent} event */
    const wheel = (event) => {
      if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) return;
      event.preventDefault();
      this.zoom(Math.exp(-event.deltaY * 0.003), event.clientX - this.scroller.getBoundingClientRect().left);
    };
    this.scroller.addEventListener("wheel", wheel, { passive: false });
    session.on("change", () => this.#render());
    session.on("moment", () => this.#placePlayheads());
    new ResizeObserver(() => this.#plot()).observe(this.sheet);
  }

  /** @param {number} factor */
  zoom(factor, about = this.scroller.clientWidth / 2) {
    const share = (this.scroller.scrollLeft + about) / this.sheet.clientWidth;
    this.#zoom = clamp(this.#zoom * factor, 1, 32);
    this.sheet.style.width = `${100 * this.#zoom}%`;
    this.scroller.scrollLeft = share * this.sheet.clientWidth - about;
  }

  /** @param {Side} side */
  #length(side) {
    return this.session.comparison?.videos[side].length ?? 0;
  }

  /** @param {MouseEvent} event @param {Side} side */
  #timeAt(event, side) {
    const { left, width } = this.sheet.getBoundingClientRect();
    return clamp((event.clientX - left) / width, 0, 1) * this.#length(side);
  }

  // Follows a press. `end` is told whether the pointer moved.
  /**
   * @param {PointerEvent} down
   * @param {Side} side
   * @param {(time: number) => void} move
   * @param {(moved: boolean) => void} end
   */
  #drag(down, side, move, end = () => {}) {
    if (down.button) return;
    let moved = false;
    this.session.playing = false;
    followDrag(
      (event) => {
        moved ||= Math.abs(event.clientX - down.clientX) > SLIP;
        if (moved) move(this.#timeAt(event, side));
      },
      (released) => {
        if (released) end(moved);
        this.#dragged = null;
        this.#render();
      },
    );
  }

  /** @param {PointerEvent} event @param {Side} side */
  #scrub(event, side) {
    this.session.move(side, this.#timeAt(event, side));
    this.#drag(event, side, (time) => this.session.move(side, time));
  }

  /** @param {PointerEvent} event @param {Side} side */
  #press(event, side) {
    const { session } = this;
    const target = targetOf(event);
    const step = session.steps.find(({ id }) => id === Number(target.closest(".cv-step")?.getAttribute("data-id")));
    const [edge, from] = [target.dataset.edge, this.#timeAt(event, side)];
    session.place.lead = side;
    if (step && edge) session.select(step, null);
    /** @param {number} time */
    const move = (time) => {
      if (!step) this.#dragged = { kind: "add", side, times: [from, time] };
      else if (edge) this.#dragged = { kind: "move", side, step_id: step.id, edge: Number(edge), times: [time, time] };
      session.move(side, time);
      if (this.#dragged) this.#render();
    };
    this.#drag(event, side, move, (moved) => {
      if (this.#dragged) session.edit(this.#dragged);
      if (moved) return;
      if (step) session.select(step);
      else session.select(null, { [side]: from });
    });
  }

  // The steps, with the drags that the server has not answered yet.
  #steps() {
    const { steps, outbox, place } = this.session;
    /** @type {Block[]} */
    const shown = steps.map((step) => ({
      ...step,
      kind: this.session.kindOf(step),
      selected: step.id === place.selected,
    }));
    /** @type {StepChange[]} */
    const sent = outbox.entries.map((entry) => entry.edit).filter((edit) => edit.comparison_id === place.comparison_id);
    for (const { kind, step_id, side, edge = 0, times } of sent.concat(this.#dragged ?? [])) {
      if (!side || !times) continue;
      const step = shown.find(({ id }) => id === step_id);
      if (kind === "move" && step?.[side]) step[side] = step[side].with(edge, times[0]).sort((a, b) => a - b);
      if (kind === "add") shown.push({ kind: "uncertain", [side]: times.toSorted((a, b) => a - b) });
    }
    return shown;
  }

  #render() {
    if (!this.session.comparison) return;
    const steps = this.#steps();
    const state = JSON.stringify([this.session.comparison.id, steps]);
    this.#plot();
    if (state === this.#drawn) return;
    this.#drawn = state;
    for (const side of SIDES) {
      const blocks = steps.filter((step) => step[side]).map((step) => this.#block(step, side));
      find(this.sheet, `.cv-lane[data-side=${side}]`).replaceChildren(...blocks);
    }
    const bands = steps.filter((step) => step.span && step.demo_span).map((step) => this.#band(step));
    find(this.sheet, ".cv-bands", SVGElement).replaceChildren(...bands);
  }

  /** @param {Block} step @param {Side} side */
  #shares(step, side) {
    return (step[side] ?? []).map((time) => Math.min(time / this.#length(side), 1));
  }

  /** @param {Block} step @param {Side} side */
  #block(step, side) {
    const [left, right] = this.#shares(step, side);
    const text = (side === "demo_span" && step.demo_text) || step.text || "";
    const attributes = {
      class: "cv-step",
      style: `left:${100 * left}%;width:${100 * (right - left)}%`,
      title: `${KINDS[step.kind]}: ${text}`,
      "data-id": step.id ?? "",
      "data-kind": step.kind,
      "data-accepted": step.accepted ?? "",
      "aria-selected": step.selected ?? false,
    };
    const edges = [0, 1].map((edge) => make("i", { "data-edge": edge }));
    return make("div", attributes, make("b", {}, KINDS[step.kind]), make("span", {}, text), ...edges);
  }

  /** @param {Block} step */
  #band(step) {
    const [[a, b], [c, d]] = SIDES.map((side) => this.#shares(step, side));
    const band = document.createElementNS(SVG, "path");
    band.setAttribute("d", `M${a} 0H${b}C${b} .5 ${d} .5 ${d} 1H${c}C${c} .5 ${a} .5 ${a} 0z`);
    band.dataset.kind = step.kind;
    band.dataset.selected = String(step.selected);
    return band;
  }

  #placePlayheads() {
    const { times, lead } = this.session.place;
    for (const side of SIDES) {
      find(this.sheet, `[data-side=${side}] .cv-playhead`).style.left = `${(100 * times[side]) / this.#length(side)}%`;
    }
    const x = (times[lead] / this.#length(lead)) * this.sheet.clientWidth;
    const { scrollLeft, clientWidth } = this.scroller;
    if (x < scrollLeft || x > scrollLeft + clientWidth) this.scroller.scrollLeft = x - clientWidth / 4;
  }

  #plot() {
    const figure = this.session.comparison?.figure;
    const { threshold } = this.session.settings;
    const state = JSON.stringify([figure, threshold, this.sheet.clientWidth]);
    if (state === this.#plotted) return;
    this.#plotted = state;
    this.chart.style.visibility = figure ? "" : "hidden";
    const line = {
      type: "line",
      xref: "paper",
      x0: 0,
      x1: 1,
      y0: threshold,
      y1: threshold,
      line: { color: "#85858f", width: 1, dash: "dash" },
    };
    if (figure) plot(this.chart, structuredClone({ ...figure, layout: { ...figure.layout, shapes: [line] } }));
  }
}
