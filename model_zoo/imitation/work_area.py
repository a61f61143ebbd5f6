"""Finds where in the picture the work is."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from model_zoo.arrays import Image
from model_zoo.imitation.timeline import Box

SMALL_SIDE = 160
"""Movement is looked for in pictures of this size."""
_CHANGED_LEVELS = 16
"""Of 255. Compression and a sensor's noise stay below it."""
_FIXED_SHARE = 0.33
"""From a fixed camera, less than this share of a frame's edges are out of their usual place."""
_EDGE_LEVELS = 60, 120
_BLACK_LEVELS = 24
_FISHEYE_CORNERS = 0.04
"""So much of the picture, at least, is outside a fisheye's circle."""
_FISHEYE_WORK = 0.2, 0.35, 0.85, 1.0
"""Where a fisheye on the head shows the hands."""
_WORK_SIDE = 0.55
"""The side of the crop around a fixed camera's movement, as a share of the picture's shorter side."""
_MEMORY = 0.7
"""How much of the movement so far still counts at the next row, so that a pause does not lose the work."""


def changed(first: Image, second: Image) -> NDArray[np.bool_]:
    return cv2.absdiff(first, second).max(2) > _CHANGED_LEVELS


def _moved_edges(frame: Image, usual: Image) -> float:
    """A bare table looks the same from a moving camera, so only edges count."""
    edges = cv2.Canny(frame, *_EDGE_LEVELS) > 0
    return float(changed(frame, usual)[edges].sum() / max(edges.sum(), 1))


class WorkFinder:
    """Follows the work through one video, given small frames from all through it."""

    def __init__(self, survey: Sequence[Image]) -> None:
        usual = np.median(survey, axis=0).astype(np.uint8)
        lit = np.max(survey, axis=(0, 3)) > _BLACK_LEVELS
        self.fixed = bool(np.median([_moved_edges(frame, usual) for frame in survey]) <= _FIXED_SHARE)
        corners = lit[[0, 0, -1, -1], [0, -1, 0, -1]]
        self._fisheye = not corners.any() and 1 - lit.mean() > _FISHEYE_CORNERS
        self._heat = np.zeros(lit.shape, np.float32)

    def reduce(self, frame: Image) -> Image:
        return cv2.resize(frame, self._heat.shape[::-1], interpolation=cv2.INTER_AREA)

    def follow(self, frame: Image, later: Image) -> Box:
        """Take a small frame, and one of an instant later."""
        if not self.fixed:
            return _FISHEYE_WORK if self._fisheye else (0.0, 0.0, 1.0, 1.0)
        height, width = self._heat.shape
        side = _WORK_SIDE * min(height, width)
        self._heat = _MEMORY * self._heat + changed(frame, later).astype(np.float32)
        if not self._heat.any():
            return 0.0, 0.0, 1.0, 1.0
        x, y = cv2.minMaxLoc(cv2.GaussianBlur(self._heat, (0, 0), side / 4))[3]
        left, top = min(max(x - side / 2, 0), width - side), min(max(y - side / 2, 0), height - side)
        return left / width, top / height, (left + side) / width, (top + side) / height
