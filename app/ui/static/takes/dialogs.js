// Adding footage, and finding it again when it has moved.

import { post, upload } from "../api.js";
import { find, setText } from "../dom.js";
import { onSubmit } from "../forms.js";

// Returns the function that opens the dialog: for a new take, or for more exo views of one.
/** @param {HTMLElement} root @param {(takeId: number, isNew: boolean) => unknown} added */
export function footageDialog(root, added) {
  const dialog = find(root, "dialog.cv-footage", HTMLDialogElement);
  const form = find(dialog, "form", HTMLFormElement);
  const source = find(form, "[name=source]", HTMLSelectElement);
  const roles = ["ego", "exo"].map((role) => ({
    files: find(form, `[data-role=${role}] input`, HTMLInputElement),
    paths: find(form, `[name=${role}]`, HTMLTextAreaElement),
  }));
  /** @type {number | null} */
  let takeId = null;

  function showSource() {
    for (const { files, paths } of roles) {
      files.value = "";
      files.webkitdirectory = source.value === "folders";
      [files.hidden, paths.hidden] = [source.value === "paths", source.value !== "paths"];
    }
    find(form, ".cv-fps").hidden = source.value === "files";
  }

  source.addEventListener("change", showSource);
  onSubmit(dialog, async (fields) => {
    const given = roles.map(({ files, paths }) =>
      files.hidden ? paths.value.split("\n") : upload([...(files.files ?? [])]),
    );
    const [ego, exo] = await Promise.all(given);
    const about = { source: source.value, name: String(fields.get("name")), fps: Number(fields.get("fps")) || null };
    await added(await post("takes/footage", { ...about, ego, exo, take_id: takeId }), takeId === null);
  });
  /** @param {number | null} id */
  return (id) => {
    takeId = id;
    form.reset();
    showSource();
    setText(find(form, "h2"), id ? "Add exo views" : "New take");
    for (const each of ["[data-role=ego]", ".cv-named"]) find(form, each).hidden = Boolean(id);
    dialog.showModal();
  };
}

/** @param {HTMLElement} root */
export function relinkDialog(root) {
  const dialog = find(root, "dialog.cv-relink", HTMLDialogElement);
  onSubmit(dialog, (fields) => post("takes/relink", { path: String(fields.get("path")) }));
  return () => dialog.showModal();
}
