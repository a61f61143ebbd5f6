// Starts the Masks tab.

import { addressOf, askedOf } from "../address.js";
import { post, sleep } from "../api.js";
import { chosenIn, offer, same } from "../choices.js";
import { clamp, counted, find, setText, setValue } from "../dom.js";
import { ChoiceList, onTypingEnd } from "../forms.js";
import { connect } from "../keys.js";
import { openTake } from "../navigation.js";
import { onReturn, Status } from "../status.js";
import { join } from "../visit.js";
import { Session } from "./session.js";
import { Tiles } from "./tiles.js";

const BETWEEN_REFRESHES_MS = 2000;
const MOST_CLASSES_LISTED = 50;
const STATES = [
  [null, "Any state"],
  ["suggested", "To check"],
  ["doubtful", "Doubtful"],
  ["accepted", "Accepted"],
  ["not_visible", "Not visible"],
];
const ORDERS = [
  [null, "Every mask"],
  ["objects", "One of each object"],
  ["odd", "Odd objects first"],
];

/** @param {HTMLElement} root @param {Session} session @param {Tiles} tiles @returns {ActionGroups} */
function actionsFor(root, session, tiles) {
  /** @param {number | null} class_id */
  const give = (class_id) => session.decide({ kind: "class", class_id });
  /** @type {ChoiceList} */
  const picker = new ChoiceList(find(root, "dialog.cv-find", HTMLDialogElement), (typed) => {
    const found = session.counts.classes.filter(({ name }) => name.toLowerCase().includes(typed.trim().toLowerCase()));
    const entries = found
      .sort((a, b) => (typed ? a.name.length - b.name.length : 0))
      .slice(0, MOST_CLASSES_LISTED)
      .map(({ id, name }) => picker.entry(() => give(id), name));
    return typed ? entries : [...entries, picker.entry(() => give(null), "No class")];
  });
  function chooseClass() {
    if (!session.counts.classes.length)
      return session.say("This project has no list of classes. The Classes tab starts one.");
    return session.selected.length ? picker.open() : session.say("Select some masks first.");
  }
  /** @param {string} key */
  function classByKey(key) {
    const own = session.counts.classes.find((each) => each.key === key);
    return own ? give(own.id) : session.say(`No class has the key ${key}.`);
  }
  /** @param {string} label @param {string} key @param {() => number} step @returns {Action} */
  const move = (label, key, step) => [label, [key, `Shift+${key}`], (pressed) => tiles.move(step(), pressed !== key)];
  /** @param {number} factor */
  const resize = (factor) => () => {
    session.set({ side: clamp(Math.round(session.settings.side * factor), 64, 400) });
    session.emit("tiles");
  };

  return {
    Selecting: {
      stepBack: move("Previous mask; with Shift, select on", "ArrowLeft", () => -1),
      stepOn: move("Next mask", "ArrowRight", () => 1),
      stepUp: move("A row up", "ArrowUp", () => -tiles.columns),
      stepDown: move("A row down", "ArrowDown", () => tiles.columns),
      all: ["Select all that have been on the screen", ["Ctrl+A"], () => tiles.choose((cell) => cell.seen)],
      none: ["Select none", ["Escape"], () => tiles.choose(() => false)],
    },
    Deciding: {
      accept: ["Accept the masks, and their suggested classes", ["Enter"], () => session.decide({ kind: "accept" })],
      reject: ["Reject the masks", ["Backspace", "Delete"], () => session.decide({ kind: "reject" })],
      class: ["Change the class of their objects", ["/"], chooseClass],
      classKey: ["The class with this key", [..."0123456789"], classByKey],
      open: ["Open in Annotate; Back returns", ["Space"], () => open(session, tiles)],
      undo: ["Undo", ["Ctrl+Z"], () => session.travel("undo"), "undo"],
      redo: ["Redo", ["Ctrl+Shift+Z", "Ctrl+Y"], () => session.travel("redo"), "redo"],
    },
    View: {
      smaller: ["Smaller crops", ["-"], resize(0.8)],
      larger: ["Larger crops", ["+", "="], resize(1.25)],
      reload: ["Apply the filter and the order again", ["R"], () => session.narrow(session.filter)],
      help: ["Show the keys", ["?"], () => find(root, ".cv-help", HTMLDialogElement).showModal()],
    },
  };
}

/** @param {Session} session @param {Tiles} tiles */
function open(session, tiles) {
  const tile = (session.cells[tiles.cursor] ?? session.selected[0])?.tile;
  if (tile)
    openTake({ take_id: tile.take_id, place: { time: tile.time, selected: tile.object_id, lead: tile.view_id } });
}

