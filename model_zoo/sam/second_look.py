"""Draws a mask again with more care: a small one on an enlarged crop of the picture's own pixels."""

from typing import TYPE_CHECKING

import numpy as np

from model_zoo.arrays import Image, Mask, iou
from model_zoo.sam import crops
from model_zoo.sam.grids import box_around, enlarge, shrink
from model_zoo.sam.proposer import BOX, Proposal, Proposer

if TYPE_CHECKING:
    from model_zoo.sam.segmenter import Segmenter

SIDE = 224
"""One of the encoder's attention windows. It costs a twenty-fifth of a whole picture."""
CONTEXT = 1.5
"""The crop's side, in lengths of the object."""
SLACK = 0.07
"""The box is this much wider on each side, as a coarse mask loses an object's tips."""
MOST_CELLS = 48
"""An object that is longer than this, on the grid that it was found on, gains nothing from a crop."""
LEAST_AGREEMENT = 0.5
"""A drawing with a lower IoU with the first is of something else."""
LEAST_JOINED_AGREEMENT = 0.7
"""For a union of two masks, it may be of one of them."""
AGREEMENT_WEIGHT = 0.4
"""How much that IoU counts, beside SAM's own confidence, in choosing among its drawings."""


def redraw(segmenter: "Segmenter", proposer: Proposer, image: Image, first: Proposal) -> Mask:
    """Return, at the size of `image`, a finer outline of one of its `proposer`'s masks."""
    box = box_around(first.mask)
    if np.ptp(box, axis=0).max() * proposer.side <= MOST_CELLS:
        return _on_crop(segmenter, image, first)
    return enlarge((_best(proposer.draw(box, BOX), first.mask, first.is_joined) or first).logits, image.shape)


def _on_crop(segmenter: "Segmenter", image: Image, first: Proposal) -> Mask:
    coarse = enlarge(first.logits, image.shape)
    corners = crops.corners_of(coarse)
    crop = crops.around(corners, CONTEXT, image.shape)
    low, high = (corners - crop.corner) / crop.size
    box = np.stack([low - SLACK * (high - low), high + SLACK * (high - low)]).clip(0, 1)
    proposer = segmenter.proposer(image[crop.slices], SIDE)
    finer = _best(proposer.draw(box, BOX), shrink(coarse[crop.slices], proposer.side) > 0.5, first.is_joined)
    return crops.in_whole(crop, enlarge(finer.logits, (crop.height, crop.width)), image.shape) if finer else coarse


def _best(drawn: list[Proposal], first: Mask, is_joined: bool) -> Proposal | None:
    best = max(drawn, key=lambda one: one.quality + AGREEMENT_WEIGHT * iou(one.mask, first))
    return best if iou(best.mask, first) > (LEAST_JOINED_AGREEMENT if is_joined else LEAST_AGREEMENT) else None
