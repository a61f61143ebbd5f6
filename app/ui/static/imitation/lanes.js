// Draws the two timelines, the bands and pins that join them, and the chart below them.

import { plot } from "../charts.js";
import { clamp, clock, find, iconButton, make, SVG } from "../dom.js";
import { KINDS, SIDES } from "./session.js";

/** @import { Session } from "./session.js" */
/** @typedef {Partial<Step> & {kind: StepKind, selected?: boolean}} Block */

const TICK_SECONDS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800];
const PIXELS_A_TICK = 90;

export class Lanes {
  // The change that is being dragged.
  /** @type {StepChange | null} */
  dragged = null;
  #zoom = 1;
  #drawn = "";
  #plotted = "";

  /** @param {HTMLElement} root @param {Session} session */
  constructor(root, session) {
    this.session = session;
    this.sheet = find(root, ".cv-strips");
    this.scroller = find(root, ".cv-scroller");
    this.chart = find(root, ".cv-chart");
    session.on("change", () => this.render());
    session.on("moment", () => this.#placePlayheads());
    new ResizeObserver(() => this.render()).observe(this.sheet);
  }

  /** @param {number} factor */
  zoom(factor, about = this.scroller.clientWidth / 2) {
    const share = (this.scroller.scrollLeft + about) / this.sheet.clientWidth;
    this.#zoom = clamp(this.#zoom * factor, 1, 32);
    this.sheet.style.width = `${100 * this.#zoom}%`;
    this.scroller.scrollLeft = share * this.sheet.clientWidth - about;
  }

  /** @param {Side} side */
  length(side) {
    return this.session.comparison?.videos[side].length ?? 0;
  }

  render() {
    if (!this.session.comparison) return;
    const { steps, pins } = this.#withUnsaved(this.session.comparison);
    const state = JSON.stringify([this.session.comparison.id, steps, pins, this.sheet.clientWidth]);
    this.#plot();
    if (state === this.#drawn) return;
    this.#drawn = state;
    for (const side of SIDES) {
      const blocks = steps.filter((step) => step[side]).map((step) => this.#block(step, side));
      find(this.sheet, `.cv-lane[data-side=${side}]`).replaceChildren(...blocks);
      find(this.sheet, `[data-side=${side}] .cv-ticks`).replaceChildren(...this.#ticks(side));
    }
    const bands = steps.filter((step) => step.span && step.demo_span).map((step) => this.#band(step));
    find(this.sheet, ".cv-bands", SVGElement).replaceChildren(...bands, ...pins.map((pin) => this.#thread(pin)));
    find(this.sheet, ".cv-pins").replaceChildren(...pins.map((pin) => this.#pin(pin)));
  }

  // The steps and pins, with the changes that the server has not answered yet.
  /** @param {Comparison} comparison */
  #withUnsaved(comparison) {
    const { session } = this;
    /** @type {Block[]} */
    const steps = comparison.steps.map((step) => ({
      ...step,
      kind: session.kindOf(step),
      accepted: session.isAccepted(step),
      selected: step.id === session.place.selected,
    }));
    const changes = session.unsaved.concat(this.dragged ?? []);
    for (const { kind, step_id, side = "span", edge = 0, times } of changes) {
      if (!times) continue;
      const [step, stretch] = [steps.find(({ id }) => id === step_id), times.toSorted((a, b) => a - b)];
      if (kind === "move" && step?.[side]) step[side] = step[side].with(edge, times[0]).sort((a, b) => a - b);
      if (kind === "place" && step) step.span = stretch;
      if (kind === "add") steps.push({ kind: "uncertain", [side]: stretch });
    }
    return { steps, pins: session.pinsAfter(changes) };
  }

  /** @param {number} time @param {Side} side */
  #share(time, side) {
    return Math.min(time / this.length(side), 1);
  }

  /** @param {Block} step @param {Side} side */
  #shares(step, side) {
    return (step[side] ?? []).map((time) => this.#share(time, side));
  }

  /** @param {Block} step @param {Side} side */
  #block(step, side) {
    const [left, right] = this.#shares(step, side);
    const text = (side === "demo_span" && step.demo_text) || step.text || "";
    const [sign, ...words] = KINDS[step.kind].split(" ");
    const attributes = {
      class: "cv-step",
      style: `left:${100 * left}%;width:${100 * (right - left)}%`,
      title: [`${KINDS[step.kind]}: ${text}`, step.kind === step.above && step.evidence?.reason]
        .filter(Boolean)
        .join("\n"),
      "data-id": step.id ?? "",
      "data-kind": step.kind,
      "data-accepted": step.accepted ?? "",
      "aria-selected": step.selected ?? false,
    };
    const heading = make("b", {}, make("u", {}, `${step.number ?? ""} `), sign, make("em", {}, ` ${words.join(" ")}`));
    const edges = [0, 1].map((edge) => make("i", { "data-edge": edge }));
    return make("div", attributes, heading, make("span", {}, text), ...edges);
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

  /** @param {Pin} pin */
  #thread({ time, demo_time }) {
    const thread = document.createElementNS(SVG, "polyline");
    thread.setAttribute("points", `${this.#share(demo_time, "demo_span")},0 ${this.#share(time, "span")},1`);
    return thread;
  }

  /** @param {Pin} pin */
  #pin({ time, demo_time }) {
    const { session } = this;
    // The pins of two swapped steps cross in the middle, so each has its head at the imitation's end.
    const left = 100 * this.#share(time, "span");
    const title = `Go to the pin of ${clock(demo_time, 1)} and ${clock(time, 1)}`;
    const go = iconButton("pin", title, () => session.select(null, { span: time, demo_span: demo_time }));
    const remove = iconButton("cross", "Remove this pin", () => session.edit({ kind: "unpin", times: [time, 0] }));
    return make("span", { class: "cv-pin", style: `left:clamp(9px, ${left}%, 100% - 27px)` }, go, remove);
  }

  /** @param {Side} side */
  #ticks(side) {
    const least = (PIXELS_A_TICK * this.length(side)) / this.sheet.clientWidth;
    const seconds = TICK_SECONDS.find((each) => each >= least) ?? 3600;
    return Array.from({ length: Math.ceil(this.length(side) / seconds) }, (_, n) =>
      make("small", { style: `left:${100 * this.#share(n * seconds, side)}%` }, clock(n * seconds, 0)),
    );
  }

  #placePlayheads() {
    const { times, lead } = this.session.place;
    for (const side of SIDES) {
      find(this.sheet, `[data-side=${side}] .cv-playhead`).style.left = `${100 * this.#share(times[side], side)}%`;
    }
    const x = this.#share(times[lead], lead) * this.sheet.clientWidth;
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
    if (!figure) return;
    const line = { color: "#85858f", width: 1, dash: "dash" };
    const shapes = [
      ...(figure.layout.shapes ?? []),
      { type: "line", xref: "paper", x0: 0, x1: 1, y0: threshold, y1: threshold, line },
    ];
    // The ruler above it has the times, and the threshold's line gives the scale.
    const [xaxis, yaxis] = [figure.layout.xaxis, figure.layout.yaxis].map((axis) => ({ ...axis, visible: false }));
    const layout = { ...figure.layout, shapes, xaxis, yaxis, margin: { l: 0, r: 0, t: 0, b: 0 } };
    plot(this.chart, structuredClone({ ...figure, layout }));
  }
}
