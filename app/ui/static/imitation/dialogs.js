// Finding, making and exporting a comparison, and its history.

import { download, post } from "../api.js";
import { find, make, setText } from "../dom.js";
import { finder, onSubmit } from "../forms.js";
import { RequestSeries } from "../requests.js";
import { procedureForm } from "./procedure.js";

/** @import { Session } from "./session.js" */

/** @param {HTMLElement} root @param {Session} session */
export function dialogsFor(root, session) {
  const [creator, exporter, history, help, search] = ["new", "export", "history", "help", "find"].map((name) =>
    find(root, `dialog.cv-${name}`, HTMLDialogElement),
  );
  const form = find(creator, "form", HTMLFormElement);
  const sides = ["demonstration", "imitation"].map((name) => ({
    choice: find(form, `[name=${name}]`, HTMLSelectElement),
    files: find(form, `[name=${name}_files]`, HTMLInputElement),
  }));
  function offerUploads() {
    for (const { choice, files } of sides) files.hidden = files.disabled = Boolean(choice.value);
  }
  form.addEventListener("change", offerUploads);
  for (const { files } of sides) files.required = true;
  const filter = find(form, ".cv-video-search", HTMLInputElement);
  const searches = new RequestSeries();
  // A video that is chosen stays so, whatever is searched for next.
  async function offerVideos() {
    const isLatest = searches.start();
    const { videos, more } = await post("imitation/videos", {
      comparison_id: session.comparison?.id,
      containing: filter.value,
    });
    if (!isLatest()) return;
    for (const { choice } of sides) {
      const chosen = [...choice.selectedOptions].filter((option) => option.value);
      const others = videos
        .filter(([id]) => String(id) !== choice.value)
        .map(([value, name]) => make("option", { value }, name));
      const { value } = choice;
      choice.replaceChildren(make("option", { value: "" }, "Upload a video"), ...chosen, ...others);
      choice.value = value;
    }
    const found = filter.value && `Found ${videos.length}, to choose from in the lists.`;
    setText(
      find(form, ".cv-video-count"),
      more ? "The lists hold only the newest videos. Search for the others." : found,
    );
  }
  filter.addEventListener("input", offerVideos);
  filter.addEventListener("keydown", (event) => event.key === "Enter" && event.preventDefault());
  onSubmit(creator, async (fields) => session.open(await post("imitation/create", fields)));
  onSubmit(exporter, async (fields) => {
    await session.outbox.drained();
    const { threshold } = session.settings;
    return download("imitation/export", {
      comparison_id: session.comparison?.id,
      format: fields.get("format"),
      threshold,
    });
  });

  async function create(demonstrate = false) {
    form.reset();
    await offerVideos();
    if (demonstrate) sides[0].choice.value = String(session.comparison?.videos.demo_span.view_id);
    find(form, "[name=demonstrate]", HTMLInputElement).checked = demonstrate;
    offerUploads();
    creator.showModal();
  }

  return {
    create,
    procedure: procedureForm(root, session, () => create(true)),
    find: finder(search, "imitation/find", (id) => session.open(id)),
    help: () => help.showModal(),
    export: () => exporter.showModal(),
    history() {
      const rows = (session.comparison?.history ?? []).map(({ created, label, author, status }) => {
        const cells = [new Date(created * 1000).toLocaleString(), label, author, status === "undone" ? "undone" : ""];
        return make("tr", {}, ...cells.map((cell) => make("td", {}, cell)));
      });
      find(history, "table").replaceChildren(...rows);
      history.showModal();
    },
  };
}
