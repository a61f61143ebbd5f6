// Starts the Pre-label tab: the form, and beside it where each take stands.

import { addressOfFile, post, sleep } from "../api.js";
import { counted, find, make, setText } from "../dom.js";
import { openQueue, openTake } from "../navigation.js";
import { classPicker, linkedTakePicker } from "../pickers.js";
import { RequestSeries } from "../requests.js";
import { TabState } from "../state.js";
import { Status } from "../status.js";
import { Task } from "../task.js";
import { join } from "../visit.js";

const BETWEEN_REFRESHES_MS = 3000;

/** @param {HTMLElement} element */
export async function start(element) {
  const root = find(element, ".cv");
  const state = new TabState((await join(root)).key, "prelabel", {}, {});
  const status = new Status(root, state);
  const form = find(root, "form", HTMLFormElement);
  const [every, most, again] = ["every", "most", "again"].map((name) => find(form, `[name=${name}]`, HTMLInputElement));
  const queue = find(root, ".cv-waiting-work");
  const [takes, classes] = [await linkedTakePicker(form, "prelabel", (error) => state.fail(error)), classPicker(form)];
  const refreshes = new RequestSeries();
  let listed = "";

  async function refresh() {
    const isLatest = refreshes.start();
    const [overview, waiting] = await Promise.all([post("prelabel/overview"), post("queue", { with_item: false })]);
    if (!isLatest()) return;
    [every.defaultValue, most.defaultValue] = [overview.usual.every, overview.usual.most].map(String);
    const counts = Object.entries(overview.counts).map(([name, count]) => `${count.toLocaleString("en")} ${name}`);
    setText(find(root, ".cv-count"), counts.length ? `Takes: ${counts.join(", ")}` : "No takes");
    queue.hidden = !waiting.objects;
    setText(queue, `Go through ${counted(waiting.objects, "object")} with suggestions`);
    if (JSON.stringify(overview.takes) === listed) return;
    listed = JSON.stringify(overview.takes);
    find(root, "tbody").replaceChildren(...overview.takes.map(row));
  }

  const task = new Task(form, "prelabel", () => refresh().catch(() => {}));
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const options = { every: every.valueAsNumber, most: most.valueAsNumber, again: again.checked };
    task.start(() => post("prelabel/takes", { take_ids: takes.ids, classes: classes.names, ...options }));
  });
  queue.addEventListener("click", openQueue);
  await refresh();
  task.resume();
  status.watch(async () => {
    await refresh().catch(() => {});
    await sleep(BETWEEN_REFRESHES_MS);
  });
  root.dataset.ready = "";
}

/** @param {PrelabelOverview["takes"][number]} take */
function row({ id, name, state, remark, first_view }) {
  const onclick = () => openTake({ take_id: id });
  const src = addressOfFile("takes/thumbnail", { view: String(first_view) });
  return make(
    "tr",
    {},
    make("td", {}, make("img", { class: "cv-thumbnail", alt: "", loading: "lazy", src, onclick })),
    make("td", {}, make("button", { title: name, onclick }, name)),
    make("td", { "data-state": state }, state),
    make("td", { class: "cv-remark" }, remark),
  );
}
