// The choice of run, the filter's fields, and the dialogs.

import { download, post } from "../api.js";
import { make, setText } from "../dom.js";
import { onSubmit } from "../forms.js";

const VIEWS = { scored: "Scored", queue: "Queue", labels: "Label errors" };
const NOT_CHIPS = ["run", "detector", "view", "reverse"];

export function showControls(root, session, buttons) {
  const find = (name) => root.querySelector(`.cv-${name}`);
  const fields = [...root.querySelectorAll(".cv-toolbar [name]")];
  for (const field of fields) field.addEventListener("input", () => session.narrow({ [field.name]: field.value }));
  root.querySelector("[name=text]").addEventListener("keydown", (event) => ["Enter", "Escape"].includes(event.key) && (event.preventDefault(), root.focus()));
  find("run").addEventListener("change", (event) => session.narrow(JSON.parse(event.target.value), {}));
  find("by").addEventListener("change", (event) => (session.set({ by: event.target.value }), session.refresh()));
  const offer = (select, options) => {
    const listed = JSON.stringify(options);
    if (select.offered !== listed) select.replaceChildren(...options.map(([value, label]) => make("option", { value }, label)));
    select.offered = listed;
  };
  const choose = (field, value) => field.value !== value && (field.value = value);

  session.on("change", () => {
    const { filter, listing, overview, place } = session;
    const runs = listing.runs.map(({ name }) => [JSON.stringify({ run: name }), name]);
    offer(find("run"), [...runs, ...listing.detectors.map((detector) => [JSON.stringify({ detector }), `Timelines: ${detector}`])]);
    choose(find("run"), JSON.stringify(filter.run ? { run: filter.run } : { detector: filter.detector }));
    offer(fields[0], [["", "no other run"], ...listing.runs.filter(({ name }) => name !== filter.run).map(({ name }) => [name, name])]);
    for (const field of fields) {
      field.disabled = session.ignored.includes(field.name);
      choose(field, field.disabled ? "" : (filter[field.name] ?? ""));
    }
    choose(find("by"), session.settings.by);
    root.querySelector("[name=change]").hidden = !filter.against;
    root.dataset.shows = filter.run ? "masks" : filter.detector ? "timelines" : "nothing";
    find("welcome").hidden = root.dataset.shows !== "nothing";
    find("columns").hidden = !find("welcome").hidden;
    for (const [view, label] of Object.entries(VIEWS)) {
      setText(buttons[view], `${label} ${overview?.counts?.[view].toLocaleString() ?? ""}`);
      buttons[view].ariaPressed = view === (filter.view ?? "scored");
    }
    buttons.reverse.ariaPressed = Boolean(filter.reverse);
    const imported = listing.runs.find(({ name }) => name === filter.run)?.imported;
    buttons.resume.hidden = !filter.run || !overview?.unanswered || imported || session.jobs?.some((job) => job.running && job.long);
    const chips = Object.entries(filter).filter(([name]) => ![...NOT_CHIPS, ...session.ignored].includes(name) && !fields.some((field) => field.name === name));
    if (find("chips").shown !== String(chips)) {
      const chip = ([name, value]) => make("button", { onclick: () => session.narrow({ [name]: null }), "aria-pressed": true }, `${name.replace("_class", "").replace("_min", " ≥").replace("_max", " ≤")} ${value} ×`);
      find("chips").replaceChildren(...chips.map(chip));
    }
    find("chips").shown = String(chips);
    buttons.accept.hidden = buttons.notVisible.hidden = !filter.view;
    const deciding = filter.view ? "Enter accepts · V not visible · " : "";
    const keys = place.open ? `${deciding}A tries the next · O opens it in Correspond · W why` : "Click a chart or a row to filter.";
    setText(find("hint"), filter.run ? `Query, then target. Truth is solid blue, the prediction dashed orange. ${keys}` : "");
  });
}

export function dialogsFor(root, session) {
  const [creator, importer, exporter, help] = ["new", "import", "export", "help"].map((name) => root.querySelector(`dialog.cv-${name}`));
  const show = async (name) => {
    session.listing = await post("review/runs", { address: { run: name } });
    await session.narrow(session.listing.filter, {});
  };
  onSubmit(creator, async (fields) => {
    const texts = Object.fromEntries(["matcher", "takes", "objects", "direction"].map((name) => [name, fields[name].value]));
    const options = { ...texts, split: fields.split.value || null, propagate: fields.propagate.checked, scored_only: fields.scored_only.checked };
    await post("review/predict", { name: fields.name.value, options });
    await show(fields.name.value);
  });
  onSubmit(importer, async (fields) => {
    const [headline, ...findings] = (await post("review/import", new FormData(importer.firstElementChild))).split("\n");
    await show(fields.name.value);
    return findings.length ? [headline, ...findings] : session.say(headline);
  });
  onSubmit(exporter, ({ format }) => download("review/export", { filter: session.filter, format: format.value }));
  return Object.fromEntries(Object.entries({ create: creator, import: importer, export: exporter, help }).map(([name, dialog]) => [name, () => dialog.showModal()]));
}
