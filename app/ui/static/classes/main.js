// The Classes tab: the project's classes and attributes.

import { post, sleep } from "../api.js";
import { find } from "../dom.js";
import { closeOnOutsideClick } from "../forms.js";
import { RequestSeries } from "../requests.js";
import { TabState } from "../state.js";
import { Status } from "../status.js";
import { join } from "../visit.js";
import { AttributeTable } from "./attribute_table.js";
import { ClassTable } from "./class_table.js";

const BETWEEN_REFRESHES_MS = 1000;

/** @param {HTMLElement} element */
export async function start(element) {
  const root = find(element, ".cv");
  const { key } = await join(root);
  const state = new TabState(key, "classes", {}, {});
  const refreshes = new RequestSeries();
  const tables = [new ClassTable(root, refresh, (text) => state.say(text)), new AttributeTable(root, refresh)];

  /** @returns {Promise<void>} */
  async function refresh() {
    const isLatest = refreshes.start();
    const lists = await post("classes/whole");
    if (isLatest()) for (const table of tables) table.show(lists);
  }

  root.querySelectorAll("dialog").forEach(closeOnOutsideClick);
  await refresh();
  new Status(root, state).watch(async () => {
    await refresh().catch(() => {});
    await sleep(BETWEEN_REFRESHES_MS);
  });
  root.dataset.ready = "";
}
