// The two timelines, the bands that join their steps, and the chart below them.

import { plot } from "../charts.js";
import { clamp, make } from "../dom.js";
import { KINDS } from "./session.js";

const SIDES = ["demo_span", "span"];
const SLIP = 4;

export class Lanes {
  #zoom = 1;
  #dragged = null;
  #drawn = "";
  #plotted = "";

  constructor(root, session) {
    const find = (name, side = "") => root.querySelector(`.cv-${name}${side && `[data-side=${side}]`}`);
    Object.assign(this, { session, find, sheet: find("sheet"), scroller: find("scroller") });
    for (const side of SIDES) {
      find("ruler", side).addEventListener("pointerdown", (event) => this.#scrub(event, side));
      find("lane", side).addEventListener("pointerdown", (event) => this.#press(event, side));
    }
    find("chart").addEventListener("pointerdown", (event) => this.#scrub(event, "span"));
    this.scroller.addEventListener("wheel", (event) => {
      if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) return;
      event.preventDefault();
      this.zoom(Math.exp(-event.deltaY * 0.003), event.clientX - this.scroller.getBoundingClientRect().left);
    }, { passive: false });
    session.on("change", () => this.#render());
    session.on("moment", () => this.#placePlayheads());
    new ResizeObserver(() => this.#plot()).observe(this.sheet);
  }

  zoom(factor, about = this.scroller.clientWidth / 2) {
    const share = (this.scroller.scrollLeft + about) / this.sheet.clientWidth;
    this.#zoom = clamp(this.#zoom * factor, 1, 32);
    this.sheet.style.width = `${100 * this.#zoom}%`;
    this.scroller.scrollLeft = share * this.sheet.clientWidth - about;
  }

  #length(side) {
    return this.session.comparison.videos[side].length;
  }

  #timeAt(event, side) {
    const { left, width } = this.sheet.getBoundingClientRect();
    return clamp((event.clientX - left) / width, 0, 1) * this.#length(side);
  }

  // Follows a press. `end` is told whether the pointer moved.
  #drag(down, side, move, end = () => {}) {
    if (down.button) return;
    const dragging = new AbortController();
    const on = (name, handle) => addEventListener(name, handle, { signal: dragging.signal });
    let moved = false;
    this.session.playing = false;
    on("pointermove", (event) => (moved ||= Math.abs(event.clientX - down.clientX) > SLIP) && move(this.#timeAt(event, side)));
    for (const name of ["pointerup", "pointercancel"]) {
      on(name, () => {
        dragging.abort();
        if (name === "pointerup") end(moved);
        this.#dragged = null;
        this.#render();
      });
    }
  }

  #scrub(event, side) {
    this.session.move(side, this.#timeAt(event, side));
    this.#drag(event, side, (time) => this.session.move(side, time));
  }

  #press(event, side) {
    const { session } = this;
    const step = session.steps.find(({ id }) => id === Number(event.target.closest(".cv-step")?.dataset.id));
    const [edge, from] = [event.target.dataset.edge, this.#timeAt(event, side)];
    session.place.lead = side;
    if (step && !edge) return this.#drag(event, side, (time) => session.move(side, time), (moved) => moved || session.select(step));
    if (step) session.select(step, null);
    const edit = (time) => (step ? { kind: "move", step_id: step.id, edge: Number(edge), times: [time, time] } : { kind: "add", times: [from, time] });
    const move = (time) => {
      this.#dragged = { ...edit(time), side };
      session.move(side, time);
      this.#render();
    };
    this.#drag(event, side, move, (moved) => (moved ? session.edit(this.#dragged) : step ? session.select(step) : session.select(null, { [side]: from })));
  }

  // The steps, with the drags that the server has not answered yet.
  #steps() {
    const { steps, outbox, place } = this.session;
    const shown = steps.map((step) => ({ ...step, kind: this.session.kindOf(step), selected: step.id === place.selected }));
    const sent = outbox.entries.map((entry) => entry.edit).filter((edit) => edit.comparison_id === place.comparison_id);
    for (const { kind, step_id, side, edge, times } of sent.concat(this.#dragged ?? [])) {
      const step = shown.find(({ id }) => id === step_id);
      if (kind === "move" && step?.[side]) step[side] = step[side].with(edge, times[0]).sort((a, b) => a - b);
      if (kind === "add") shown.push({ kind: "uncertain", text: "", [side]: times.toSorted((a, b) => a - b) });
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
    const shares = (step, side) => step[side].map((time) => Math.min(time / this.#length(side), 1));
    for (const side of SIDES) {
      const blocks = steps.filter((step) => step[side]).map((step) => {
        const [left, right] = shares(step, side);
        const text = (side === "demo_span" && step.demo_text) || step.text;
        const attributes = { class: "cv-step", style: `left:${100 * left}%;width:${100 * (right - left)}%`, title: `${KINDS[step.kind]}: ${text}` };
        const flags = { "data-id": step.id, "data-kind": step.kind, "data-accepted": step.accepted, "aria-selected": step.selected };
        const edges = [0, 1].map((edge) => make("i", { "data-edge": edge }));
        return make("div", { ...attributes, ...flags }, make("b", {}, KINDS[step.kind]), make("span", {}, text), ...edges);
      });
      this.find("lane", side).replaceChildren(...blocks);
    }
    const bands = this.find("bands");
    bands.replaceChildren(...steps.filter((step) => step.span && step.demo_span).map((step) => {
      const [[a, b], [c, d]] = SIDES.map((side) => shares(step, side));
      const band = document.createElementNS(bands.namespaceURI, "path");
      band.setAttribute("d", `M${a} 0H${b}C${b} .5 ${d} .5 ${d} 1H${c}C${c} .5 ${a} .5 ${a} 0z`);
      Object.assign(band.dataset, { kind: step.kind, selected: step.selected });
      return band;
    }));
  }

  #placePlayheads() {
    const { times, lead } = this.session.place;
    for (const side of SIDES) this.find("ruler", side).firstElementChild.style.left = `${(100 * times[side]) / this.#length(side)}%`;
    const [x, { scrollLeft, clientWidth }] = [(times[lead] / this.#length(lead)) * this.sheet.clientWidth, this.scroller];
    if (x < scrollLeft || x > scrollLeft + clientWidth) this.scroller.scrollLeft = x - clientWidth / 4;
  }

  #plot() {
    const figure = this.session.comparison?.figure;
    const { threshold } = this.session.settings;
    const state = JSON.stringify([figure, threshold, this.sheet.clientWidth]);
    if (state === this.#plotted) return;
    this.#plotted = state;
    this.find("chart").style.visibility = figure ? "" : "hidden";
    const line = { type: "line", xref: "paper", x0: 0, x1: 1, y0: threshold, y1: threshold, line: { color: "#85858f", width: 1, dash: "dash" } };
    if (figure) plot(this.find("chart"), structuredClone({ ...figure, layout: { ...figure.layout, shapes: [line] } }));
  }
}
