// The form for a demonstration's procedure. Nothing in it counts until it is saved.

import { download, messageOf, post } from "../api.js";
import { find, iconButton, make, setText, targetOf } from "../dom.js";
import { onSubmit } from "../forms.js";

/** @import { Session } from "./session.js" */

/** @type {Row} */
const BLANK = { text: "", start: "", end: "", order: "after", needs: "", name: "" };
const ORDERS = { after: "After the steps above", any: "In any order with the one above", only: "After only steps…" };

// Returns the function that opens it.
/** @param {HTMLElement} root @param {Session} session @param {() => void} addDemonstration */
export function procedureForm(root, session, addDemonstration) {
  const dialog = find(root, "dialog.cv-procedure", HTMLDialogElement);
  const [list, notes, error] = [".cv-rows", ".cv-notes", ".cv-error"].map((each) => find(dialog, each));
  const file = find(dialog, "input[type=file]", HTMLInputElement);
  const namingButton = find(dialog, "[name=naming]");
  /** @type {Row[]} */
  let rows = [];
  let opened = { comparison_id: 0, seen: 0, rows: "" };
  const isChanged = () => JSON.stringify(rows) !== opened.rows;

  /** @param {Row} row @param {"text" | "start" | "end" | "needs"} name @param {string} label @param {string} placeholder */
  function field(row, name, label, placeholder) {
    const oninput = () => Object.assign(row, { [name]: input.value });
    const attributes = { class: `cv-row-${name}`, value: row[name], maxlength: 2000, "aria-label": label };
    const input = make("input", { ...attributes, placeholder, oninput });
    return input;
  }

  /** @param {Row} row @param {number} at */
  function line(row, at) {
    const step = `step ${at + 1}`;
    const options = Object.entries(ORDERS).filter(([value]) => at || value !== "any");
    const order = make("select", { "aria-label": `Order of ${step}` });
    order.append(
      ...options.map(([value, label]) => make("option", { value }, at || value !== "after" ? label : "First")),
    );
    order.value = row.order;
    order.addEventListener("change", () => {
      row.order = order.value;
      render(at, row.order === "only" ? ".cv-row-needs" : "select");
    });
    const text = field(row, "text", `Text of ${step}`, row.name || "What is done");
    const grouped = row.order === "any" || rows[at + 1]?.order === "any";
    return make(
      "li",
      { "data-order": row.order, "data-grouped": grouped },
      make("b", {}, String(at + 1)),
      text,
      field(row, "start", `Start of ${step}`, "find"),
      field(row, "end", `End of ${step}`, ""),
      make("span", {}, order, field(row, "needs", `Steps that ${step} needs`, "none")),
      Object.assign(
        iconButton("bin", `Remove ${step}`, () => splice(at, 1)),
        { type: "button" },
      ),
    );
  }

  /** @param {number} [at] */
  function render(at, control = ".cv-row-text") {
    if (!rows.length) rows = [{ ...BLANK }];
    if (rows[0].order === "any") rows[0].order = "after";
    list.replaceChildren(...rows.map(line));
    if (at !== undefined) find(list.children[Math.min(at, rows.length - 1)], control).focus();
  }

  // The numbers that steps need go on meaning the same steps.
  /** @param {number} at @param {number} removed @param {Row[]} added */
  function splice(at, removed, added = []) {
    /** @param {number} number */
    function renumbered(number) {
      if (number <= at || number > rows.length) return [number];
      return number <= at + removed ? [] : [number + added.length - removed];
    }
    for (const row of rows) {
      const each = row.needs.replace(/(\d{1,3})\s*-\s*(\d{1,3})/g, (_, from, to) =>
        Array.from({ length: to - from + 1 }, (_, n) => Number(from) + n).join(),
      );
      row.needs = (each.match(/\d+/g) ?? []).map(Number).flatMap(renumbered).join(", ");
    }
    for (const row of added) row.needs = row.needs.replace(/\d+/g, (number) => String(Number(number) + at));
    if (removed && !added.length && rows[at].order !== "any" && rows[at + 1]?.order === "any")
      rows[at + 1].order = "after";
    rows.splice(at, removed, ...added);
    render(at + Math.max(added.length - 1, 0));
  }

  // Shows what `act` has to say, or why it failed.
  /** @param {() => Promise<string[]>} act */
  async function attempt(act) {
    setText(error, "");
    setText(notes, "Working…");
    try {
      setText(notes, (await act()).join(" "));
    } catch (failure) {
      setText(notes, "");
      setText(error, messageOf(failure));
    }
  }

  /** @param {Promise<StepListing>} asked */
  const replaceAll = (asked) =>
    attempt(async () => {
      const listing = await asked;
      rows = listing.rows;
      render();
      return [...listing.notes, "Look these over, and save them."];
    });

  /** @param {Event} event */
  const rowOf = (event) => [...list.children].findIndex((each) => each.contains(targetOf(event)));
  list.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.isComposing || !targetOf(event).matches(".cv-row-text")) return;
    event.preventDefault();
    const next = rowOf(event) + 1;
    if (event.ctrlKey || event.metaKey) find(dialog, "form", HTMLFormElement).requestSubmit();
    else if (next === rows.length || event.shiftKey) splice(next, 0, [{ ...BLANK }]);
    else render(next);
  });
  list.addEventListener("paste", (event) => {
    const [text, at] = [event.clipboardData?.getData("text") ?? "", rowOf(event)];
    if (!text.trim().includes("\n")) return;
    event.preventDefault();
    attempt(async () => {
      const listing = await post("procedure/paste", { text });
      // Pasted over steps that nobody has named, a list is the whole procedure. Bounds that a person set are kept.
      const unnamed = rows.every((row) => !row.text);
      if (unnamed && opened.seen && rows.length === listing.rows.length) {
        for (const [n, row] of listing.rows.entries())
          if (!row.start) Object.assign(row, { start: rows[n].start, end: rows[n].end });
      }
      if (unnamed) splice(0, rows.length, listing.rows);
      else if (rows[at].text || rows[at].start) splice(at + 1, 0, listing.rows);
      else splice(at, 1, listing.rows);
      return listing.notes;
    });
  });
  file.addEventListener("change", () => {
    const fields = new FormData();
    for (const chosen of file.files ?? []) fields.append("file", chosen);
    file.value = "";
    if (fields.has("file")) replaceAll(post("procedure/read", fields));
  });

  /** @param {string} format */
  const exporter = (format) => () =>
    attempt(async () => {
      if (isChanged()) throw new Error("Save the steps first.");
      return download("procedure/export", { comparison_id: opened.comparison_id, format });
    });
  const mayLeave = () => !isChanged() || confirm("Leave without saving the steps?");
  /** @type {Record<string, () => unknown>} */
  const commands = {
    add: () => splice(rows.length, 0, [{ ...BLANK }]),
    clear: () => splice(0, rows.length, [{ ...BLANK }]),
    free() {
      for (const row of rows) row.order = "any";
      render();
    },
    find: () => replaceAll(post("procedure/find", { comparison_id: opened.comparison_id })),
    naming: () =>
      attempt(async () => {
        if (!confirm(`${namingButton.title} Download it?`)) return [];
        await post("procedure/name", { comparison_id: opened.comparison_id });
        return ["The names will appear on the timeline, for the steps that you leave without text."];
      }),
    import: () => file.click(),
    csv: exporter("csv"),
    vtt: exporter("vtt"),
    demonstrate() {
      if (!mayLeave()) return;
      dialog.close();
      addDemonstration();
    },
  };
  for (const [name, run] of Object.entries(commands)) find(dialog, `[name=${name}]`).addEventListener("click", run);
  dialog.addEventListener("cancel", (event) => event.target !== dialog || mayLeave() || event.preventDefault());
  // A slip of the pointer past the edge must not lose what was typed.
  dialog.addEventListener(
    "click",
    (event) => event.target === dialog && isChanged() && event.stopImmediatePropagation(),
  );
  onSubmit(dialog, async () => {
    if (!isChanged()) return;
    for (let at = rows.length - 1; at >= 0; at--) if (!rows[at].text && !rows[at].start) splice(at, 1);
    const { comparison_id, seen } = opened;
    const filled = rows.filter((row) => row.text || row.start);
    session.say((await post("procedure/save", { comparison_id, seen, rows: filled })).join(" "));
    await session.open();
  });

  /** @param {Example} example */
  function example({ id, name, state, accepted }) {
    function onclick() {
      if (!mayLeave()) return;
      dialog.close();
      session.open(id);
    }
    return make("button", { type: "button", title: `${name}: ${state}, ${accepted} accepted`, onclick }, name);
  }

  return async () => {
    await session.outbox.drained();
    if (!session.comparison) return;
    const comparison_id = session.comparison.id;
    const procedure = await post("procedure/open", { comparison_id });
    rows = procedure.rows;
    render();
    opened = { comparison_id, seen: procedure.revision, rows: JSON.stringify(rows) };
    setText(find(dialog, "h2"), `Procedure of ${procedure.name}`);
    setText(find(dialog, ".cv-made"), procedure.credit);
    setText(notes, "");
    Object.assign(namingButton, { title: procedure.naming, hidden: !procedure.naming });
    const none = make("small", {}, "None yet. Each timeline that you correct becomes one.");
    find(dialog, ".cv-examples").replaceChildren(
      ...(procedure.examples.length ? procedure.examples.map(example) : [none]),
    );
    dialog.showModal();
    find(list.children[(session.selected?.number ?? 1) - 1] ?? list, ".cv-row-text").focus();
  };
}
