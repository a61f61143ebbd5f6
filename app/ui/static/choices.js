// Menus whose values are JSON, so that no name can be taken for "anyone" or "nobody".

import { setOptions, setValue } from "./dom.js";

/** @typedef {string | number | null} Choice */

/** @param {HTMLSelectElement} select @returns {any} */
export const chosenIn = (select) => JSON.parse(select.value || "null");

/** @param {string[]} names */
export const same = (names) => names.map((name) => [name, name]);

export const SPLITS = [...same(["train", "val", "test"]), ["none", "no split"]];

/** @param {HTMLSelectElement} select @param {Choice[][]} options @param {Choice} value */
export function offer(select, options, value = chosenIn(select)) {
  setOptions(
    select,
    options.map(([each, label]) => [JSON.stringify(each), String(label)]),
  );
  setValue(select, JSON.stringify(options.some(([each]) => each === value) ? value : options[0][0]));
}
