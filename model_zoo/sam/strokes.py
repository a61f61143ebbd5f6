"""Reads a rough stroke: a line or zigzag over an object, or a loop around it."""

import math

import cv2
import numpy as np

from model_zoo.arrays import Mask
from model_zoo.sam.decoder import INSIDE
from model_zoo.sam.grids import Points, cells_of, deepest
from model_zoo.sam.proposer import BOX, CLICK, Proposal, Proposer

MOST_POINTS = 6
CELLS_PER_POINT = 6
"""A stroke prompts SAM with a point for this much of its length, up to `MOST_POINTS`."""


def wholeness(proposal: Proposal) -> float:
    """Rank the readings of one prompt: SAM is often as sure of a part as of the whole, which is what people mean."""
    return proposal.quality + 0.08 * math.log(proposal.area)


def spread(stroke: Points, count: int) -> Points:
    """Return `count` points at even distances along `stroke`, clear of its ends, where a hand overshoots."""
    along = _distances(stroke)
    stops = (np.arange(count) + 1) / (count + 1) * along[-1]
    return np.stack([np.interp(stops, along, axis) for axis in stroke.T], 1).astype(np.float32)


def prompt_points(stroke: Points, side: int) -> Points:
    """Return the few points that stand for `stroke`: one for a click or a dab."""
    return spread(stroke, min(int(_distances(stroke)[-1] * side / CELLS_PER_POINT) + 1, MOST_POINTS))


def trace(stroke: Points, side: int) -> Mask:
    """Return the cells that `stroke` passes through."""
    path = _path(stroke, side)
    return cv2.polylines(np.zeros((side, side), np.uint8), [np.concatenate([path[:1], path])], False, 1).view(bool)


def snap(proposer: Proposer, stroke: Points) -> list[Proposal]:
    """Return the objects that `stroke` may mean, the likeliest first."""
    side = proposer.side
    if (inside := _enclosed(stroke, side)) is not None:
        proposals = proposer.draw(np.stack([stroke.min(0), stroke.max(0)]), BOX) + proposer.draw(deepest(inside), CLICK)

        def fits_loop(proposal: Proposal) -> float:
            shared = np.count_nonzero(proposal.mask & inside)
            return proposal.quality * (shared / proposal.area) ** 2 * (shared / np.count_nonzero(inside)) ** 0.3

        return sorted(proposals, key=fits_loop, reverse=True)

    points = prompt_points(stroke, side)
    proposals = proposer.draw(spread(stroke, 1), CLICK)
    if len(points) == 1:
        return sorted(proposals, key=wholeness, reverse=True)
    proposals += proposer.draw(points, [INSIDE] * len(points))
    line, reach = cells_of(spread(stroke, 32), side), float(np.ptp(stroke, axis=0).max() * side)

    def fits_line(proposal: Proposal) -> float:
        # A stroke that strays off its object must not select the table as well.
        excess = math.log(max(proposal.area / (3 * reach + 1) ** 2, 1))
        return proposal.quality * proposal.mask[line].mean() - 0.2 * excess

    return sorted(proposals, key=fits_line, reverse=True)


def _distances(stroke: Points) -> Points:
    return np.concatenate([[0], np.linalg.norm(np.diff(stroke, axis=0), axis=1).cumsum()])


def _path(stroke: Points, side: int) -> np.ndarray:
    return np.stack(cells_of(stroke, side)[::-1], 1).astype(np.int32)


def _enclosed(stroke: Points, side: int) -> Mask | None:
    """Return the cells within a loop, or None if `stroke` is none. A loop may be left a little open."""
    path = _path(stroke, side)
    hull = cv2.convexHull(path)
    around, room = cv2.arcLength(hull, True), cv2.contourArea(hull)
    # A zigzag's lobes cancel in its signed area, and a line that doubles back encloses next to nothing.
    winds = cv2.contourArea(path) > 0.7 * room > 0.01 * around**2
    if not winds or cv2.arcLength(path, False) < 0.8 * around:
        return None
    return cv2.fillConvexPoly(np.zeros((side, side), np.uint8), hull, 1).view(bool)
