// The table's rows. They are kept, so that another person's edit does not close a menu that is open.

import { goTo } from "../address.js";
import { addressOfFile, post } from "../api.js";
import { chosenIn, offer, same } from "../choices.js";
import { counted, find, iconButton, make, setText } from "../dom.js";
import { openTake } from "../navigation.js";

/** @import { Selection } from "./selection.js" */

const CLASSES_SHOWN = 4;

export class TakeRows {
  /** @type {Map<number, {element: HTMLElement, fill: (take: TakeRow, table: TakeTable, removed: boolean) => void}>} */
  #rows = new Map();
  #lastTicked = 0;

  /**
   * @param {HTMLElement} root
   * @param {Selection} selection
   * @param {(request: Promise<null>) => unknown} change
   * @param {(id: number) => unknown} edit
   */
  constructor(root, selection, change, edit) {
    this.body = find(root, ".cv-takes tbody");
    this.selection = selection;
    this.change = change;
    this.edit = edit;
  }

  /** @param {TakeTable} table @param {boolean} removed */
  show(table, removed) {
    const before = this.#rows;
    this.#rows = new Map(table.rows.map(({ id }) => [id, before.get(id) ?? this.#row(id)]));
    for (const take of table.rows) this.#rows.get(take.id)?.fill(take, table, removed);
    if ([...before.keys()].join() !== [...this.#rows.keys()].join())
      this.body.replaceChildren(...[...this.#rows.values()].map((row) => row.element));
  }

  /** @param {number} id @param {boolean} chosen @param {boolean} asRange */
  #tick(id, chosen, asRange) {
    const ids = [...this.#rows.keys()];
    const ends = [id, asRange && ids.includes(this.#lastTicked) ? this.#lastTicked : id].map((each) =>
      ids.indexOf(each),
    );
    this.#lastTicked = id;
    this.selection.set(ids.slice(Math.min(...ends), Math.max(...ends) + 1), chosen);
  }

  /** @param {number} id */
  #row(id) {
    const tick = make("input", { type: "checkbox", "aria-label": "Choose" });
    tick.addEventListener("click", (event) => this.#tick(id, tick.checked, event.shiftKey));
    const open = () => name.disabled || openTake({ take_id: id });
    const picture = make("img", { class: "cv-thumbnail", alt: "", loading: "lazy", onclick: open });
    /** @type {HTMLButtonElement} */
    const name = make("button", { class: "cv-take", onclick: open });
    const [facts, classes] = [make("small"), make("div", { class: "cv-kinds" })];
    const masks = make("button", { class: "cv-masks", onclick: () => goTo("masks", { take: String(id) }) });
    const comments = make("button", { onclick: () => openTake({ take_id: id, comments: true }) });
    const [assignee, status] = ["assignee", "status"].map((field) => {
      const select = make("select", { "aria-label": field });
      select.addEventListener("change", () =>
        this.change(post("team/assign", { take_ids: [id], [field]: chosenIn(select) })),
      );
      return select;
    });
    const settings = iconButton("settings", "Settings: name, views, offsets and calibration", () => this.edit(id));
    const cells = [[tick], [picture], [name, facts], [classes], [masks], [assignee], [status], [comments], [settings]];
    const element = make("tr", {}, ...cells.map((each) => make("td", {}, ...each)));
    let shown = "";
    /** @param {TakeRow} take @param {TakeTable} table @param {boolean} removed */
    const fill = (take, { assignable, statuses }, removed) => {
      tick.checked = this.selection.ids.has(id);
      const assignees = new Set(assignable).add(take.assignee ?? "");
      offer(assignee, [["", "nobody"], ...same([...assignees].filter(Boolean))], take.assignee ?? "");
      offer(status, same(statuses), take.status);
      name.disabled = removed;
      if (JSON.stringify(take) === shown) return;
      shown = JSON.stringify(take);
      status.dataset.status = take.status;
      picture.hidden = take.missing === take.views;
      if (!picture.hidden) picture.src = addressOfFile("takes/thumbnail", { view: String(take.first_view) });
      name.title = name.textContent = take.name;
      const about = [
        `#${id}`,
        counted(take.views, "view"),
        take.frames > 1 && counted(take.frames, "frame"),
        take.split,
      ];
      facts.replaceChildren(
        about.filter(Boolean).join(" · "),
        take.missing ? make("b", {}, ` ${take.missing} missing`) : "",
      );
      classes.replaceChildren(...chipsOf(take.classes));
      showMasks(masks, take);
      comments.hidden = !take.comments;
      setText(comments, `${take.comments} open`);
    };
    return { element, fill };
  }
}

/** @param {TakeRow["classes"]} classes */
function chipsOf(classes) {
  /** @param {TakeRow["classes"][number]} each */
  const words = ({ name, count }) => (count > 1 ? `${name} ×${count}` : name);
  const chips = classes
    .slice(0, CLASSES_SHOWN)
    .map((each) =>
      make("span", { title: words(each), style: `border-left-color:${each.colour ?? "var(--line)"}` }, words(each)),
    );
  const rest = classes.slice(CLASSES_SHOWN);
  return rest.length ? [...chips, make("small", { title: rest.map(words).join("\n") }, `+${rest.length}`)] : chips;
}

/** @param {HTMLElement} button @param {TakeRow} take */
function showMasks(button, { decided, suggested, doubtful }) {
  const [all, waiting] = [decided + suggested + doubtful, suggested + doubtful];
  const [done, open, unsure] = [decided, waiting, doubtful].map((count) => count.toLocaleString("en"));
  button.hidden = !all;
  button.title = `${done} decided and ${open} to check, of which ${unsure} are doubtful. Click to see them.`;
  const bar = make("progress", { max: all, value: decided, "aria-hidden": true });
  button.replaceChildren(bar, make("small", {}, waiting ? `${open} to check` : `${done} done`));
}
