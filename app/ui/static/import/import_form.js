// The form that imports.

import { post, upload } from "../api.js";
import { counted, find, setText } from "../dom.js";
import { takePicker } from "../pickers.js";
import { Task } from "../task.js";

/** @param {HTMLFormElement} form */
export function importForm(form) {
  const source = find(form, "[name=source]", HTMLSelectElement);
  const [drop, chooser] = [find(form, ".cv-drop"), find(form, "[type=file]", HTMLInputElement)];
  const take = takePicker(find(form, ".cv-one-take"));
  const task = new Task(form, "import");
  /** @type {File[]} */
  let files = [];

  /** @param {Iterable<File>} chosen */
  function choose(chosen) {
    files = [...chosen];
    chooser.value = "";
    if (files.length) source.value = "files";
    render();
  }

  function render() {
    const megabytes = files.reduce((sum, file) => sum + file.size, 0) / 1e6;
    const size = `${Math.max(megabytes, 0.1).toLocaleString("en", { maximumFractionDigits: 1 })} MB`;
    const what = files.length === 1 ? files[0].name : counted(files.length, "file");
    setText(find(drop, "p"), files.length ? `${what}, ${size}` : "Drop a zip archive here, or the files of one folder");
    [drop.hidden, find(form, ".cv-path").hidden] = [source.value === "path", source.value !== "path"];
  }

  source.addEventListener("change", render);
  find(drop, "button").addEventListener("click", () => chooser.click());
  chooser.addEventListener("change", () => choose(chooser.files ?? []));
  for (const name of /** @type {const} */ (["dragover", "dragleave", "drop"])) {
    form.addEventListener(name, (event) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      drop.toggleAttribute("data-over", name === "dragover");
      if (name !== "drop") return;
      if (![...event.dataTransfer.items].some((item) => item.webkitGetAsEntry()?.isDirectory))
        return choose(event.dataTransfer.files);
      choose([]);
      setText(find(drop, "p"), "That is a folder. Drop it as a zip archive, or give its path on the server.");
    });
  }
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const fields = new FormData(form);
    task.start(async (signal) =>
      post("transfer/import", {
        uploads: drop.hidden ? null : await upload(files, (share) => task.show("Uploading", share), signal),
        path: fields.get("path"),
        media: fields.get("media"),
        fps: Number(fields.get("fps")) || null,
        skip_bad_labels: fields.has("skip_bad_labels"),
        classes: fields.has("classes"),
        take_id: take.ids[0] ?? null,
      }),
    );
  });
  render();
  task.resume();
}
