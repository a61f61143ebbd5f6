// Starts the Evaluate tab.

import { addressOf } from "../address.js";
import { post, sleep } from "../api.js";
import { find } from "../dom.js";
import { connect } from "../keys.js";
import { onReturn, Status } from "../status.js";
import { join } from "../visit.js";
import { CaseView } from "./case.js";
import { dialogsFor, showControls } from "./controls.js";
import { Gallery } from "./gallery.js";
import { showOverview } from "./overview.js";
import { Session } from "./session.js";

/**
 * @param {HTMLElement} root
 * @param {Session} session
 * @param {Gallery} gallery
 * @param {CaseView} view
 * @returns {ActionGroups}
 */
function actionsFor(root, session, gallery, view) {
  const dialogs = dialogsFor(root, session);
  /** @param {number} count */
  const move = (count) => session.go(session.place.index + count);
  /** @param {() => unknown} act */
  const opened = (act) => () => {
    if (!session.current) return;
    if (!session.place.open) session.go(session.place.index, true);
    return act();
  };
  // A first press only opens the case, so that nothing is decided from a thumbnail.
  /** @param {string} kind */
  const decide = (kind) => () => {
    if (!session.current || !session.place.open) return session.go(session.place.index, true);
    if (!session.filter.view)
      return session.say("This prediction has an accepted mask already. O opens it in Annotate.");
    if (!view.seen) return session.say("Nothing was decided: that picture had not been on the screen yet.");
    session.decide({ kind, choice: view.choice }, session.current);
  };
  /** @param {string} name */
  const show = (name) => () => session.narrow({ view: name === "scored" ? null : name });

  function clear() {
    const { run, against, view } = session.filter;
    return session.narrow({ run, against, view }, {});
  }

  async function remove() {
    const name = session.filter.run;
    if (!confirm(`Delete the run “${name}”? Annotations and notes stay.`)) return;
    await post("review/delete", { name });
    session.place.filter = {};
    await session.refresh();
  }

  return {
    Predictions: {
      previousCase: ["Previous prediction", ["ArrowLeft"], () => move(-1)],
      nextCase: ["Next prediction", ["ArrowRight"], () => move(1)],
      stepUp: ["A row up", ["ArrowUp"], () => move(-gallery.columns)],
      stepDown: ["A row down", ["ArrowDown"], () => move(gallery.columns)],
      close: ["Back to the gallery", ["Escape"], () => session.go(session.place.index, false), "cross"],
      why: ["Why? Alternatives and heat map", ["W"], opened(() => view.toggleReasons())],
      tags: ["Tags", ["T"], opened(() => view.tags.focus())],
      note: ["Note", ["N"], opened(() => view.note.focus())],
      annotate: ["Open in Annotate; Shift+R there returns", ["O"], () => session.fix(view.choice)],
    },
    Deciding: {
      accept: ["Open it, then accept its mask as the annotation", ["Enter"], decide("accept")],
      alternative: ["Next alternative", ["A"], opened(() => view.nextCandidate())],
      notVisible: ["Not visible", ["V"], decide("not_visible")],
      undo: ["Undo", ["Ctrl+Z"], () => session.undo()],
    },
    Filter: {
      scored: ["Those with an accepted mask to score against", ["1"], show("scored")],
      queue: ["Those with none, likeliest to be wrong first", ["2"], show("queue")],
      labels: ["Likely errors in imported labels", ["3"], show("labels")],
      search: ["Search", ["/"], () => find(root, "[name=text]").focus()],
      reverse: ["Reverse the order", ["R"], () => session.narrow({ reverse: session.filter.reverse ? null : "true" })],
      clear: ["Clear the filter", ["Backspace"], clear],
    },
    Runs: {
      create: ["New run", ["Shift+T"], dialogs.create, "plus"],
      import: ["Import predictions", ["Shift+I"], dialogs.import],
      resume: ["Go on with this run", ["P"], () => post("review/predict", { name: session.filter.run })],
      cancel: ["Cancel", ["Shift+C"], () => session.emit("cancel")],
      analyse: ["Analyse all comparisons", ["Shift+A"], () => post("review/analyse")],
      remove: ["Delete this run", ["Shift+Delete"], remove, "bin"],
      export: ["Export", ["Ctrl+E"], dialogs.export],
      help: ["Show the keys", ["?"], dialogs.help],
    },
  };
}

/** @param {HTMLElement} element */
export async function start(element) {
  const root = find(element, ".cv");
  const session = new Session((await join(root)).key);
  root.session = session;
  const gallery = new Gallery(find(root, ".cv-gallery"), session);
  const view = new CaseView(root, session);
  const status = new Status(root, session, () => view.typing);
  const always = ["create", "import", "help", "analyse", "cancel"];
  const actions = actionsFor(root, session, gallery, view);
  const buttons = connect(root, session, actions, (action) => session.filter.run || always.includes(action));
  showControls(root, session, buttons);
  showOverview(root, session);

  session.need(session.place.index, session.place.index);
  await session.refresh().catch((error) => session.fail(error));
  gallery.reveal();
  session.outbox.resume();
  status.watch(async () => {
    await session.refresh().catch(() => {});
    if (session.hasLongJob) await sleep(2000);
  });
  onReturn(root, session, () => {
    session.returning = true;
    session.refresh();
  });
  const say = addressOf("review", "run", (filter) => session.follow(filter) && session.refresh());
  session.on("change", () => say(session.filter));
  say(session.filter);
  if (!session.filter.run) post("review/sample");
  root.focus({ preventScroll: true });
  root.dataset.ready = "";
}
