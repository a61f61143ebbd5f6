// The form for a demonstration's procedure. Nothing in it counts until it is saved.

import { download, messageOf, post } from "../api.js";
import { find, make, setText } from "../dom.js";
import { onSubmit } from "../forms.js";
import { Rows } from "./rows.js";

/** @import { Session } from "./session.js" */

// Returns the function that opens it.
/** @param {HTMLElement} root @param {Session} session @param {() => void} addDemonstration */
export function procedureForm(root, session, addDemonstration) {
  const dialog = find(root, "dialog.cv-procedure", HTMLDialogElement);
  const [list, notes, error] = [".cv-rows", ".cv-notes", ".cv-error"].map((each) => find(dialog, each));
  const file = find(dialog, "input[type=file]", HTMLInputElement);
  const namingButton = find(dialog, "[name=naming]");
  const rows = new Rows(list);
  let opened = { comparison_id: 0, seen: 0, rows: "" };
  let isDownload = false;
  const isChanged = () => JSON.stringify(rows.all) !== opened.rows;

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
      rows.show(listing.rows);
      return [...listing.notes, "Look these over, and save them."];
    });

  list.addEventListener("paste", (event) => {
    const [text, at] = [event.clipboardData?.getData("text") ?? "", rows.positionOf(event)];
    if (!text.trim().includes("\n")) return;
    event.preventDefault();
    attempt(async () => {
      const listing = await post("procedure/paste", { text });
      // Bounds that a person has set are worth more than the detector's.
      rows.paste(at, listing.rows, Boolean(opened.seen));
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
    add: () => rows.add(),
    clear() {
      rows.show([]);
      rows.focus(0);
    },
    free: () => rows.show(rows.all.map((row) => ({ ...row, order: "any" }))),
    find: () => replaceAll(post("procedure/find", { comparison_id: opened.comparison_id })),
    naming: () =>
      attempt(async () => {
        if (isDownload && !confirm(`${namingButton.title} Download it?`)) return [];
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
    const { comparison_id, seen } = opened;
    session.say((await post("procedure/save", { comparison_id, seen, rows: rows.filled() })).join(" "));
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
    rows.show(procedure.rows);
    opened = { comparison_id, seen: procedure.revision, rows: JSON.stringify(rows.all) };
    setText(find(dialog, "h2"), `Procedure of ${procedure.name}`);
    setText(find(dialog, ".cv-made"), procedure.credit);
    setText(notes, "");
    Object.assign(namingButton, { title: procedure.naming?.sentence, hidden: !procedure.naming });
    isDownload = Boolean(procedure.naming?.is_download);
    const none = make("small", {}, "None yet. Each timeline that you correct becomes one.");
    find(dialog, ".cv-examples").replaceChildren(
      ...(procedure.examples.length ? procedure.examples.map(example) : [none]),
    );
    dialog.showModal();
    rows.focus((session.selected?.number ?? 1) - 1);
  };
}
