// Draws masks and unfinished gestures. Contexts are in the picture's pixels, and `scale` is screen pixels to one.

import { overPicture, shapeOf } from "./shapes.js";

const DASHES = { suggested: [7, 5], doubtful: [2, 4] };
export const NEW_COLOUR = "#ffffff";
export const OPINION_COLOURS = ["#e69f00", "#56b4e9"];

export const isSuggestion = (mask) => mask.mark !== "accepted" && mask.mark !== "not_visible";

export const isStroke = (edit) => edit.kind === "brush" || edit.kind === "erase";

export function fillMask(context, view, rle, colour, alpha = 1) {
  const shape = shapeOf(rle);
  overPicture(context, shape, view, () => {
    Object.assign(context, { fillStyle: colour, globalAlpha: alpha });
    context.fill(shape.path, "evenodd");
  });
}

export function outlineMask(context, view, scale, rle, colour, width, mark) {
  const shape = shapeOf(rle);
  overPicture(context, shape, view, (stretch) => {
    const pixel = 1 / (scale * stretch);
    context.lineJoin = "bevel";
    Object.assign(context, { strokeStyle: "#000a", lineWidth: (width + 1.5) * pixel });
    context.stroke(shape.path);
    context.setLineDash((DASHES[mark] ?? []).map((length) => length * pixel));
    Object.assign(context, { strokeStyle: colour, lineWidth: width * pixel });
    context.stroke(shape.path);
  });
}

// A line under one device pixel wide, with no dark edge, is drawn many times faster.
export function hairlineMask(context, view, scale, rle, colour, mark) {
  const shape = shapeOf(rle);
  overPicture(context, shape, view, (stretch) => {
    const pixel = 1 / (scale * stretch);
    context.setLineDash((DASHES[mark] ?? []).map((length) => length * pixel));
    Object.assign(context, { strokeStyle: colour, lineWidth: (0.99 * pixel) / devicePixelRatio });
    context.stroke(shape.path);
  });
}

function follow(context, points) {
  context.beginPath();
  context.moveTo(...points[0]);
  // A line of no length has no caps in some browsers.
  context.lineTo(points[0][0] + 0.01, points[0][1]);
  for (const point of points) context.lineTo(...point);
}

export function drawStroke(context, { kind, points, size }, colour) {
  context.save();
  Object.assign(context, { strokeStyle: colour, lineWidth: size, lineCap: "round", lineJoin: "round" });
  if (kind === "erase") context.globalCompositeOperation = "destination-out";
  follow(context, points);
  context.stroke();
  context.restore();
}

export function drawPrompt(context, scale, { kind, points }) {
  const [first, last] = [points[0], points.at(-1)];
  context.save();
  Object.assign(context, { lineCap: "round", lineJoin: "round" });
  follow(context, points);
  if (kind === "box") {
    context.beginPath();
    context.rect(...first, last[0] - first[0], last[1] - first[1]);
  }
  const width = points.length === 1 ? 9 : kind === "box" ? 1.5 : 3;
  for (const [strokeStyle, extra] of [["#000", 2.5], [kind === "remove" ? "#eb5e00" : "#fff", 0]]) {
    Object.assign(context, { strokeStyle, lineWidth: (width + extra) / scale });
    context.stroke();
  }
  context.restore();
}