/** @param {HTMLElement} root @param {Session} session @param {Buttons} buttons */
function showControls(root, session, buttons) {
  const search = find(root, "[name=name]", HTMLInputElement);
  const ofTake = find(root, ".cv-of-take");
  search.addEventListener("input", () => session.narrow({ ...session.filter, name: search.value }));
  onTypingEnd(search, () => root.focus());
  ofTake.addEventListener("click", () => session.narrow({ ...session.filter, take: null }));
  find(root, ".cv-toolbar").addEventListener("change", ({ target }) => {
    if (!(target instanceof HTMLSelectElement)) return;
    // What somebody looks for in a class is what does not belong there.
    const opensClass = target.name === "class" && chosenIn(target) && !session.filter.class && !session.filter.show;
    session.narrow({ ...session.filter, ...(opensClass ? { show: "odd" } : {}), [target.name]: chosenIn(target) });
  });
  session.on("change", () => {
    const { filter, counts, selected, cells, more, unranked, place } = session;
    const classes = counts.classes.map(({ id, name }) => [String(id), name]);
    const menus = {
      class: [[null, "Any class"], ...classes, ...(classes.length ? [["none", "No class"]] : [])],
      state: STATES,
      person: [[null, "By anyone"], ...same(counts.people)],
      show: ORDERS,
    };
    for (const [name, options] of Object.entries(menus)) {
      const menu = find(root, `[name=${name}]`, HTMLSelectElement);
      offer(menu, options, filter[name] ?? null);
      menu.hidden = options.length < 2;
    }
    if (search !== document.activeElement) setValue(search, filter.name ?? "");
    ofTake.hidden = !filter.take;
    setText(ofTake, `${counts.take ?? ""} ×`);
    const unsorted = unranked ? `. ${unranked.toLocaleString("en")} were not sorted yet: refresh` : "";
    setText(
      find(root, ".cv-count"),
      `${counted(counts.masks, "mask")} of ${counted(counts.objects, "object")}${unsorted}`,
    );
    setText(find(root, ".cv-chosen"), `${selected.length.toLocaleString("en")} selected`);
    const isFiltered = Object.keys(filter).some((name) => name !== "show");
    const why = isFiltered ? "No mask fits this filter." : "No masks yet. Click an object in Annotate, or pre-label.";
    setText(find(root, ".cv-empty"), cells.length ? "" : (more && "Looking…") || why);
    for (const name of ["accept", "reject", "class", "open"]) buttons[name].disabled = !selected.length;
    buttons.undo.disabled = !place.done.length;
    buttons.redo.disabled = !place.undone.length;
  });
}

/** @param {HTMLElement} element */
export async function start(element) {
  const root = find(element, ".cv");
  const session = new Session((await join(root)).key);
  root.session = session;
  /** @type {Tiles} */
  const tiles = new Tiles(root, session, () => open(session, tiles));
  const status = new Status(root, session);
  showControls(
    root,
    session,
    connect(root, session, actionsFor(root, session, tiles), () => true),
  );
  const isShown = (/** @type {Filter} */ fields) => JSON.stringify(fields) === JSON.stringify(session.filter);
  const say = addressOf("masks", "", (fields) => isShown(fields) || session.narrow(fields));
  const first = askedOf("masks") ?? session.filter;
  session.on("filter", () => say(session.filter));
  session.outbox.resume();
  await session.narrow(first).catch((error) => {
    session.fail(error);
    return session.narrow({});
  });
  if (!session.cells.length) post("review/sample");

  // Others' work changes the tiles where they are. New ones join only at the end.
  async function refresh() {
    if (!session.cells.length) return session.narrow(session.filter);
    session.more ||= session.filter.show !== "odd";
    await session.update(tiles.near);
    await session.count();
  }
  status.watch(() =>
    refresh()
      .catch(() => {})
      .then(() => sleep(BETWEEN_REFRESHES_MS)),
  );
  let wasComparing = false;
  // An order that was incomplete is put right, unless the person has begun on it.
  session.on("change", () => {
    const isComparing = session.jobs.some((job) => job.running && job.own && job.label === "Comparing the objects");
    if (wasComparing && !isComparing && session.unranked && tiles.cursor < 0)
      queueMicrotask(() => session.narrow(session.filter));
    wasComparing = isComparing;
  });
  onReturn(root, session, () => session.update(tiles.near));
  root.focus({ preventScroll: true });
  root.dataset.ready = "";
}
