// Draws masks and unfinished gestures. Contexts are in the picture's pixels, and `scale` is screen pixels to one.

import { contextOf, make } from "./dom.js";
import { overPicture, shapeOf } from "./shapes.js";

/** @type {Partial<Record<Mark, number[]>>} */
const DASHES = { suggested: [7, 5], doubtful: [2, 4] };
const STRIPE_PITCH = 7;
const CUTTING = "#eb5e00";
export const NEW_COLOUR = "#ffffff";
export const OPINION_COLOURS = ["#e69f00", "#56b4e9"];

/** @param {Mask} mask */
export const isSuggestion = (mask) => mask.mark !== "accepted" && mask.mark !== "not_visible";

/** @param {{kind: string}} edit */
export const isStroke = (edit) => edit.kind === "brush" || edit.kind === "erase";

/** @param {Context} context @param {Size} view @param {Rle} rle @param {string} colour */
export function fillMask(context, view, rle, colour, alpha = 1) {
  const shape = shapeOf(rle);
  overPicture(context, shape, view, () => {
    context.fillStyle = colour;
    context.globalAlpha = alpha;
    context.fill(shape.path, "evenodd");
  });
}

/** @param {Context} context @param {Path2D} path @param {string} colour @param {number} width */
function stroke(context, path, colour, width) {
  context.strokeStyle = colour;
  context.lineWidth = width;
  context.stroke(path);
}

/** @param {Layer} layer @param {Rle} rle @param {string} colour @param {number} width @param {Mark} mark */
export function outlineMask({ context, view, scale }, rle, colour, width, mark = "accepted") {
  const shape = shapeOf(rle);
  overPicture(context, shape, view, (stretch) => {
    const pixel = 1 / (scale * stretch);
    context.lineJoin = "bevel";
    stroke(context, shape.path, "#000a", (width + 1.5) * pixel);
    context.setLineDash((DASHES[mark] ?? []).map((length) => length * pixel));
    stroke(context, shape.path, colour, width * pixel);
  });
}

/** @type {Map<string, HTMLCanvasElement>} */
const stripeTiles = new Map();

// Stripes mean "suggested" everywhere. Each has a dark edge, so that it shows in any colour on any ground.
/** @param {Context} context @param {string} colour @param {number} pixel */
export function stripes(context, colour, pixel = 1) {
  let tile = stripeTiles.get(colour);
  if (!tile) {
    tile = make("canvas", { width: 1, height: STRIPE_PITCH });
    const own = contextOf(tile);
    for (const [top, height, style] of /** @type {const} */ ([
      [0, 2, colour],
      [2, 1, "#0007"],
    ])) {
      own.fillStyle = style;
      own.fillRect(0, top, 1, height);
    }
    stripeTiles.set(colour, tile);
  }
  const pattern = context.createPattern(tile, "repeat");
  pattern?.setTransform(new DOMMatrix().scale(pixel).rotate(-45));
  return pattern ?? colour;
}

/** @param {Layer} layer @param {Rle} rle @param {string} colour @param {number} alpha */
export function stripeMask({ context, view, scale }, rle, colour, alpha) {
  const shape = shapeOf(rle);
  overPicture(context, shape, view, (stretch) => {
    context.fillStyle = stripes(context, colour, 1 / (scale * stretch));
    context.globalAlpha = alpha;
    context.fill(shape.path, "evenodd");
  });
}

// A comment's number, in a drop whose tip is at its place.
/** @param {Layer} layer @param {Point} point @param {string} text @param {boolean} isCurrent */
export function drawPin({ context, scale }, point, text, isCurrent) {
  const drop = new Path2D();
  drop.roundRect(0, -20, 20, 20, [10, 10, 10, 0]);
  context.save();
  context.translate(...point);
  context.scale(1 / scale, 1 / scale);
  context.fillStyle = isCurrent ? "#2563eb" : "#27272a";
  stroke(context, drop, "#fff", 3);
  context.fill(drop);
  context.fillStyle = "#fff";
  context.font = "600 11px system-ui, sans-serif";
  context.textAlign = "center";
  context.fillText(text, 10, -6);
  context.restore();
}

