// Everything that a key or a button can do in this tab.

import { showTab } from "../address.js";
import { post } from "../api.js";
import { clamp, find } from "../dom.js";
import { showHistory } from "./history.js";

/** @import { Comments } from "./comments.js" */
/** @import { MatcherChoice } from "./models.js" */
/** @import { Dialogs } from "./dialogs.js" */
/** @import { Inspector } from "./inspector.js" */
/** @import { ObjectList } from "./objects.js" */
/** @import { WorkQueue } from "./queue.js" */
/** @import { Session } from "./session.js" */
/** @import { Stage } from "./stage.js" */
/** @import { Timeline } from "./timeline.js" */
/** @import { Viewport } from "./viewport.js" */
/** @import { IconName } from "../dom.js" */

export const LARGEST_BRUSH = 400;

/** @type {Record<string, string>} */
export const HINTS = {
  click: "Click an object. Shift+click adds a part, right-click removes one, drag pans.",
  add: "Click or stroke a part to add it to the selected object.",
  remove: "Click or stroke a part to remove it from the selected object.",
  box: "Drag a box around an object.",
  scribble: "Scribble over an object, or loop around it.",
  brush: "Paint the selected object. The right button erases.",
  erase: "Erase from the selected object.",
  polygon:
    "Click each corner, and drag one to move it. Enter closes it. Start with Shift to add, or right-click to cut.",
  comment: "Click the place that the comment is about.",
  pan: "Drag to pan. The wheel zooms.",
};

/**
 * @param {object} parts
 * @param {Session} parts.session
 * @param {Stage} parts.stage
 * @param {ObjectList} parts.list
 * @param {Inspector} parts.inspector
 * @param {Timeline} parts.timeline
 * @param {Dialogs} parts.dialogs
 * @param {MatcherChoice} parts.matcher
 * @param {WorkQueue} parts.queue
 * @param {Comments} parts.comments
 * @returns {ActionGroups}
 */
