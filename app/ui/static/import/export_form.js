// The form that exports.

import { post } from "../api.js";
import { SPLITS, same } from "../choices.js";
import { find, make, setOptions } from "../dom.js";
import { classPicker, linkedTakePicker } from "../pickers.js";
import { Task } from "../task.js";

const TICKS = ["pictures", "suggestions", "partial", "polygons", "replace"];

/** @param {HTMLFormElement} form @param {(error: unknown) => void} fail */
export async function exportForm(form, fail) {
  const [{ formats, statuses }, takes] = await Promise.all([
    post("transfer/choices"),
    linkedTakePicker(form, "import", fail),
  ]);
  const classes = classPicker(form, true);
  const [format, target] = ["format", "target"].map((name) => find(form, `[name=${name}]`, HTMLSelectElement));
  const [pictures, polygons] = ["pictures", "polygons"].map((name) => find(form, `[name=${name}]`, HTMLInputElement));
  const task = new Task(form, "export");

  function showFormat() {
    const own = formats[format.selectedIndex];
    Object.assign(pictures, { checked: Boolean(own.pictures), disabled: own.pictures === null });
    Object.assign(polygons, { checked: false, disabled: !own.polygons });
  }

  function showTarget() {
    for (const field of form.querySelectorAll(".cv-for-folder"))
      field.toggleAttribute("hidden", target.value !== "folder");
  }

  setOptions(
    format,
    formats.map(({ name, label }) => [name, label]),
  );
  for (const [name, options] of Object.entries({ splits: SPLITS, statuses: same(statuses) })) {
    const ticks = options.map(([value, label]) =>
      make("label", {}, make("input", { type: "checkbox", name, value }), label),
    );
    find(form, `.cv-${name}`).append(...ticks);
  }
  format.addEventListener("change", showFormat);
  target.addEventListener("change", showTarget);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const fields = new FormData(form);
    task.start(() =>
      post("transfer/export", {
        format: format.value,
        take_ids: takes.ids,
        classes: classes.names,
        splits: fields.getAll("splits"),
        statuses: fields.getAll("statuses"),
        folder: target.value === "folder" ? fields.get("folder") : null,
        ...Object.fromEntries(TICKS.map((name) => [name, fields.has(name)])),
      }),
    );
  });
  showFormat();
  showTarget();
  task.resume();
}