// A line under one device pixel wide, with no dark edge, is drawn many times faster.
/** @param {Layer} layer @param {Rle} rle @param {string} colour @param {Mark} mark */
export function hairlineMask({ context, view, scale }, rle, colour, mark) {
  const shape = shapeOf(rle);
  overPicture(context, shape, view, (stretch) => {
    const pixel = 1 / (scale * stretch);
    context.setLineDash((DASHES[mark] ?? []).map((length) => length * pixel));
    stroke(context, shape.path, colour, (0.99 * pixel) / devicePixelRatio);
  });
}

/** @param {Point[]} points */
function lineThrough(points) {
  const path = new Path2D();
  path.moveTo(...points[0]);
  // A line of no length has no caps in some browsers.
  path.lineTo(points[0][0] + 0.01, points[0][1]);
  for (const point of points) path.lineTo(...point);
  return path;
}

/** @param {Point[]} points */
function boxAround(points) {
  const [first, last] = [points[0], points[points.length - 1]];
  const path = new Path2D();
  path.rect(...first, last[0] - first[0], last[1] - first[1]);
  return path;
}

/** @param {Context} context @param {Gesture} gesture @param {string} colour */
export function drawStroke(context, { kind, points, size }, colour) {
  context.save();
  context.lineCap = context.lineJoin = "round";
  if (kind === "erase") context.globalCompositeOperation = "destination-out";
  stroke(context, lineThrough(points), colour, size);
  context.restore();
}

/** @param {Layer} layer @param {Gesture} gesture */
export function drawPrompt({ context, scale }, { kind, points }) {
  const path = kind === "box" ? boxAround(points) : lineThrough(points);
  if (kind === "polygon") path.closePath();
  let width = kind === "box" || kind === "polygon" ? 1.5 : 3;
  if (points.length === 1) width = 9;
  context.save();
  context.lineCap = context.lineJoin = "round";
  stroke(context, path, "#000", (width + 2.5) / scale);
  stroke(context, path, kind === "remove" ? CUTTING : "#fff", width / scale);
  context.restore();
}

// An unfinished polygon, with a line on to the pointer. Its first corner, which closes it, is the largest.
/** @param {Layer} layer @param {Point[]} corners @param {Point | null} pointer @param {boolean} cuts */
export function drawCorners({ context, scale }, corners, pointer, cuts) {
  const colour = cuts ? CUTTING : "#fff";
  const edges = lineThrough(pointer ? [...corners, pointer] : corners);
  context.save();
  context.lineJoin = "round";
  context.fillStyle = `${cuts ? CUTTING : NEW_COLOUR}30`;
  context.fill(edges, "evenodd");
  stroke(context, edges, "#000", 3.5 / scale);
  stroke(context, edges, colour, 1.5 / scale);
  context.fillStyle = colour;
  for (const [index, corner] of corners.entries()) {
    const dot = new Path2D();
    dot.arc(...corner, (index ? 2.5 : 4.5) / scale, 0, 2 * Math.PI);
    stroke(context, dot, "#000", 2 / scale);
    context.fill(dot);
  }
  context.restore();
}

// A ring around a spot; or a line, in a band as wide as the object may be from it.
/** @param {Layer} layer @param {Guide} guide @param {string} colour */
export function drawGuide({ context, scale }, { kind, lines, reach }, colour) {
  const path = new Path2D();
  for (const points of lines) {
    if (kind === "spot") path.arc(...points[0], reach, 0, 2 * Math.PI);
    else path.addPath(lineThrough(points));
  }
  context.save();
  context.lineCap = context.lineJoin = "round";
  if (kind === "curve") stroke(context, path, `${colour}1f`, 2 * reach);
  stroke(context, path, "#000a", 3.5 / scale);
  stroke(context, path, colour, 1.5 / scale);
  context.restore();
}
