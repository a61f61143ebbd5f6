// A small square picture of one mask, zoomed to it.

import { fitCanvas, make } from "../dom.js";
import { outlineMask } from "../overlay.js";
import { boxInPicture, shapeOf } from "../shapes.js";

/** @param {Size} view @param {ImageBitmap} bitmap @param {Rle} rle @param {string} colour @param {number} side */
export function thumbnail(view, bitmap, rle, colour, side) {
  const [x0, y0, x1, y1] = boxInPicture(shapeOf(rle), view);
  const scale = side / Math.max(1.4 * (x1 - x0), 1.4 * (y1 - y0), 24);
  const canvas = make("canvas");
  const context = fitCanvas(canvas, side, side);
  context.scale(scale * devicePixelRatio, scale * devicePixelRatio);
  context.translate((side / scale - x0 - x1) / 2, (side / scale - y0 - y1) / 2);
  context.drawImage(bitmap, 0, 0, view.width, view.height);
  outlineMask({ context, view, scale }, rle, colour, 1);
  return canvas;
}
