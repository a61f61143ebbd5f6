// Starts the Import & export tab.

import { find } from "../dom.js";
import { TabState } from "../state.js";
import { Status } from "../status.js";
import { join } from "../visit.js";
import { exportForm } from "./export_form.js";
import { importForm } from "./import_form.js";

/** @param {HTMLElement} element */
export async function start(element) {
  const root = find(element, ".cv");
  const state = new TabState((await join(root)).key, "import", {}, {});
  new Status(root, state).watch(() => {});
  importForm(find(root, ".cv-importing", HTMLFormElement));
  await exportForm(find(root, ".cv-exporting", HTMLFormElement), (error) => state.fail(error));
  root.dataset.ready = "";
}
