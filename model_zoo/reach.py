"""Finds the people at work in a fixed camera's picture, and with them the places that their hands can reach."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from model_zoo.arrays import Image, Mask

SIDE = 320
"""The longer side at which pictures are compared. A head is about 12 pixels wide there."""
_CHANGED_LEVELS = 16
_MOST_CHANGED = 0.3
"""If more of the picture changes, the camera has moved or is covered."""
_SPECKS, _HOLES = np.ones((2, 2), np.uint8), np.ones((9, 9), np.uint8)
_SHORTEST = 0.15
"""As a share of the picture's height. Anything shorter that moves is taken for a thing, not a person."""
_ARM = 0.3
"""How far beyond what moves a thing in use may lie, as a share of the person's height in the picture."""


@dataclass(frozen=True, eq=False)
class Reach:
    grid: NDArray[np.float32]
    """A map of the picture: 1 within reach of the most prominent person, less for others, and 0 far from all."""

    def at(self, x: float, y: float) -> float:
        """Take shares of the width and height."""
        rows, columns = self.grid.shape
        return float(self.grid[min(int(y * rows), rows - 1), min(int(x * columns), columns - 1)])


def reach_in(picture: Image, before: Sequence[Image], after: Sequence[Image]) -> Reach | None:
    """Take a picture, and some from the seconds around it, all about `SIDE` wide. None if nobody can be made out."""
    if not (before or after):
        return None
    now = _smoothed(picture)
    # Where a person was before, or will be after, differs on one side only.
    changed = np.logical_and.reduce([_changed(now, others) for others in (before, after) if others])
    if changed.mean() > _MOST_CHANGED:
        return None
    bodies = cv2.morphologyEx(changed.view(np.uint8), cv2.MORPH_OPEN, _SPECKS)
    count, labels, stats, _ = cv2.connectedComponentsWithStats(cv2.morphologyEx(bodies, cv2.MORPH_CLOSE, _HOLES))
    heights, areas = stats[:, cv2.CC_STAT_HEIGHT], stats[:, cv2.CC_STAT_AREA]
    people = [label for label in range(1, count) if heights[label] >= _SHORTEST * len(now)]
    if not people:
        return None
    largest = areas[people].max()
    grids = [_around(labels == label, _ARM * heights[label]) * areas[label] / largest for label in people]
    return Reach(np.max(grids, axis=0).astype(np.float32))


def _smoothed(picture: Image) -> NDArray[np.float32]:
    return cv2.GaussianBlur(picture, (3, 3), 0).astype(np.float32)


def _changed(now: NDArray[np.float32], others: Sequence[Image]) -> Mask:
    """Mark what differs from at least half of the other pictures, once their exposure is evened out."""
    votes = np.zeros(now.shape[:2], np.uint8)
    for other in map(_smoothed, others):
        gain = np.median((now[::8, ::8] + 10) / (other[::8, ::8] + 10), axis=(0, 1))
        votes += np.abs(now - other * gain).max(2) > _CHANGED_LEVELS
    return 2 * votes >= len(others)


def _around(body: Mask, arm: float) -> NDArray[np.float32]:
    distances = cv2.distanceTransform((~body).view(np.uint8), cv2.DIST_L2, 3)
    return np.clip(2 - distances / arm, 0, 1)
