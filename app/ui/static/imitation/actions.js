// Everything that a key or a button can do in this tab.

import { post } from "../api.js";
import { clamp } from "../dom.js";
import { openTake } from "../navigation.js";
import { playingFor } from "./playing.js";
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
  const { play, playStep } = playingFor(session);
  /** @param {string} kind @param {() => Partial<StepChange>} more */
  const edit =
    (kind, more = () => ({})) =>
    () =>
      session.edit({ kind, ...more() });
  const lead = () => ({ side: session.place.lead, time: session.times[session.place.lead] });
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

  // Accepts the step and goes on to the next suggestion, which the realignment then leaves where it is.
  function accept() {
    const { steps, selected } = session;
    const at = steps.findIndex(({ id }) => id === selected?.id);
    const next = [...steps.slice(at + 1), ...steps.slice(0, Math.max(at, 0))].find((step) => !session.isAccepted(step));
    if (selected && !session.isAccepted(selected)) session.edit({ kind: "accept", held: next?.id });
    if (next) session.select(next);
  }

  function selectDoubtful() {
    const doubtful = session.steps.filter((step) => step.above === "uncertain" && !session.isAccepted(step));
    const best = doubtful.find(({ id }) => id === session.comparison?.most_doubtful);
    const following = doubtful[(doubtful.findIndex(({ id }) => id === session.place.selected) + 1) % doubtful.length];
    // Pressed again, it goes through the others.
    const next = best && !doubtful.some((step) => step === session.selected && !isPinned(step)) ? best : following;
    if (next) session.select(next);
    else session.say("No suggestion is uncertain.");
  }

  /** @param {Step} step */
  function isPinned({ demo_span: span }) {
    return span && session.comparison?.pins.some(({ demo_time }) => span[0] <= demo_time && demo_time < span[1]);
  }

  async function pin() {
    session.playing = false;
    // A player that follows the other learns its moment from the server.
    if (!session.apart) await session.arrived;
    session.apart = false;
    session.edit({ kind: "pin", times: [session.times.span, session.times.demo_span] });
  }

  async function unpin() {
    // A pin that was asked for just before waits for the same.
    await session.arrived;
    /** @param {Pin} pin */
    const distance = (pin) => Math.abs(pin.time - session.times.span);
    const nearest = session.pinsAfter().toSorted((a, b) => distance(a) - distance(b))[0];
    if (nearest) session.edit({ kind: "unpin", times: [nearest.time, 0] });
    else session.say("There is no pin.");
  }

  function align() {
    const aligned = session.apart || !session.settings.aligned;
    session.apart = false;
    session.set({ aligned });
    if (aligned) session.move(lead().side, lead().time);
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
  const splitHere = edit("split", () => ({ side: lead().side, times: [session.times.span, session.times.demo_span] }));
  const addHere = edit("add", () => ({ side: lead().side, times: [lead().time, lead().time + NEW_STEP_SECONDS] }));
  const acceptAll = edit("accept_all", () => ({ shown: session.steps.map(({ id }) => id) }));
  return {
    Moving: {
      play: ["Play or pause", ["Space"], play, "play"],
      aligned: ["Keep the two videos in step", ["A"], align],
      playStep: ["Play the step", ["Shift+Space"], playStep],
      stepBack: ["Previous frame", ["ArrowLeft"], nudge(-1), "stepBack"],
      stepOn: ["Next frame", ["ArrowRight"], nudge(1), "stepOn"],
      secondBack: ["A second back", ["Shift+ArrowLeft"], nudge(0, -1)],
      secondOn: ["A second on", ["Shift+ArrowRight"], nudge(0, 1)],
      otherPlayer: ["Work in the other video", ["L"], otherPlayer],
      previousStep: ["Previous step", ["ArrowUp"], () => selectBeside(-1, "step")],
      nextStep: ["Next step", ["ArrowDown"], () => selectBeside(1, "step")],
      nextError: ["Next error", ["E"], () => selectBeside(1, "error")],
      previousError: ["Previous error", ["Shift+E"], () => selectBeside(-1, "error")],
      doubtful: ["Go where a pin helps most", ["U"], selectDoubtful],
      zoomed: ["Zoom to the work in a flagged step", ["Z"], () => session.set({ zoomed: !session.settings.zoomed })],
      zoomIn: ["Zoom the timelines in", ["+", "="], () => lanes.zoom(2)],
      zoomOut: ["Zoom the timelines out", ["-"], () => lanes.zoom(0.5)],
    },
    Steps: {
      accept: ["Accept the step, and go on", ["Enter"], accept],
      acceptAll: ["Accept all steps as shown", ["Shift+Enter"], acceptAll],
      pin: ["Pin the two moments together", ["P"], pin],
      unpin: ["Remove the nearest pin", ["Shift+P"], unpin],
      start: ["Start the step here", ["["], edgeHere(0)],
      end: ["End the step here", ["]"], edgeHere(1)],
      split: ["Split the step here", ["S"], splitHere],
      merge: ["Merge with the next step", ["M"], edit("merge", () => ({ side: lead().side }))],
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
      allow: ["Allow this order", ["Y"], edit("allow")],
      fainter: ["Lower threshold", [","], threshold(-5)],
      stronger: ["Higher threshold", ["."], threshold(5)],
    },
    Comparisons: {
      analyse: ["Run the detector", ["R"], analyse],
      cancel: ["Cancel it", ["Shift+C"], () => session.emit("cancel")],
      procedure: ["The steps and their allowed orders", ["Shift+S"], dialogs.procedure],
      previous: ["Previous comparison", ["PageUp"], turnTo("previous"), "left"],
      next: ["Next comparison", ["PageDown"], turnTo("next"), "right"],
      find: ["Find a comparison", ["T"], dialogs.find],
      create: ["New comparison", ["Shift+T"], () => dialogs.create(), "plus"],
      remove: ["Remove this comparison", ["Shift+Delete"], remove, "bin"],
      openImitation: ["Open the imitation's frame in Annotate", ["O"], openFrame("span")],
      openDemonstration: ["Open the demonstration's frame", ["Shift+O"], openFrame("demo_span")],
      export: ["Export", ["Ctrl+E"], dialogs.export],
      help: ["Show the keys", ["?"], dialogs.help],
    },
  };
}
