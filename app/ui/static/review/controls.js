// The choice of run, the filter's fields, and the dialogs.

import { download, post } from "../api.js";
import { find, make, percent, setOptions, setPressed, setText, setValue } from "../dom.js";
import { onSubmit, onTypingEnd } from "../forms.js";

/** @import { Session } from "./session.js" */

const VIEWS = { scored: "Scored", queue: "Unlabelled", labels: "Label errors" };
const NOT_CHIPS = ["run", "detector", "view", "reverse"];

/** @param {HTMLElement} root @param {Session} session @param {Buttons} buttons */
export function showControls(root, session, buttons) {
  const [run, by, against] = [".cv-run", ".cv-by", "[name=against]"].map((each) => find(root, each, HTMLSelectElement));
  const search = find(root, "[name=text]", HTMLInputElement);
  const fields = [search, ...root.querySelectorAll("select")].filter((field) => field.matches(".cv-toolbar [name]"));
  for (const field of fields) field.addEventListener("input", () => session.narrow({ [field.name]: field.value }));
  onTypingEnd(search, () => root.focus());
  run.addEventListener("change", () => session.narrow(JSON.parse(run.value), {}));
  by.addEventListener("change", () => {
    session.set({ by: by.value });
    session.refresh();
  });

  let chipsShown = "";
  function showChips() {
    const elsewhere = [...NOT_CHIPS, ...session.ignored, ...fields.map((field) => field.name)];
    const chips = Object.entries(session.filter).filter(([name]) => !elsewhere.includes(name));
    if (String(chips) === chipsShown) return;
    chipsShown = String(chips);
    const elements = chips.map(([name, value]) => {
      const label = `${name.replace("_class", "").replace("_min", " ≥").replace("_max", " ≤")} ${/_m(in|ax)$/.test(name) ? percent(Number(value), 2).replace(/\.?0+%/, "%") : value} ×`;
      return make("button", { onclick: () => session.narrow({ [name]: null }), "aria-pressed": true }, label);
    });
    find(root, ".cv-chips").replaceChildren(...elements);
  }

  session.on("change", () => {
    const { filter, listing, overview, place } = session;
    const runs = listing.runs.map(({ name }) => [JSON.stringify({ run: name }), name]);
    const detectors = listing.detectors.map((detector) => [JSON.stringify({ detector }), `Timelines: ${detector}`]);
    setOptions(run, [...runs, ...detectors]);
    setValue(run, JSON.stringify(filter.run ? { run: filter.run } : { detector: filter.detector }));
    const others = listing.runs.filter(({ name }) => name !== filter.run).map(({ name }) => [name, name]);
    setOptions(against, [["", "no other run"], ...others]);
    for (const field of fields) {
      field.disabled = session.ignored.includes(field.name);
      setValue(field, field.disabled ? "" : (filter[field.name] ?? ""));
    }
    setValue(by, session.settings.by);
    find(root, "[name=change]").hidden = !filter.against;
    if (filter.run) root.dataset.shows = "masks";
    else root.dataset.shows = filter.detector ? "timelines" : "nothing";
    find(root, ".cv-welcome").hidden = root.dataset.shows !== "nothing";
    find(root, ".cv-columns").hidden = root.dataset.shows === "nothing";
    for (const [view, label] of Object.entries(VIEWS)) {
      setText(buttons[view], `${label} ${overview?.counts[view].toLocaleString() ?? ""}`);
      setPressed(buttons[view], view === (filter.view ?? "scored"));
    }
    setPressed(buttons.reverse, filter.reverse);
    const imported = listing.runs.find(({ name }) => name === filter.run)?.imported;
    buttons.resume.hidden = !filter.run || !overview?.unanswered || imported || session.hasLongJob;
    showChips();
    buttons.accept.hidden = buttons.notVisible.hidden = !filter.view;
    const deciding = filter.view ? "Enter accepts · V not visible · " : "";
    const keys = place.open
      ? `${deciding}A tries the next · O opens it in Annotate · W why`
      : "Click a chart or a row to filter.";
    setText(
      find(root, ".cv-hint"),
      filter.run
        ? `Left, the given mask. Right, the accepted mask is solid blue, the prediction dashed orange. ${keys}`
        : "",
    );
  });
}

/** @param {HTMLElement} root @param {Session} session */
export function dialogsFor(root, session) {
  const [creator, importer, exporter, help] = ["new", "import", "export", "help"].map((name) =>
    find(root, `dialog.cv-${name}`, HTMLDialogElement),
  );
  /** @param {string} name */
  async function show(name) {
    session.listing = await post("review/runs", { address: { run: name } });
    await session.narrow(session.listing.filter, {});
  }
  async function offerMatchers() {
    const options = (await post("matchers")).map(({ name, label }) => [name, label]);
    setOptions(find(creator, "[name=matcher]", HTMLSelectElement), options);
  }
  onSubmit(creator, async (fields) => {
    const name = String(fields.get("name"));
    const texts = ["matcher", "takes", "objects", "direction"].map((field) => [field, fields.get(field) ?? undefined]);
    const ticks = ["propagate", "scored_only"].map((field) => [field, fields.has(field)]);
    const options = { ...Object.fromEntries([...texts, ...ticks]), split: fields.get("split") || null };
    await post("review/predict", { name, options });
    await show(name);
  });
  onSubmit(importer, async (fields) => {
    const [headline, ...findings] = (await post("review/import", fields)).split("\n");
    await show(String(fields.get("name")));
    return findings.length ? [headline, ...findings] : session.say(headline);
  });
  onSubmit(exporter, (fields) => download("review/export", { filter: session.filter, format: fields.get("format") }));
  return {
    create() {
      creator.showModal();
      return offerMatchers();
    },
    import: () => importer.showModal(),
    export: () => exporter.showModal(),
    help: () => help.showModal(),
  };
}
