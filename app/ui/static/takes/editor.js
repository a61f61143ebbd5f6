// One take's settings. Each is saved as it is changed.

import { messageOf, post } from "../api.js";
import { counted, find, iconButton, make, setText, setValue } from "../dom.js";
import { openTake } from "../navigation.js";
import { RequestSeries } from "../requests.js";

export class Editor {
  #takeId = 0;
  // What each part was last filled with. A field keeps what is typed in it, unless what it stands for has changed.
  #filled = { name: "", views: "" };
  #loads = new RequestSeries();

  /** @param {HTMLElement} root @param {() => unknown} changed @param {(takeId: number) => void} addViews */
  constructor(root, changed, addViews) {
    const dialog = find(root, "dialog.cv-editor", HTMLDialogElement);
    this.dialog = dialog;
    this.changed = changed;
    this.name = find(dialog, "[name=name]", HTMLInputElement);
    this.unit = find(dialog, ".cv-unit", HTMLSelectElement);
    find(dialog, "form").addEventListener("submit", (event) => {
      event.preventDefault();
      this.#save(post("takes/rename", { take_id: this.#takeId, name: this.name.value }));
    });
    const files = find(dialog, "[type=file]", HTMLInputElement);
    files.addEventListener("change", () => {
      const body = new FormData();
      body.append("take_id", String(this.#takeId));
      for (const file of files.files ?? []) body.append("files", file);
      files.value = "";
      this.#save(post("takes/calibrate", body));
    });
    /** @param {"sync" | "estimate" | "uncalibrate"} route */
    const ask = (route) => () => this.#save(post(`takes/${route}`, { take_id: this.#takeId }));
    const buttons = {
      sync: ask("sync"),
      estimate: ask("estimate"),
      uncalibrate: ask("uncalibrate"),
      calibrate: () => files.click(),
      more: () => addViews(this.#takeId),
      open: () => {
        dialog.close();
        openTake({ take_id: this.#takeId });
      },
    };
    for (const [name, act] of Object.entries(buttons)) find(dialog, `.cv-${name}`).addEventListener("click", act);
  }

  /** @param {number} takeId */
  async open(takeId) {
    this.#takeId = takeId;
    this.#filled = { name: "", views: "" };
    this.#tell([]);
    await this.#load();
    if (!this.dialog.open) this.dialog.showModal();
  }

  refresh() {
    if (this.dialog.open) this.#load().catch(() => {});
  }

  /** @param {string[]} lines */
  #tell(lines, error = "") {
    find(this.dialog, ".cv-outcome").replaceChildren(...lines.map((line) => make("p", {}, line)));
    setText(find(this.dialog, ".cv-error"), error);
  }

  /** @param {Promise<string[]>} request */
  async #save(request) {
    this.#tell(["Working…"]);
    try {
      const lines = await request;
      await this.#load();
      this.#tell(lines.length ? lines : ["Begun. The status bar shows how far it is."]);
    } catch (error) {
      this.#tell([], messageOf(error));
    }
    this.changed();
  }

  async #load() {
    const isLatest = this.#loads.start();
    const take = await post("takes/details", { take_id: this.#takeId });
    if (!isLatest()) return;
    const filled = { name: take.name, views: JSON.stringify([take.views, take.removed_views]) };
    if (filled.name !== this.#filled.name) setValue(this.name, take.name);
    if (filled.views !== this.#filled.views) this.#showViews(take);
    this.#filled = filled;
    setText(find(this.dialog, ".cv-calibration"), take.cameras.join(" "));
    find(this.dialog, ".cv-open").hidden = take.removed;
  }

  /** @param {TakeDetails} take */
  #showViews(take) {
    const body = find(this.dialog, "tbody");
    const focused = body.querySelector(":focus")?.ariaLabel;
    /** @param {string} name @param {boolean} removed */
    const hide = (name, removed) => () => this.#save(post("takes/remove_view", { take_id: take.id, name, removed }));
    body.replaceChildren(...take.views.map((view) => this.#row(view, hide(view.name, true))));
    for (const field of body.querySelectorAll("input")) if (field.ariaLabel === focused) field.focus();
    const restoring = take.removed_views.map((name) =>
      make("button", { onclick: hide(name, false) }, `Restore ${name}`),
    );
    find(this.dialog, ".cv-restorable").replaceChildren(...restoring);
  }

  /** @param {DetailedView} view @param {() => unknown} hide */
  #row({ id: view_id, name, ...view }, hide) {
    const role = make(
      "select",
      { "aria-label": `Role of ${name}` },
      ...["ego", "exo"].map((each) => make("option", {}, each)),
    );
    role.value = view.role;
    role.addEventListener("change", () => this.#save(post("takes/role", { view_id, role: role.value })));
    const offset = make("input", {
      type: "number",
      step: "any",
      value: view.offset,
      "aria-label": `Offset of ${name}`,
    });
    offset.addEventListener("change", () => {
      const amount = offset.valueAsNumber || 0;
      this.#save(post("takes/offset", { view_id, amount, in_frames: Boolean(this.unit.value) }));
    });
    const path = make("input", {
      value: view.path,
      "aria-label": `File of ${name}`,
      title: "Type its new place, to relink it",
    });
    path.addEventListener("change", () => this.#save(post("takes/relink", { view_id, path: path.value })));
    const facts = view.missing
      ? make("b", {}, "missing")
      : `${view.width}×${view.height}, ${counted(view.frame_count, "frame")}`;
    const remove = iconButton("bin", `Remove ${name}`, hide);
    remove.dataset.admin = "";
    const cells = [[make("div", {}, name), make("small", {}, facts)], [role], [offset], [path], [remove]];
    return make("tr", {}, ...cells.map((each) => make("td", {}, ...each)));
  }
}
