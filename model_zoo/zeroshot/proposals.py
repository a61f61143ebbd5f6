"""Asks SAM for masks at the places where the query may be."""

from dataclasses import dataclass

import cv2
import numpy as np
import torch
import torch.nn.functional as F

from model_zoo.sam.grids import Grid, Points
from model_zoo.sam.proposer import BOX, CLICK, Sketch, Sketcher
from model_zoo.zeroshot.similarity import Likeness

PEAKS = 14
BOXED_PEAKS = 3
BOX_DEPTHS = (4, 7)
"""How far the heat may fall from a peak within the region that is boxed."""
SAME_MASK_IOU = 0.85
LEAST_CELLS = 4


@dataclass(frozen=True)
class Proposal:
    sketch: Sketch
    votes: int
    """How many of SAM's answers were this mask."""


def search(sketcher: Sketcher, likeness: Likeness) -> list[Proposal]:
    """Click on the highest peaks of the heat, and draw boxes around the very highest."""
    target = likeness.views.target
    heat = likeness.heat.view(1, target.rows, target.columns)
    peaks = torch.where(F.max_pool2d(heat, 3, 1, 1) == heat, heat, -torch.inf).flatten().topk(PEAKS).indices
    sketches = sketcher.survey(target.centres(peaks)[:, None].numpy(), CLICK)
    sketches += sketcher.survey(_boxes(likeness, peaks[:BOXED_PEAKS].tolist()), BOX)
    return _merge([sketch for sketch in sketches if sketch.area >= LEAST_CELLS] or [sketches[0].cleaned()])


def around(sketcher: Sketcher, likeness: Likeness, point: Points) -> list[Proposal]:
    """Return the masks that hold one `point`: SAM's readings of a click there, and of the warm region around it."""
    target = likeness.views.target
    column, row = (point[0] * (target.columns, target.rows)).astype(int)
    patch = min(row, target.rows - 1) * target.columns + min(column, target.columns - 1)
    clicked = sketcher.draw(point, CLICK)
    sketches = clicked + sketcher.survey(_boxes(likeness, [patch]), BOX)
    return _merge([sketch for sketch in sketches if sketch.holds(point)] or clicked)


def overlaps(sketches: list[Sketch]) -> Grid:
    """Return the IoU of each sketch with each."""
    bits = np.stack([np.packbits(sketch.mask) for sketch in sketches]).view(np.uint64)
    shared = np.stack([np.bitwise_count(bits & row).sum(1) for row in bits]).astype(np.float32)
    areas = shared.diagonal()
    return np.divide(shared, areas + areas[:, None] - shared, dtype=np.float32)


def _boxes(likeness: Likeness, patches: list[int]) -> Points:
    target = likeness.views.target
    heat = likeness.heat.view(target.rows, target.columns).numpy()
    boxes = set()
    for patch in patches:
        for depth in BOX_DEPTHS:
            _, labels, stats, _ = cv2.connectedComponentsWithStats((heat > heat.flat[patch] - depth).view(np.uint8))
            x, y, width, height, _ = stats[labels.flat[patch]]
            if width * height > 4:
                boxes.add((x, y, x + width, y + height))
    return (np.reshape(sorted(boxes), (-1, 2, 2)) / (target.columns, target.rows)).astype(np.float32)


def _merge(sketches: list[Sketch]) -> list[Proposal]:
    """Keep, of masks that are nearly the same, the one that SAM is surest of."""
    sketches = sorted(sketches, key=lambda sketch: -sketch.quality)
    ious = overlaps(sketches)
    votes = {0: 1}
    for index in range(1, len(sketches)):
        nearest = max(votes, key=ious[index].__getitem__)
        winner = nearest if ious[index, nearest] > SAME_MASK_IOU else index
        votes[winner] = votes.get(winner, 0) + 1
    return [Proposal(sketches[index], count) for index, count in votes.items()]