export function actionsFor({ session, stage, list, inspector, timeline, dialogs, matcher, queue, comments }) {
  const { settings } = session;
  /** @param {string} label @param {string} key @param {IconName} name @returns {Action} */
  const tool = (label, key, name) => [label, [key], () => session.set({ tool: name }), name];
  /** @param {string} kind */
  const edit = (kind) => () => session.edit({ kind });
  /** @param {string} kind */
  const aimed =
    (kind, more = {}) =>
    () =>
      session.press(kind, more);
  /** @param {number} factor */
  const resize = (factor) => () => {
    const size = Math.round(settings.size * factor + Math.sign(factor - 1) / 2);
    session.set({ size: clamp(size === settings.size ? size - 1 : size, 1, LARGEST_BRUSH) });
  };
  /** @param {number} step */
  const fade = (step) => () => session.set({ opacity: clamp(settings.opacity + step, 0, 1), outline: false });
  /** @param {(viewport: Viewport) => void} change */
  const look =
    (change, everywhere = false) =>
    () => {
      for (const pane of stage.panes.filter((each) => everywhere || each === stage.current)) {
        change(pane.viewport);
        pane.moved();
      }
    };
  const span = () => ({ start: session.place.range?.[0] ?? null, end: session.place.range?.[1] ?? null });
  /** @param {string} kind */
  const inRange = (kind) => () => session.edit({ kind, ...span(), classes: session.suggestedClasses });
  const rate = () => Number(settings.rate) || null;
  /** @param {number} index */
  const bound = (index) => () => {
    const { extent, place } = session;
    const range = (place.range ?? extent).with(index, place.time);
    setRange(range[0] <= range[1] ? range : extent.with(index, place.time));
  };
  /** @param {string} name @param {Jump} target @param {string} key @returns {Record<string, Action>} */
  const jumps = (name, target, key) => ({
    [`next${name}`]: [`Next ${target} frame`, [key], () => session.jump(target, true)],
    [`previous${name}`]: [`Previous ${target} frame`, [`Shift+${key}`], () => session.jump(target, false)],
  });
  /** @param {() => number} where */
  const seek = (where) => () => {
    session.playing = false;
    return session.seek(where());
  };
  /** @param {keyof Neighbours} side */
  const turnTo = (side) => () => session.take?.[side] && session.open(session.take[side]);

  /** @param {number[] | null} range */
  function setRange(range) {
    session.place.range = range;
    session.emit("change");
  }

  async function propagate() {
    await session.outbox.drained();
    await post("propagate", {
      take_id: session.take?.id,
      object_id: session.selected?.id ?? null,
      every: rate(),
      ...span(),
    });
  }

  async function prelabel() {
    await session.outbox.drained();
    await post("prelabel", { take_id: session.take?.id, every: rate() });
  }

  async function acceptAndGoOn() {
    if (queue.isOn) return queue.accept();
    session.edit({
      kind: session.isVideo ? "accept_range" : "accept",
      object_id: null,
      classes: session.suggestedClasses,
    });
    await turnTo("next")();
  }

  function zoomToObject() {
    for (const pane of stage.panes) pane.zoomToObject();
  }

  async function compare() {
    await session.outbox.drained();
    const { selected, frames, opinions } = session;
    if (!selected) return session.say("Select an object first.");
    const answers = opinions ? null : await post("compare", { object_id: selected.id, frames });
    const unmoved = session.selected?.id === selected.id && JSON.stringify(session.frames) === JSON.stringify(frames);
    if (unmoved) session.opinions = answers;
    session.emit("change");
  }

  // While a polygon is being drawn, these keys are for it.
  /** @param {"close" | "takeBack" | "drop"} step @param {() => unknown} otherwise */
  const drawing = (step, otherwise) => () => (stage.polygon ? stage.polygon[step]() : otherwise());
  const accept = () => session.press("accept", { classes: session.suggestedClasses });
  const remove = () => (queue.isOn ? queue.reject() : session.edit({ kind: "delete" }));

  function drop() {
    if (stage.panes.map((pane) => pane.gestures.cancel()).includes(true)) return;
    if (session.opinions) session.select(session.place.selected);
    else if (session.place.range) setRange(null);
    else session.select(null);
  }

  function nextView() {
    const { panes } = stage;
    const { place } = session;
    place.lead = panes[(panes.findIndex((pane) => pane.view.id === place.lead) + 1) % panes.length].view.id;
    place.enlarged &&= place.lead;
    stage.aimAt(place.lead);
    session.emit("change");
  }

  /** @param {"rate" | "speed"} setting */
  const cycle = (setting) => () => {
    const values = [...find(document, `#annotate .cv-${setting}`, HTMLSelectElement).options].map(
      (option) => option.value,
    );
    session.set({ [setting]: values[(values.indexOf(settings[setting]) + 1) % values.length] });
  };

  return {
    Tools: {
      click: tool("Click", "C", "click"),
      add: tool("Add a part", "D", "add"),
      remove: tool("Negative click", "X", "remove"),
      box: tool("Box", "R", "box"),
      scribble: tool("Scribble", "S", "scribble"),
      brush: tool("Brush", "B", "brush"),
      erase: tool("Eraser", "E", "erase"),
      polygon: tool("Polygon", "Shift+B", "polygon"),
      pan: tool("Pan", "G", "pan"),
      smaller: ["Smaller brush", ["["], resize(0.8)],
      larger: ["Larger brush", ["]"], resize(1.25)],
      undo: ["Undo", ["Ctrl+Z"], drawing("takeBack", () => queue.undo()), "undo"],
      redo: ["Redo", ["Ctrl+Shift+Z", "Ctrl+Y"], edit("redo"), "redo"],
    },
    Matches: {
      accept: ["Accept the suggestions", ["Enter"], drawing("close", accept)],
      notVisible: ["Not visible", ["V"], aimed("not_visible")],
      nextAlternative: ["Next alternative", ["A"], aimed("alternative")],
      previousAlternative: ["Previous alternative", ["Shift+A"], aimed("alternative", { by: -1 })],
      extent: ["Another extent of the click", ["W"], aimed("extent")],
      clear: ["Clear the mask", ["Backspace"], drawing("takeBack", aimed("clear"))],
      rematch: ["Match again", ["M"], edit("rematch")],
      history: [
        "Earlier versions of the mask and attributes",
        ["Shift+H"],
        () => showHistory(dialogs.history, session),
      ],
      switchMatcher: ["Switch matcher", ["Shift+M"], () => matcher.switch()],
      compare: ["Compare the two matchers", ["K"], compare],
    },
    Objects: {
      newObject: ["Start a new object", ["N"], () => session.select(null)],
      escape: ["Drop the gesture, range or selection", ["Escape"], drawing("drop", drop)],
      previousObject: ["Previous object", ["ArrowUp"], () => list.selectBeside(-1)],
      nextObject: ["Next object", ["ArrowDown"], () => list.selectBeside(1)],
      rename: ["Rename", ["F2"], () => inspector.focus("name")],
      describe: ["Edit the description", ["Shift+F2"], () => inspector.focus("description")],
      hide: ["Hide or show", ["H"], () => session.selected && list.toggleHidden(session.selected.id)],
      delete: ["Delete the object", ["Delete", "Ctrl+Backspace"], remove],
      class: ["Choose the class", ["/"], () => dialogs.classes.open()],
      classKey: ["The class with this key", [..."0123456789"], (key) => dialogs.classes.press(key)],
      value: ["Give an attribute a value, in the range if any", ["Shift+V"], () => dialogs.value.open()],
      repair: ["Merge, split, swap or clean", ["Shift+X"], () => dialogs.repair.open()],
      clean: ["Fill holes and drop specks in this frame", ["Shift+F"], edit("clean")],
    },
    View: {
      zoomIn: ["Zoom in", ["+", "="], look((viewport) => viewport.zoomBy(2))],
      zoomOut: ["Zoom out", ["-"], look((viewport) => viewport.zoomBy(0.5))],
      panLeft: ["Pan left", ["Ctrl+ArrowLeft"], look((viewport) => viewport.pan(80, 0))],
      panRight: ["Pan right", ["Ctrl+ArrowRight"], look((viewport) => viewport.pan(-80, 0))],
      panUp: ["Pan up", ["Ctrl+ArrowUp"], look((viewport) => viewport.pan(0, 80))],
      panDown: ["Pan down", ["Ctrl+ArrowDown"], look((viewport) => viewport.pan(0, -80))],
      fit: ["Fit", ["F"], look((viewport) => viewport.fit(), true), "fit"],
      zoomToObject: ["Zoom to the object", ["Z"], zoomToObject, "target"],
      outline: ["Outlines only", ["O"], () => session.set({ outline: !settings.outline }), "outline"],
      fainter: ["Fainter overlay", [","], fade(-0.1)],
      stronger: ["Stronger overlay", ["."], fade(0.1)],
      enlarge: ["Enlarge this view", ["L"], () => stage.current?.enlarge()],
      nextView: ["Next view", ["Shift+L"], nextView],
    },
    Time: {
      play: ["Play or pause", ["Space"], () => session.play(), "play"],
      speed: ["Change the speed", ["Shift+Space"], cycle("speed")],
      stepBack: ["Previous frame", ["ArrowLeft"], () => session.step(-1), "stepBack"],
      stepOn: ["Next frame", ["ArrowRight"], () => session.step(1), "stepOn"],
      secondBack: ["A second back", ["Shift+ArrowLeft"], () => session.skip(-1)],
      secondOn: ["A second on", ["Shift+ArrowRight"], () => session.skip(1)],
      start: ["Start", ["Home"], seek(() => -Infinity)],
      end: ["End", ["End"], seek(() => Infinity)],
      ...jumps("Labelled", "labelled", "J"),
      ...jumps("Unlabelled", "unlabelled", "U"),
      nextDoubtful: ["Next doubt, by how much it settles", ["Q"], () => session.jump("doubtful", true)],
      previousDoubtful: ["Previous doubt", ["Shift+Q"], () => session.jump("doubtful", false)],
      closer: ["Zoom the timeline in", ["Shift+ArrowUp"], () => timeline.zoom(2)],
      further: ["Zoom the timeline out", ["Shift+ArrowDown"], () => timeline.zoom(0.5)],
    },
    Propagation: {
      propagate: ["Propagate the selected object, or all", ["P"], propagate],
      rate: ["Change the rate", ["Shift+P"], cycle("rate")],
      cancel: ["Cancel", ["Shift+C"], () => session.emit("cancel")],
      sheet: ["Check the object on a contact sheet", ["Y"], () => dialogs.sheet.open()],
      rangeStart: ["Start a range here", ["I"], bound(0)],
      rangeEnd: ["End the range here", ["Shift+I"], bound(1)],
      acceptRange: [
        "Accept the selected object, or all, but no doubtful mask",
        ["Shift+Enter"],
        inRange("accept_range"),
      ],
      clearRange: ["Clear the range's suggestions", ["Shift+Backspace"], inRange("clear_range")],
    },
    Queue: {
      prelabel: ["Pre-label this take", ["Shift+O"], prelabel],
      queue: ["Go through the objects with suggestions, or stop", ["Shift+Y"], () => queue.toggle()],
      nextWaiting: ["Skip to the next object", [">"], () => queue.next()],
      previousWaiting: ["Back to the one before", ["<"], () => queue.back()],
    },
    Reviewing: {
      comment: tool("Comment on a place", "Shift+N", "comment"),
      write: ["Comment on the object, and the moment or range", ["Shift+E"], () => comments.write()],
      comments: ["Show or fold the comments", ["Shift+Z"], () => session.set({ comments: !settings.comments })],
      nextComment: ["Next open comment", [";"], () => comments.turn(1)],
      previousComment: ["Previous open comment", [":"], () => comments.turn(-1)],
      resolve: ["Resolve it, and go to the next", ["Shift+K"], () => comments.resolve()],
      reply: ["Reply to it", ["Shift+W"], () => comments.reply()],
      done: ["Mark the take as done", ["Shift+D"], () => comments.conclude("done", "Marked as done.")],
      approve: ["Approve the take", ["Shift+G"], () => comments.conclude("reviewed", "Approved.")],
      sendBack: ["Send the take back", ["Shift+S"], () => comments.conclude("sent back", "Sent back.")],
    },
    Takes: {
      previousTake: ["Previous take", ["PageUp"], turnTo("previous"), "left"],
      nextTake: ["Next take", ["PageDown"], turnTo("next"), "right"],
      acceptAndGoOn: ["Accept all and open the next take; in the queue, one object", ["Ctrl+Enter"], acceptAndGoOn],
      findTake: ["Find a take", ["T"], () => dialogs.findTake()],
      newTake: ["New take from photos or videos", ["Shift+T"], () => dialogs.newTake(), "plus"],
      review: ["Back to Evaluate", ["Shift+R"], () => session.outbox.drained().then(() => showTab("review"))],
      export: ["Export", ["Ctrl+E"], () => dialogs.export()],
      help: ["Show the keys", ["?"], () => dialogs.help.showModal()],
    },
  };
}
