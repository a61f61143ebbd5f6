// Everything that a key or a button can do in this tab.

import { post } from "../api.js";
import { clamp } from "../dom.js";
import { openTake } from "../navigation.js";
import { KINDS } from "./session.js";

/** @import { Details } from "./details.js" */
/** @import { dialogsFor } from "./dialogs.js" */
/** @import { Lanes } from "./lanes.js" */
/** @import { Session } from "./session.js" */

const NEW_STEP_SECONDS = 2;

/**
 * @param {Session} session
 * @param {Lanes} lanes
 * @param {Details} details
 * @param {ReturnType<typeof dialogsFor>} dialogs
 * @returns {ActionGroups}
 */
export function actionsFor(session, lanes, details, dialogs) {
  /** @param {string} kind @param {() => Partial<StepChange>} more */
  const edit =
    (kind, more = () => ({})) =>
    () =>
      session.edit({ kind, ...more() });
  const lead = () => ({ side: session.place.lead, time: session.place.times[session.place.lead] });
  /** @param {number} frames */
  const nudge =
    (frames, seconds = 0) =>
    () => {
      const { side, time } = lead();
      session.playing = false;
      session.move(side, time + seconds + frames * (session.comparison?.videos[side].interval ?? 0));
    };
  /** @param {number} edge */
  const edgeHere = (edge) => edit("move", () => ({ side: lead().side, edge, times: [lead().time, 0] }));
  /** @param {number} step */
  const threshold = (step) => () =>
    session.set({ threshold: clamp(Math.round(session.settings.threshold * 100 + step) / 100, 0, 1) });
  /** @param {keyof Neighbours} side */
  const turnTo = (side) => () => session.comparison?.[side] && session.open(session.comparison[side]);
  /** @param {Side} side */
  const openFrame = (side) => () => {
    if (!session.comparison || !session.moment) return;
    const { take_id, view_id } = session.comparison.videos[side];
    openTake({ take_id, place: { time: session.moment.take_times[side], lead: view_id } });
  };

  /** @param {number} way @param {"step" | "error"} what */
  function selectBeside(way, what) {
    const steps = way > 0 ? session.steps : session.steps.toReversed();
    const beyond = steps.slice(steps.findIndex(({ id }) => id === session.place.selected) + 1);
    const next = beyond.find(
      (step) => what === "step" || session.comparison?.error_kinds.includes(session.kindOf(step)),
    );
    if (next) session.select(next);
    else session.say(`There is no ${way > 0 ? "later" : "earlier"} ${what}.`);
  }

  async function analyse() {
    await session.outbox.drained();
    await post("imitation/analyse", { comparison_id: session.comparison?.id });
  }

  async function remove() {
    if (!session.comparison) return;
    const { id, name } = session.comparison;
    if (!confirm(`Remove “${name}” from the list? Comparing the same videos again brings it back.`)) return;
    await post("imitation/remove", { comparison_id: id });
    await session.open();
  }

  function otherPlayer() {
    session.place.lead = lead().side === "span" ? "demo_span" : "span";
    session.emit("moment");
  }

  function editText() {
    details.text.focus();
    details.text.select();
  }

  /** @type {[string, Action][]} */
  const kinds = Object.entries(KINDS).map(([verdict, label], i) => [
    verdict,
    [label, [String(i + 1)], edit("kind", () => ({ verdict }))],
  ]);
  const splitHere = edit("split", () => ({ times: [session.place.times.span, session.place.times.demo_span] }));
  const addHere = edit("add", () => ({ side: lead().side, times: [lead().time, lead().time + NEW_STEP_SECONDS] }));
  const acceptAll = edit("accept_all", () => ({ shown: session.steps.map(({ id }) => id) }));
  return {
    Moving: {
      play: ["Play or pause", ["Space"], () => session.play(), "play"],
      aligned: ["Keep the two videos in step", ["A"], () => session.set({ aligned: !session.settings.aligned })],
      stepBack: ["Previous frame", ["ArrowLeft"], nudge(-1), "stepBack"],
      stepOn: ["Next frame", ["ArrowRight"], nudge(1), "stepOn"],
      secondBack: ["A second back", ["Shift+ArrowLeft"], nudge(0, -1)],
      secondOn: ["A second on", ["Shift+ArrowRight"], nudge(0, 1)],
      otherPlayer: ["Work in the other video", ["L"], otherPlayer],
      previousStep: ["Previous step", ["ArrowUp"], () => selectBeside(-1, "step")],
      nextStep: ["Next step", ["ArrowDown"], () => selectBeside(1, "step")],
      nextError: ["Next error", ["E"], () => selectBeside(1, "error")],
      previousError: ["Previous error", ["Shift+E"], () => selectBeside(-1, "error")],
      zoomIn: ["Zoom the timelines in", ["+", "="], () => lanes.zoom(2)],
      zoomOut: ["Zoom the timelines out", ["-"], () => lanes.zoom(0.5)],
    },
    Steps: {
      accept: ["Accept the step", ["Enter"], edit("accept")],
      acceptAll: ["Accept all steps as shown", ["Shift+Enter"], acceptAll],
      start: ["Start the step here", ["["], edgeHere(0)],
      end: ["End the step here", ["]"], edgeHere(1)],
      split: ["Split the step here", ["S"], splitHere],
      merge: ["Merge with the next step", ["M"], edit("merge")],
      add: ["Add a step here", ["N"], addHere],
      delete: ["Delete the step", ["Delete", "Backspace"], edit("delete"), "bin"],
      text: ["Edit the text", ["F2"], editText],
      deselect: ["Select nothing", ["Escape"], () => session.select(null)],
      undo: ["Undo", ["Ctrl+Z"], edit("undo"), "undo"],
      redo: ["Redo", ["Ctrl+Shift+Z", "Ctrl+Y"], edit("redo"), "redo"],
      history: ["History", ["H"], dialogs.history],
    },
    Kinds: {
      ...Object.fromEntries(kinds),
      fainter: ["Lower threshold", [","], threshold(-5)],
      stronger: ["Higher threshold", ["."], threshold(5)],
    },
    Comparisons: {
      analyse: ["Run the detector", ["R"], analyse],
      cancel: ["Cancel it", ["Shift+C"], () => session.emit("cancel")],
      previous: ["Previous comparison", ["PageUp"], turnTo("previous"), "left"],
      next: ["Next comparison", ["PageDown"], turnTo("next"), "right"],
      find: ["Find a comparison", ["T"], dialogs.find],
      create: ["New comparison", ["Shift+T"], dialogs.create, "plus"],
      remove: ["Remove this comparison", ["Shift+Delete"], remove, "bin"],
      openImitation: ["Open the imitation's frame in Correspond", ["O"], openFrame("span")],
      openDemonstration: ["Open the demonstration's frame", ["Shift+O"], openFrame("demo_span")],
      export: ["Export", ["Ctrl+E"], dialogs.export],
      help: ["Show the keys", ["?"], dialogs.help],
    },
  };
}
