// The Team tab: who has which take, and how far each has come.

import { post, sleep } from "../api.js";
import { find, make, setOptions, setText } from "../dom.js";
import { openTake } from "../navigation.js";
import { RequestSeries } from "../requests.js";
import { TabState } from "../state.js";
import { Status } from "../status.js";
import { join } from "../visit.js";

// While others work, the tables are counted again no more often than this.
const BETWEEN_REFRESHES_MS = 3000;

/** @param {HTMLSelectElement} select @returns {string | null} */
const chosenIn = (select) => JSON.parse(select.value || "null");
/** @param {string[]} names */
const same = (names) => names.map((name) => [name, name]);
/** @param {...number} counts */
const numbers = (...counts) =>
  counts.map((count) => make("td", { class: "cv-number" }, count ? count.toLocaleString("en") : "–"));

// An option's value is JSON, so that no name can be taken for "anyone" or "nobody".
/** @param {HTMLSelectElement} select @param {(string | null)[][]} options */
function offer(select, options, value = chosenIn(select)) {
  const encoded = options.map(([each, label]) => [JSON.stringify(each), String(label)]);
  setOptions(select, encoded);
  select.value = JSON.stringify(options.some(([each]) => each === value) ? value : options[0][0]);
}

/** @param {HTMLElement} element */
export async function start(element) {
  const root = find(element, ".cv");
  const { key, account } = await join(root);
  const [search, all] = ["[name=containing]", ".cv-all"].map((each) => find(root, each, HTMLInputElement));
  const [whose, status, give, mark] = ["[name=assignee]", "[name=status]", ".cv-give", ".cv-mark"].map((each) =>
    find(root, each, HTMLSelectElement),
  );
  const [earlier, later] = [".cv-earlier", ".cv-later"].map((each) => find(root, each, HTMLButtonElement));
  const refreshes = new RequestSeries();
  let first = 0;
  /** @type {TeamProgress} */
  let shown;
  /** @type {Set<number>} */
  let chosen = new Set();
  /** @type {Map<number, ReturnType<typeof newRow>>} */
  let rows = new Map();

  /** @returns {Promise<void>} */
  async function refresh() {
    const isLatest = refreshes.start();
    const filter = { containing: search.value, assignee: chosenIn(whose), status: chosenIn(status), start: first };
    const progress = await post("team/progress", filter);
    if (!isLatest()) return;
    shown = progress;
    chosen = new Set(progress.found.filter((id) => chosen.has(id)));
    if (first && !progress.takes.length) return turnTo(0);
    render();
  }

  /** @param {number} index */
  function turnTo(index) {
    first = index;
    return refresh();
  }

  /** @param {number[]} take_ids @param {Assignment} fields */
  const assign = (take_ids, fields) => post("team/assign", { take_ids, ...fields }).finally(refresh);

  /** @param {number} id */
  function newRow(id) {
    const tick = make("input", { type: "checkbox", "aria-label": "Choose" });
    tick.addEventListener("change", () => {
      if (tick.checked) chosen.add(id);
      else chosen.delete(id);
      render();
    });
    const name = make("button", { title: "Open in Correspond", onclick: () => openTake({ take_id: id }) });
    const [assignee, status] = ["assignee", "status"].map((field) => {
      const select = make("select", { "aria-label": field });
      select.addEventListener("change", () => assign([id], { [field]: chosenIn(select) }));
      return select;
    });
    const cells = [tick, name, assignee, status].map((each) => make("td", {}, each));
    return { tick, name, assignee, status, element: make("tr", {}, ...cells) };
  }

  function render() {
    const { takes, people, found, assignable, statuses, page } = shown;
    const nobody = ["", "nobody"];
    const names = people.map((person) => person.name).filter(Boolean);
    offer(whose, [[null, "Anyone's"], ...same(names), ["", "Nobody's"]]);
    offer(status, [[null, "Any status"], ...same(statuses)]);
    offer(give, [[null, "Assign to…"], ...same(assignable), nobody], null);
    offer(mark, [[null, "Mark as…"], ...same(statuses)], null);
    give.disabled = mark.disabled = !chosen.size;
    // Rows are kept, so that another person's edit does not close a menu that is open.
    const before = rows;
    rows = new Map();
    for (const take of takes) {
      const row = before.get(take.take_id) ?? newRow(take.take_id);
      rows.set(take.take_id, row);
      row.tick.checked = chosen.has(take.take_id);
      setText(row.name, take.name);
      const assignees = new Set(assignable).add(take.assignee ?? "");
      offer(row.assignee, [nobody, ...same([...assignees].filter(Boolean))], take.assignee ?? "");
      offer(row.status, same(statuses), take.status);
      for (const old of row.element.querySelectorAll(".cv-number")) old.remove();
      row.element.append(...numbers(take.decided, take.suggested, take.doubtful));
    }
    if ([...before.keys()].join() !== [...rows.keys()].join()) {
      find(root, ".cv-takes tbody").replaceChildren(...[...rows.values()].map((row) => row.element));
    }
    const personRows = people.map(({ name, takes, decided }) => {
      const onclick = () => {
        whose.value = JSON.stringify(name);
        turnTo(0);
      };
      const button = make("button", { onclick }, name || "nobody");
      return make("tr", {}, make("td", {}, button), ...numbers(...Object.values(takes), decided));
    });
    find(root, ".cv-people tbody").replaceChildren(...personRows);
    all.checked = chosen.size > 0 && chosen.size === found.length;
    setText(find(root, ".cv-chosen"), `${chosen.size.toLocaleString("en")} chosen`);
    const range = `${first + 1} to ${first + takes.length} of ${found.length.toLocaleString("en")}`;
    setText(find(root, ".cv-count"), takes.length ? range : "No takes");
    earlier.disabled = !first;
    later.disabled = first + page >= found.length;
  }

  for (const field of [search, whose, status]) field.addEventListener("input", () => turnTo(0));
  all.addEventListener("change", () => {
    chosen = new Set(all.checked ? shown.found : []);
    render();
  });
  give.addEventListener("change", () => assign([...chosen], { assignee: chosenIn(give) }));
  mark.addEventListener("change", () => assign([...chosen], { status: chosenIn(mark) }));
  earlier.addEventListener("click", () => turnTo(first - shown.page));
  later.addEventListener("click", () => turnTo(first + shown.page));
  find(root, ".cv-alone").hidden = Boolean(account);
  await refresh();
  new Status(root, new TabState(key, "team", {}, {})).watch(async () => {
    await refresh().catch(() => {});
    await sleep(BETWEEN_REFRESHES_MS);
  });
  root.dataset.ready = "";
}
