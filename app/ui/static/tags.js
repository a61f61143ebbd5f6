// Writes each mask's name beside it, where it hides the least.

import { clamp } from "./dom.js";
import { boxInPicture, shapeOf } from "./shapes.js";

const HEIGHT = 16;
const GAP = 4;
const LONGEST = 28;
const RING = 18;

// The last tag gets the first choice of place. One that is larger than its object is left out unless it is `always`
// wanted, and a `ringed` object then gets a ring, by which it can be found.
/** @param {Layer} layer @param {{rle: Rle, colour: string, text: string, always?: boolean, ringed?: boolean}[]} wanted */
export function drawTags({ context, view, scale }, wanted) {
  // A matcher may answer with a mask of no pixels, which has no box.
  const tags = wanted.filter(({ rle }) => shapeOf(rle).box.every(Number.isFinite));
  context.save();
  context.scale(1 / scale, 1 / scale);
  context.font = "11px system-ui, sans-serif";
  const boxes = tags.map(({ rle }) => boxInPicture(shapeOf(rle), view).map((value) => value * scale));
  /** @type {number[][]} */
  const placed = [];
  for (const [index, { rle, colour, text, always, ringed }] of [...tags.entries()].reverse()) {
    const short = text.length > LONGEST ? `${text.slice(0, LONGEST - 1)}…` : text;
    const width = context.measureText(short).width + 2 * GAP;
    const [left, top, right, bottom] = boxes[index];
    if (!always && (right - left) * (bottom - top) < 2 * width * HEIGHT) {
      if (ringed && Math.max(right - left, bottom - top) < RING)
        ring(context, (left + right) / 2, (top + bottom) / 2, colour);
      continue;
    }
    const places = cornersAround(shapeOf(rle), view, scale, width)
      .map(([x, y]) => [clamp(x, 0, view.width * scale - width), clamp(y, 0, view.height * scale - HEIGHT)])
      .map(([x, y]) => [x, y, x + width, y + HEIGHT]);
    const costs = places.map(
      (place) => hidden(place, [...placed, ...boxes.toSpliced(index, 1)]) + hidden(place, [boxes[index]]) / 2,
    );
    const best = places[costs.indexOf(Math.min(...costs))];
    placed.push(best);
    context.fillStyle = colour;
    context.fillRect(best[0], best[1], width, HEIGHT);
    context.fillStyle = inkOn(colour);
    context.fillText(short, best[0] + GAP, best[1] + 12);
  }
  context.restore();
}

/** @param {Context} context @param {number} x @param {number} y @param {string} colour */
function ring(context, x, y, colour) {
  context.beginPath();
  context.arc(x, y, RING, 0, 2 * Math.PI);
  for (const [style, width] of /** @type {const} */ ([
    ["#000a", 3],
    [colour, 1.5],
  ])) {
    context.strokeStyle = style;
    context.lineWidth = width;
    context.stroke();
  }
}

// A class may have any colour.
/** @param {string} colour */
export function inkOn(colour) {
  const [red, green, blue] = [1, 3, 5].map((at) => Number.parseInt(colour.slice(at, at + 2), 16));
  return 0.3 * red + 0.59 * green + 0.11 * blue > 105 ? "#000" : "#fff";
}

// The top left corners of a tag above, below, to the right and to the left of a shape.
/** @param {Shape} shape @param {Size} view @param {number} scale @param {number} width */
function cornersAround(shape, view, scale, width) {
  const [top, bottom, right, left] = shape.tips.map(([x, y]) => [
    (x * scale * view.width) / shape.width,
    (y * scale * view.height) / shape.height,
  ]);
  return [
    [top[0] - width / 2, top[1] - GAP - HEIGHT],
    [bottom[0] - width / 2, bottom[1] + GAP],
    [right[0] + GAP, right[1] - HEIGHT / 2],
    [left[0] - GAP - width, left[1] - HEIGHT / 2],
  ];
}

// Sums the share of each box that a place covers, so a small object counts for more than a large one.
/** @param {number[]} place @param {number[][]} boxes */
function hidden([x0, y0, x1, y1], boxes) {
  return boxes.reduce((sum, [left, top, right, bottom]) => {
    const width = Math.max(Math.min(x1, right) - Math.max(x0, left), 0);
    const height = Math.max(Math.min(y1, bottom) - Math.max(y0, top), 0);
    return sum + (width * height) / ((right - left) * (bottom - top));
  }, 0);
}
