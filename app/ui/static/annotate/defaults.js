// What the tab starts with.

/**
 * @typedef {Record<"take_id" | "selected" | "lead" | "enlarged", number | null>} Ids
 * @typedef {Ids & {time: number, hidden: number[], zooms: Record<number, Zoom>, range: number[] | null}} Place
 */

/** @type {Contents} */
export const NOTHING = {
  revision: 0,
  objects: [],
  masks: [],
  undo: null,
  redo: null,
  assignee: null,
  status: "to do",
  selected: null,
  targets: {},
  notices: [],
  removed: false,
  layout: "",
  values: [],
  list_version: 0,
  comments_version: 0,
};
// `offered` is the newest pre-labelled object that the queue has opened for.
// `ego`, `sidebar` and `timeline` are shares of the room, where 0 is the usual. `draft` is a comment that is not sent.
export const SETTINGS = {
  tool: "click",
  size: 12,
  opacity: 0.4,
  outline: false,
  rate: "1",
  speed: "1",
  queue: false,
  offered: 0,
  ego: 0,
  sidebar: 0,
  timeline: 0,
  invited: false,
  comments: false,
  /** @type {CommentDraft | null} */
  draft: null,
};
/** @type {Place} */
export const PLACE = {
  take_id: null,
  time: 0,
  selected: null,
  lead: null,
  enlarged: null,
  hidden: [],
  zooms: {},
  range: null,
};
