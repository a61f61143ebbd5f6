// Finding, making and exporting a comparison, and its history.

import { download, post } from "../api.js";
import { make, setText } from "../dom.js";
import { finder, onSubmit } from "../forms.js";

export function dialogsFor(root, session) {
  const [creator, exporter, history, help, search] = ["new", "export", "history", "help", "find"].map((name) => root.querySelector(`dialog.cv-${name}`));
  const form = creator.firstElementChild;
  const sides = ["demonstration", "imitation"].map((name) => [form.elements[name], form.elements[`${name}_files`]]);
  const offerUploads = () => sides.forEach(([choice, files]) => (files.hidden = files.disabled = Boolean(choice.value)));
  form.addEventListener("change", offerUploads);
  for (const [, files] of sides) files.required = true;
  const filter = form.querySelector(".cv-video-search");
  let listing;
  // A video that is chosen stays so, whatever is searched for next.
  async function offerVideos() {
    const asked = (listing = post("imitation/videos", { comparison_id: session.comparison?.id, containing: filter.value }));
    const { videos, more } = await asked;
    if (asked !== listing) return;
    for (const [choice] of sides) {
      const chosen = [...choice.selectedOptions].filter((option) => option.value);
      const others = videos.filter(([id]) => String(id) !== choice.value).map(([value, name]) => make("option", { value }, name));
      const { value } = choice;
      choice.replaceChildren(make("option", { value: "" }, "Upload a video"), ...chosen, ...others);
      choice.value = value;
    }
    setText(form.querySelector(".cv-video-count"), more ? "The lists hold only the newest videos. Search for the others." : filter.value ? `Found ${videos.length}, to choose from in the lists.` : "");
  }
  filter.addEventListener("input", offerVideos);
  filter.addEventListener("keydown", (event) => event.key === "Enter" && event.preventDefault());
  onSubmit(creator, async () => session.open(await post("imitation/create", new FormData(form))));
  onSubmit(exporter, async ({ format }) => {
    await session.outbox.drained();
    return download("imitation/export", { comparison_id: session.comparison.id, format: format.value, threshold: session.settings.threshold });
  });

  return {
    find: finder(search, "imitation/find", (id) => session.open(id)),
    help: () => help.showModal(),
    export: () => exporter.showModal(),
    async create() {
      form.reset();
      await offerVideos();
      offerUploads();
      creator.showModal();
    },
    history() {
      const rows = session.comparison.history.map(({ created, label, author, status }) => {
        const cells = [new Date(created * 1000).toLocaleString(), label, author, status === "undone" ? "undone" : ""];
        return make("tr", {}, ...cells.map((cell) => make("td", {}, cell)));
      });
      history.lastElementChild.replaceChildren(...rows);
      history.showModal();
    },
  };
}
