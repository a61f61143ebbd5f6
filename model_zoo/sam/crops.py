"""Chooses the part of a picture that a model looks at on its own, and finds the way back to the whole."""

import math
from collections.abc import Sequence

import numpy as np

from model_zoo.arrays import Mask
from model_zoo.sam.grids import bounds
from model_zoo.windows import Pair, Window

Point = Sequence[float]
"""x and y in pixels. Pixel (0, 0) reaches from 0 to 1."""
Box = Sequence[float]
"""x0, y0, x1, y1 in pixels."""

LEAST_PIXELS = 16
"""Enlarging less than this shows nothing new."""
STEPS_ACROSS = 4
"""A zoomed view's crop moves in steps of this fraction of its side, so that a small pan keeps its encoding."""


def corners_of(mask: Mask) -> Pair:
    """Return the two corners of the box around a mask that is not empty."""
    return np.reshape(bounds(mask), (2, 2)).astype(float)


def square(centre: Pair, side: float, shape: tuple[int, ...]) -> Window:
    return Window.around(centre, max(side, LEAST_PIXELS), shape)


def around(corners: Pair, times: float, shape: tuple[int, ...]) -> Window:
    """Return a square that is so many `times` as large as the longer side of the box with these two `corners`."""
    return square(corners.mean(0), times * np.ptp(corners, axis=0).max(), shape)


def in_sight(sight: Box, shape: tuple[int, ...]) -> Window | None:
    """Return a crop that holds `sight`, from a few sizes and places, or None if it is over half the picture."""
    corners = np.clip(np.reshape(sight, (2, 2)), 0, shape[1::-1])
    needed = max(*corners[1] - corners[0], LEAST_PIXELS) * STEPS_ACROSS / (STEPS_ACROSS - 1)
    halvings = math.floor(2 * math.log2(max(shape[:2]) / needed)) / 2
    if halvings < 1:
        return None
    side = max(shape[:2]) / 2**halvings
    step = side / STEPS_ACROSS
    return Window.around(np.round(corners.mean(0) / step) * step, math.ceil(side), shape)


def moved_in(crop: Window, points: Sequence[Point]) -> list[Point]:
    """Turn the picture's pixels into the crop's."""
    return [(x - crop.left, y - crop.top) for x, y in points]


def cuts(crop: Window, grid: Mask, shape: tuple[int, ...]) -> bool:
    """Say whether a mask on the crop reaches an edge beyond which a picture of `shape` goes on."""
    edges = [
        (grid[0], crop.top),
        (grid[-1], shape[0] - crop.top - crop.height),
        (grid[:, 0], crop.left),
        (grid[:, -1], shape[1] - crop.left - crop.width),
    ]
    return any(beyond and edge.any() for edge, beyond in edges)


def in_whole(crop: Window, part: Mask, shape: tuple[int, ...]) -> Mask:
    mask = np.zeros(shape[:2], bool)
    mask[crop.slices] = part
    return mask
