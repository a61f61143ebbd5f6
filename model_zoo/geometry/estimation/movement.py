"""Where the picture of a fixed camera changes, moment by moment."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from model_zoo.geometry.vectors import Floats

Grey = NDArray[np.uint8]
SIDE = 320
"""Pixels: the long side at which pictures are compared."""
_CELL = 4
_CHANGED = 10
"""Grey levels: more than noise and compression change a pixel by."""
_MOVING = 0.15
"""The share of a cell's pixels that must change."""
_DISTURBED = 0.15
"""If more of the picture changes, the camera has moved or been covered, or the light has changed."""
_SHIFTED = 2.5
"""Pixels, which is about a degree."""


@dataclass(frozen=True, eq=False)
class Movement:
    """A sparse table of moments by cells of the picture."""

    size: tuple[int, int]
    """The picture's width and height."""
    points: Floats
    """The middles of the cells in which anything moved, N x 2."""
    moments: NDArray[np.intp]
    cells: NDArray[np.intp]
    amounts: Floats
    """For each entry: its moment, its cell in `points`, and the share of that which changed."""
    usable: NDArray[np.bool_]
    """For each moment, whether it was recorded and undisturbed."""

    @classmethod
    def of_changes(cls, size: tuple[int, int], changes: NDArray[np.float32]) -> Self:
        """`changes` is T x H x W, from `change_between`; NaN where the camera was not recording."""
        usable = changes.mean(axis=(1, 2)) < _DISTURBED
        moments, flat = np.nonzero(((changes > _MOVING) & usable[:, None, None]).reshape(len(changes), -1))
        active, cells = np.unique(flat, return_inverse=True)
        rows, columns = np.divmod(active, changes.shape[2])
        points = (np.column_stack([columns, rows]) + 0.5) / changes.shape[:0:-1]
        amounts = changes.reshape(len(changes), -1)[moments, flat].astype(float)
        return cls(size, points, moments, cells, amounts, usable)

    @cached_property
    def activity(self) -> NDArray[np.float32]:
        return np.sqrt(np.bincount(self.moments, self.amounts, len(self.usable)), dtype=np.float32)


def change_between(before: Grey, after: Grey) -> NDArray[np.float32]:
    """Return the share of each cell's pixels that differ between two pictures."""
    changed = (cv2.absdiff(before, after) > _CHANGED).astype(np.float32)
    cells = max(after.shape[1] // _CELL, 1), max(after.shape[0] // _CELL, 1)
    return np.asarray(cv2.resize(changed, cells, interpolation=cv2.INTER_AREA), np.float32)


def stands_still(pictures: Sequence[Grey]) -> bool:
    """Take pictures from all through a video. In one of them, somebody may be covering the lens."""
    middle = pictures[len(pictures) // 2]
    changed = [picture for picture in pictures if change_between(middle, picture).mean() > _DISTURBED]
    shifts = [cv2.phaseCorrelate(middle.astype(float), picture.astype(float))[0] for picture in changed]
    return sum(np.hypot(*shift) > _SHIFTED for shift in shifts) <= 1
