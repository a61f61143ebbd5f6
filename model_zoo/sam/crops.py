"""Parts of a picture that a model looks at on their own, and the way back to the whole."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self, TypeVar

import numpy as np

from model_zoo.arrays import Image, Mask
from model_zoo.sam.grids import Grid, Points, enlarge

Point = Sequence[float]
"""x and y in pixels. Pixel (0, 0) reaches from 0 to 1."""
Box = Sequence[float]
"""x0, y0, x1, y1 in pixels."""
Pixels = TypeVar("Pixels", Image, Mask)

LEAST_PIXELS = 32
"""Enlarging less than this shows nothing new."""
STEPS_ACROSS = 4
"""A zoomed view's crop moves in steps of this fraction of its side, so that a small pan keeps its encoding."""


@dataclass(frozen=True)
class Crop:
    """The ends are exclusive."""

    x0: int
    y0: int
    x1: int
    y1: int
    shape: tuple[int, int]
    """The whole picture's height and width."""

    @classmethod
    def square(cls, x: float, y: float, side: float, shape: tuple[int, ...]) -> Self:
        """Return the square about a point, moved into the picture, and narrowed if it is wider."""
        height, width = (min(math.ceil(max(side, LEAST_PIXELS)), length) for length in shape[:2])
        x0 = min(max(round(x - width / 2), 0), shape[1] - width)
        y0 = min(max(round(y - height / 2), 0), shape[0] - height)
        return cls(x0, y0, x0 + width, y0 + height, (shape[0], shape[1]))

    @classmethod
    def around(cls, box: Box, times: float, shape: tuple[int, ...]) -> Self:
        """Return a square that is so many `times` as large as the longer side of `box`."""
        x0, y0, x1, y1 = box
        return cls.square((x0 + x1) / 2, (y0 + y1) / 2, times * max(x1 - x0, y1 - y0), shape)

    @classmethod
    def in_sight(cls, sight: Box, shape: tuple[int, ...]) -> Self | None:
        """Return a crop that holds `sight`, from a few sizes and places, or None if it is over half the picture."""
        x0, y0, x1, y1 = np.clip(sight, 0, shape[1::-1] * 2).tolist()
        needed = max(x1 - x0, y1 - y0, LEAST_PIXELS) * STEPS_ACROSS / (STEPS_ACROSS - 1)
        halvings = math.floor(2 * math.log2(max(shape[:2]) / needed)) / 2
        if halvings < 1:
            return None
        side = max(shape[:2]) / 2**halvings
        step = side / STEPS_ACROSS
        return cls.square(round((x0 + x1) / 2 / step) * step, round((y0 + y1) / 2 / step) * step, side, shape)

    @property
    def size(self) -> tuple[int, int]:
        """Its width and height."""
        return self.x1 - self.x0, self.y1 - self.y0

    def of(self, pixels: Pixels) -> Pixels:
        return pixels[self.y0 : self.y1, self.x0 : self.x1]

    def holds(self, points: Sequence[Point]) -> bool:
        return all(self.x0 <= x < self.x1 and self.y0 <= y < self.y1 for x, y in points)

    def moved_in(self, points: Sequence[Point]) -> list[Point]:
        """Turn the picture's pixels into the crop's."""
        return [(x - self.x0, y - self.y0) for x, y in points]

    def to_unit(self, points: Sequence[Point]) -> Points:
        """Scale the picture's pixels to run from 0 to 1 across the crop."""
        return (np.array(self.moved_in(points)) / self.size).astype(np.float32)

    def cuts(self, grid: Mask) -> bool:
        """Say whether a mask on the crop reaches an edge beyond which the picture goes on."""
        height, width = self.shape
        edges = [
            (grid[0], self.y0),
            (grid[-1], height - self.y1),
            (grid[:, 0], self.x0),
            (grid[:, -1], width - self.x1),
        ]
        return any(beyond and edge.any() for edge, beyond in edges)

    def enlarge(self, logits: Grid) -> Mask:
        """Return the whole picture's mask for `logits` on the crop."""
        return self.in_whole(enlarge(logits, self.size[::-1]))

    def in_whole(self, part: Mask) -> Mask:
        mask = np.zeros(self.shape, bool)
        self.of(mask)[:] = part
        return mask
