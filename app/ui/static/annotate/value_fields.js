// How an attribute's value is worded, typed and chosen.

import { clock, make } from "../dom.js";

const FLAG = { yes: true, no: false };

/** @param {string | boolean} value */
export function wordsFor(value) {
  if (typeof value === "boolean") return value ? "yes" : "no";
  return typeof value === "string" ? value : JSON.stringify(value);
}

/** @param {ValueContent} value */
export const spanOf = ({ start, end }) => (start === null || end === null ? null : [start, end]);

/** @param {ValueContent} value */
export const whenOf = (value) =>
  spanOf(value)
    ?.map((time) => clock(time))
    .join("–") ?? "the whole object";

// A menu, or a text field. It is blank for no value.
/** @param {Attribute} attribute @param {ValueContent} [shown] */
export function fieldFor({ name, kind, choices }, shown) {
  const text = shown ? wordsFor(shown.value) : "";
  const common = { name: "value", "aria-label": name };
  if (kind === "text") return make("input", { ...common, maxlength: 2000, value: text, autocomplete: "off" });
  const options = new Set(["", ...(kind === "flag" ? Object.keys(FLAG) : choices), text]);
  const menu = make("select", common, ...[...options].map((value) => make("option", { value }, value || "–")));
  menu.value = text;
  return menu;
}

/** @param {Attribute} attribute @param {string} text */
export const valueFrom = ({ kind }, text) => (kind === "flag" ? text === "yes" : text);
