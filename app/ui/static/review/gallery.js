// The grid of cases. Only the rows near the screen exist, so memory does not follow their number.

import { visitor } from "../api.js";
import { find, make, percent, setText } from "../dom.js";

/** @import { Session } from "./session.js" */

const [CAPTION, GAP, NARROWEST] = [40, 10, 290];
// Browsers cannot lay out much more than this, so a longer list scrolls proportionally.
const TALLEST = 8e6;
const MOST_PICTURE_ROWS = 1200;
/** @type {Record<string, string>} */
const NO_CASES = {
  scored: "No prediction has an accepted mask to be scored against yet.",
  queue: "No prediction is waiting for a decision.",
  labels: "No imported label is confidently contradicted.",
};

/**
 * @param {Session} session
 * @param {Case} each
 * @param {number} height
 * @param {{choice?: number, alone?: boolean}} more
 */
export function pictureOf(session, each, height, more = {}) {
  const version = `${session.project}.${each.scored_revision}.${each.visible}`;
  const pixels = Math.min(Math.round(height * Math.min(devicePixelRatio, 2)), MOST_PICTURE_ROWS);
  const fields = Object.entries({ height: pixels, version, visitor, ...more, case: each.id });
  const query = new URLSearchParams(fields.map(([name, value]) => [name, String(value)]));
  if (each.other_id && !more.alone) query.append("case", String(each.other_id));
  return new URL(`../../api/review/picture?${query}`, import.meta.url).href;
}

export class Gallery {
  columns = 1;
  /** @type {Map<string, HTMLElement>} */
  #cards = new Map();
  #row = 1;

  /** @param {HTMLElement} element @param {Session} session */
  constructor(element, session) {
    this.element = element;
    this.session = session;
    this.sheet = find(element, "div");
    element.addEventListener("scroll", () => this.#render());
    session.on("filter", () => element.scrollTo({ top: 0 }));
    session.on("cases", () => this.#render());
    session.on("go", () => this.reveal());
    new ResizeObserver(() => element.offsetParent && this.reveal()).observe(element);
  }

  // The height that all rows would take, and how many of its pixels one scrolled pixel stands for.
  #extent() {
    const whole = Math.ceil(this.session.count / this.columns) * this.#row + GAP;
    const { clientHeight } = this.element;
    return [whole, whole > TALLEST ? (whole - clientHeight) / (TALLEST - clientHeight) : 1];
  }

  reveal() {
    this.#render();
    const { element } = this;
    const [top, ratio] = [Math.floor(this.session.place.index / this.columns) * this.#row, this.#extent()[1]];
    const shown = element.scrollTop * ratio;
    if (top < shown) element.scrollTop = top / ratio;
    else if (top + this.#row > shown + element.clientHeight)
      element.scrollTop = (top + this.#row + GAP - element.clientHeight) / ratio;
    this.#render();
  }

  #render() {
    const { element, session } = this;
    if (!element.clientWidth) return;
    const panels = session.filter.against ? 3 : 2;
    this.columns = Math.max(Math.floor(element.clientWidth / ((NARROWEST * panels) / 2)), 1);
    const width = (element.clientWidth - GAP) / this.columns - GAP;
    const height = (width / panels) * 0.75;
    this.#row = height + CAPTION + GAP;
    const [whole, ratio] = this.#extent();
    this.sheet.style.height = `${Math.min(whole, TALLEST)}px`;
    const top = element.scrollTop * ratio;
    const first = Math.floor(top / this.#row) * this.columns;
    const last = Math.min(Math.ceil((top + element.clientHeight) / this.#row + 1) * this.columns, session.count) - 1;
    session.need(first, last);
    const cards = new Map();
    for (let index = first; index <= last; index++) {
      const each = session.cases.get(index);
      if (!each) continue;
      const key = JSON.stringify(each);
      const card = this.#cards.get(key) ?? this.sheet.appendChild(this.#card(each));
      const x = GAP + (index % this.columns) * (width + GAP);
      const y = GAP + Math.floor(index / this.columns) * this.#row - top + element.scrollTop;
      card.style.cssText = `left:${x}px;top:${y}px;width:${width}px;--height:${height}px`;
      card.onclick = () => session.go(index, true);
      card.ariaCurrent = String(index === session.place.index);
      card.dataset.index = String(index);
      cards.set(key, card);
    }
    for (const [key, card] of this.#cards) {
      if (cards.has(key)) continue;
      // Taking the source away stops a picture that is still on its way.
      find(card, "img").removeAttribute("src");
      card.remove();
    }
    this.#cards = cards;
    setText(find(element, ":scope > .cv-empty"), session.count ? "" : this.#whyEmpty());
  }

  #whyEmpty() {
    const { unfiltered, filter } = this.session;
    if (unfiltered)
      return `The filter hides all of this view's predictions (${unfiltered.toLocaleString()}). Backspace clears it.`;
    return filter.against ? "The two runs share no prediction in this view." : NO_CASES[filter.view ?? "scored"];
  }

  /** @param {Case} each */
  #card(each) {
    const iou = each.iou === null ? "not visible" : `IoU ${percent(each.iou)}`;
    const figures = each.truth ? iou : `risk ${percent(each.risk)}`;
    const before = each.other_id ? ` against ${percent(each.other_iou)}` : "";
    const verdict = each.change && each.change !== "same" ? each.change : each.failure;
    return make(
      "figure",
      { class: "cv-card", title: `${each.take}, ${each.camera}, frame ${each.target_frame}` },
      make("img", { src: pictureOf(this.session, each, 132), alt: "" }),
      make("p", {}, make("b", { class: "cv-label" }, each.object), make("span", { "data-verdict": verdict }, verdict)),
      make(
        "small",
        { class: "cv-label" },
        [figures + before, `score ${percent(each.score)}`, each.tags || each.direction].join(" · "),
      ),
    );
  }
}
