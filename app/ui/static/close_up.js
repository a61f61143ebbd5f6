// A square tile of the picture around a mask, with its outline.

import { fitCanvas, make } from "./dom.js";
import { outlineMask } from "./overlay.js";

/** @param {CropPlace & {rle: Rle | null}} cell @param {ImageBitmap} bitmap @param {Size} view @param {string} colour @param {number} side */
export function closeUp({ window: [left, top, width, height], rle }, bitmap, view, colour, side) {
  const canvas = make("canvas");
  const context = fitCanvas(canvas, side, side);
  const longer = Math.max(width, height);
  const scale = side / longer;
  context.scale(scale * devicePixelRatio, scale * devicePixelRatio);
  context.translate((longer - width) / 2 - left, (longer - height) / 2 - top);
  context.drawImage(bitmap, left, top, width, height);
  // Dashes would hide the shape of so small a mask, so the tile's badge says whether it is accepted.
  if (rle) outlineMask({ context, view, scale }, rle, colour, 1.5);
  return canvas;
}
