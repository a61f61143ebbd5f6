"""Rectangles of a picture, and masks that are kept only within theirs."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from model_zoo.arrays import Mask

Pair = NDArray[np.float64]
"""x and y, or a width and a height, in a picture's pixels."""
FINE_CELL = 3
"""In pixels. A narrower cell would be misplaced if its edges were rounded."""


class Window(NamedTuple):
    left: int
    top: int
    width: int
    height: int

    @classmethod
    def whole(cls, shape: tuple[int, ...]) -> Self:
        return cls(0, 0, shape[1], shape[0])

    @classmethod
    def around(cls, centre: Pair, size: ArrayLike, shape: tuple[int, ...]) -> Self:
        """Return a window of that size, moved and then cut as far as it takes to lie in a picture of that `shape`."""
        limit = np.array([shape[1], shape[0]])
        fitted = np.clip(np.round(np.asarray(size)), 1, limit)
        corner = np.clip(np.round(centre - fitted / 2), 0, limit - fitted)
        return cls(*corner.astype(int).tolist(), *fitted.astype(int).tolist())

    @property
    def corner(self) -> Pair:
        return np.array(self[:2], float)

    @property
    def size(self) -> Pair:
        return np.array(self[2:], float)

    @property
    def centre(self) -> Pair:
        return self.corner + self.size / 2

    @property
    def span(self) -> float:
        """The side of a square of the same area."""
        return float(np.sqrt(self.width * self.height))

    @property
    def slices(self) -> tuple[slice, slice]:
        return np.s_[self.top : self.top + self.height, self.left : self.left + self.width]

    def joined(self, other: "Window") -> "Window":
        left, top = min(self.left, other.left), min(self.top, other.top)
        right = max(self.left + self.width, other.left + other.width)
        bottom = max(self.top + self.height, other.top + other.height)
        return Window(left, top, right - left, bottom - top)

    def moved(self, shift: Pair) -> "Window":
        return Window(self.left + round(shift[0]), self.top + round(shift[1]), self.width, self.height)

    def holds(self, point: Pair) -> bool:
        return bool(((point >= self.corner) & (point < self.corner + self.size)).all())

    def meets(self, other: "Window") -> bool:
        return bool((self.joined(other).size < self.size + other.size).all())


@dataclass(frozen=True)
class Patch:
    """A mask within its own box, so that its cost follows the object and not the picture."""

    box: Window
    pixels: Mask

    @classmethod
    def of(cls, mask: Mask, left: int = 0, top: int = 0) -> Self | None:
        """Take a mask whose corner is at `left` and `top`. Return None if it is empty."""
        box = Window(*cv2.boundingRect(np.ascontiguousarray(mask).view(np.uint8)))
        return cls(box.moved(np.array([left, top])), mask[box.slices].copy()) if box.width else None

    @property
    def area(self) -> int:
        return int(np.count_nonzero(self.pixels))

    def moved(self, shift: Pair) -> "Patch":
        return Patch(self.box.moved(shift), self.pixels)

    def cover(self, window: Window, side: int) -> NDArray[np.float32]:
        """Return the share that the mask holds of each cell, of a side x side grid over the window."""
        if min(window.size) < FINE_CELL * side:
            return self._cover(window, (side, side))
        # Only the cells that the mask touches are worked out, so that a speck in a 4K frame costs little.
        cell, cover = window.size / side, np.zeros((side, side), np.float32)
        first = np.clip((self.box.corner - window.corner) // cell, 0, side - 1)
        last = np.clip((self.box.corner + self.box.size - window.corner) // cell, 0, side - 1)
        cells = Window(*first.astype(int).tolist(), *(last - first + 1).astype(int).tolist())
        part = Window(*np.round([*(window.corner + first * cell), *(cells.size * cell)]).astype(int).tolist())
        cover[cells.slices] = self._cover(part, cells[2:])
        return cover

    def _cover(self, window: Window, grid: tuple[int, int]) -> NDArray[np.float32]:
        inside = np.zeros((window.height, window.width), np.uint8)
        start = np.maximum(self.box.corner, window.corner)
        size = np.minimum(self.box.corner + self.box.size, window.corner + window.size) - start
        if (size > 0).all():
            both = Window(*start.astype(int).tolist(), *size.astype(int).tolist())
            inside[both.moved(-window.corner).slices] = self.pixels[both.moved(-self.box.corner).slices] * np.uint8(255)
        method = cv2.INTER_AREA if (window.size > grid).any() else cv2.INTER_LINEAR
        return cv2.resize(inside, grid, interpolation=method) / np.float32(255)

    def overlap(self, other: "Patch") -> float:
        """Return the share of this mask that the other holds too."""
        if not self.box.meets(other.box):
            return 0.0
        both = self.box.joined(other.box)
        canvas = np.zeros((both.height, both.width), np.bool_)
        canvas[other.box.moved(-both.corner).slices] = other.pixels
        return float(canvas[self.box.moved(-both.corner).slices][self.pixels].mean())
