// The rows of the procedure's form, one a step.

import { find, iconButton, make, targetOf } from "../dom.js";

/** @type {Row} */
const BLANK = { text: "", start: "", end: "", order: "after", needs: "", name: "" };
const ORDERS = { after: "After the steps above", any: "In any order with the one above", only: "After only steps…" };

export class Rows {
  /** @type {Row[]} */
  all = [];

  /** @param {HTMLElement} list */
  constructor(list) {
    this.list = list;
    list.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || event.isComposing || !targetOf(event).matches(".cv-row-text")) return;
      event.preventDefault();
      const next = this.positionOf(event) + 1;
      if (event.ctrlKey || event.metaKey) list.closest("form")?.requestSubmit();
      else if (next === this.all.length || event.shiftKey) this.add(next);
      else this.focus(next);
    });
  }

  /** @param {Event} event */
  positionOf(event) {
    return [...this.list.children].findIndex((each) => each.contains(targetOf(event)));
  }

  /** @param {Row[]} rows */
  show(rows = this.all) {
    this.all = rows.length ? rows : [{ ...BLANK }];
    if (this.all[0].order === "any") this.all[0].order = "after";
    this.list.replaceChildren(...this.all.map((row, at) => this.#line(row, at)));
  }

  /** @param {number} at */
  focus(at, control = ".cv-row-text") {
    find(this.list.children[Math.min(at, this.all.length - 1)], control).focus();
  }

  add(at = this.all.length) {
    this.#splice(at, 0, [{ ...BLANK }]);
  }

  /** @param {number} at */
  remove(at) {
    const [row, next] = this.all.slice(at);
    if (row.order !== "any" && next?.order === "any") next.order = "after";
    this.#splice(at, 1, []);
  }

  // Returns the rows that are not blank.
  filled() {
    for (const row of this.all.filter(({ text, start }) => !text && !start)) this.remove(this.all.indexOf(row));
    return this.all.filter(({ text, start }) => text || start);
  }

  // Over steps that nobody has named, a pasted list is the whole procedure.
  /** @param {number} at @param {Row[]} pasted @param {boolean} keepTimes */
  paste(at, pasted, keepTimes) {
    const { all } = this;
    if (all.some((row) => row.text)) {
      const isBlank = !all[at].text && !all[at].start;
      return isBlank ? this.#splice(at, 1, pasted) : this.#splice(at + 1, 0, pasted);
    }
    if (keepTimes && all.length === pasted.length && pasted.every((row) => !row.start)) {
      for (const [n, row] of pasted.entries()) Object.assign(row, { start: all[n].start, end: all[n].end });
    }
    this.#splice(0, all.length, pasted);
  }

  // The numbers that steps need go on meaning the same steps.
  /** @param {number} at @param {number} removed @param {Row[]} added */
  #splice(at, removed, added) {
    /** @param {number} number */
    const renumbered = (number) => {
      if (number <= at || number > this.all.length) return [number];
      return number <= at + removed ? [] : [number + added.length - removed];
    };
    for (const row of this.all) row.needs = numbersIn(row.needs).flatMap(renumbered).join(", ");
    for (const row of added) {
      row.needs = numbersIn(row.needs)
        .map((number) => number + at)
        .join(", ");
    }
    this.show(this.all.toSpliced(at, removed, ...added));
    this.focus(at + Math.max(added.length - 1, 0));
  }

  /** @param {Row} row @param {number} at */
  #line(row, at) {
    const step = `step ${at + 1}`;
    const options = Object.entries(at ? ORDERS : { after: "Needs nothing first", only: ORDERS.only });
    const order = make("select", { "aria-label": `Order of ${step}` });
    order.append(...options.map(([value, label]) => make("option", { value }, label)));
    order.value = row.order;
    order.addEventListener("change", () => {
      row.order = order.value;
      this.show();
      this.focus(at, row.order === "only" ? ".cv-row-needs" : "select");
    });
    const bin = iconButton("bin", `Remove ${step}`, () => this.remove(at));
    bin.type = "button";
    return make(
      "li",
      { "data-order": row.order, "data-grouped": row.order === "any" || this.all[at + 1]?.order === "any" },
      make("b", {}, String(at + 1)),
      field(row, "text", `Text of ${step}`, row.name || "What is done"),
      field(row, "start", `Start of ${step}`, "find"),
      field(row, "end", `End of ${step}`, ""),
      make("span", {}, order, field(row, "needs", `Steps that ${step} needs`, "none")),
      bin,
    );
  }
}

/** @param {Row} row @param {keyof Row} name @param {string} label @param {string} placeholder */
function field(row, name, label, placeholder) {
  const attributes = { class: `cv-row-${name}`, value: row[name], maxlength: 2000, "aria-label": label, placeholder };
  const input = make("input", attributes);
  input.addEventListener("input", () => Object.assign(row, { [name]: input.value }));
  return input;
}

// Reads "1, 3-5".
/** @param {string} text */
function numbersIn(text) {
  return [...text.matchAll(/(\d{1,4})(?:\s*[-–]\s*(\d{1,4}))?/g)].flatMap(([, first, last = first]) =>
    Array.from({ length: Math.max(Number(last) - Number(first), 0) + 1 }, (_, n) => Number(first) + n),
  );
}
