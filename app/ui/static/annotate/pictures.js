// The picture that each view has on show, by the view's id.

/** @typedef {Record<number, number>} Sides */

/** @extends {Map<number, Picture>} */
export class Pictures extends Map {
  // The frames that need not be sent again at these sizes.
  /** @param {Sides} sides @returns {Frames} */
  heldAt(sides) {
    const sharp = [...this].filter(([view, picture]) => picture.side >= sides[view]);
    return Object.fromEntries(sharp.map(([view, picture]) => [view, picture.frame]));
  }

  // `sides` is what was asked for. A rough picture may be smaller.
  /** @param {View[]} views @param {Moment & Bitmaps} moment @param {{sides: Sides, rough: boolean}} asked */
  update(views, moment, { sides, rough }) {
    for (const { id } of views) {
      const [frame, bitmap, error] = [moment.frames[id], moment.pictures.get(id), moment.errors[id]];
      if (!bitmap && !error && frame === this.get(id)?.frame) continue;
      this.get(id)?.bitmap?.close();
      const side = rough && bitmap ? Math.max(bitmap.width, bitmap.height) : sides[id];
      if (bitmap || error) this.set(id, { frame, bitmap, error, side });
      else this.delete(id);
    }
  }

  forgetErrors() {
    for (const [view, picture] of this) if (picture.error) this.delete(view);
  }

  close() {
    for (const { bitmap } of this.values()) bitmap?.close();
  }
}
