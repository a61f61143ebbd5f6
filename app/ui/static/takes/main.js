// Starts the Takes tab: one table of what there is, who has it, and how far it has come.

import { addressOf, askedOf } from "../address.js";
import { post, sleep } from "../api.js";
import { chosenIn, offer, SPLITS, same } from "../choices.js";
import { find, make, setText, setValue } from "../dom.js";
import { closeOnOutsideClick } from "../forms.js";
import { RequestSeries } from "../requests.js";
import { TabState } from "../state.js";
import { Status } from "../status.js";
import { join } from "../visit.js";
import { footageDialog, relinkDialog } from "./dialogs.js";
import { Editor } from "./editor.js";
import { TakeRows } from "./rows.js";
import { Selection } from "./selection.js";

// While others work, the tables are counted again no more often than this.
const BETWEEN_REFRESHES_MS = 3000;
const FLAGS = ["commented", "removed"];
// In the address, where an empty name could not stand.
const NOBODY = " ";

/** @param {HTMLElement} element */
export async function start(element) {
  const root = find(element, ".cv");
  const { key, account } = await join(root);
  const state = new TabState(key, "takes", {}, {});
  const search = find(root, "[name=containing]", HTMLInputElement);
  const [earlier, later] = [".cv-earlier", ".cv-later"].map((each) => find(root, each, HTMLButtonElement));
  const refreshes = new RequestSeries();
  /** @type {Record<string, string>} */
  let filter = askedOf("takes") ?? {};
  /** @type {TakeTable} */
  let shown;

  /** @param {Promise<string[] | null>} request */
  const change = (request) =>
    request
      .then((lines) => state.say(lines?.join(" ") ?? ""))
      .catch((error) => state.fail(error))
      .then(() => refresh());
  const addFootage = footageDialog(root, async (takeId, isNew) => {
    if (isNew) await narrow({}, Number.MAX_SAFE_INTEGER);
    else await editor.open(takeId);
    state.say(isNew ? `Added take ${takeId}.` : "Added.");
  });
  const editor = new Editor(root, () => refresh(), addFootage);
  const selection = new Selection(root, change, () => render());
  const rows = new TakeRows(root, selection, change, (id) => editor.open(id));
  const say = addressOf("takes", "", (fields) => narrow(fields));

  /** @returns {Promise<void>} */
  async function refresh(start = shown?.start ?? 0) {
    const isLatest = refreshes.start();
    const wanted = { ...filter, assignee: filter.assignee === NOBODY ? "" : filter.assignee };
    const table = await post("takes/table", { filter: wanted, start });
    if (!isLatest()) return;
    shown = table;
    render();
    editor.refresh();
  }

  /** @param {Record<string, string | null>} fields */
  function narrow(fields, start = 0) {
    filter = Object.fromEntries(Object.entries(fields).flatMap(([name, value]) => (value ? [[name, value]] : [])));
    say(filter);
    return refresh(start);
  }

  function render() {
    const { people, found, statuses, page, start, classes } = shown;
    const names = people.map((person) => person.name).filter(Boolean);
    const menus = {
      assignee: [[null, "Anyone's"], ...same(names), [NOBODY, "Nobody's"]],
      status: [[null, "Any status"], ...same(statuses)],
      split: [[null, "Any split"], ...SPLITS],
      class_id: [[null, "Any class"], ...classes.map(([id, name]) => [String(id), name])],
    };
    for (const [name, options] of Object.entries(menus)) {
      const menu = find(root, `.cv-toolbar [name=${name}]`, HTMLSelectElement);
      offer(menu, options, filter[name] ?? null);
      menu.hidden = options.length < 2;
    }
    if (search !== document.activeElement) setValue(search, filter.containing ?? "");
    for (const name of FLAGS) find(root, `[name=${name}]`, HTMLInputElement).checked = name in filter;
    selection.show(shown, "removed" in filter);
    rows.show(shown, "removed" in filter);
    find(root, ".cv-people tbody").replaceChildren(...people.map(personRow));
    const range = `${start + 1} to ${start + shown.rows.length} of ${found.length.toLocaleString("en")}`;
    setText(find(root, ".cv-count"), found.length ? range : "No takes");
    const why = Object.keys(filter).length
      ? "No take fits this filter."
      : "No takes yet. Add one, or import a data set.";
    setText(find(root, ".cv-empty"), found.length ? "" : why);
    earlier.disabled = !start;
    later.disabled = start + page >= found.length;
  }

  /** @param {TakeTable["people"][number]} person */
  function personRow({ name, role, takes, decided }) {
    const onclick = () => narrow({ ...filter, assignee: name || NOBODY });
    const counts = [takes["to do"] + takes["in progress"] + takes["sent back"], takes.done, takes.reviewed, decided];
    const cells = counts.map((count) => make("td", { class: "cv-number" }, count ? count.toLocaleString("en") : "–"));
    return make(
      "tr",
      {},
      make("td", {}, make("button", { onclick }, name || "nobody"), make("small", {}, role ?? "")),
      ...cells,
    );
  }

  find(root, ".cv-toolbar").addEventListener("input", ({ target }) => {
    if (target instanceof HTMLSelectElement) narrow({ ...filter, [target.name]: chosenIn(target) });
    if (!(target instanceof HTMLInputElement)) return;
    const ticked = target.checked ? "true" : "";
    narrow({ ...filter, [target.name]: target === search ? search.value : ticked });
  });
  earlier.addEventListener("click", () => refresh(Math.max(shown.start - shown.page, 0)));
  later.addEventListener("click", () => refresh(shown.start + shown.page));
  find(root, ".cv-create").addEventListener("click", () => addFootage(null));
  find(root, ".cv-moved").addEventListener("click", relinkDialog(root));
  find(root, ".cv-alone").hidden = Boolean(account);
  root.querySelectorAll("dialog").forEach(closeOnOutsideClick);
  const status = new Status(root, state);
  await narrow(filter).catch((error) => {
    state.fail(error);
    return narrow({});
  });
  status.watch(async () => {
    await refresh().catch(() => {});
    await sleep(BETWEEN_REFRESHES_MS);
  });
  root.dataset.ready = "";
}
