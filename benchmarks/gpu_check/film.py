"""A generated video of discs that drift over a textured ground."""

from dataclasses import dataclass

import cv2
import numpy as np

from model_zoo.arrays import Image, Mask

CROWDS, SIZE = (1, 4, 16), (1920, 1080)
WARM_UP, TIMED = 8, 30
"""Frames. After the first, a tracker's memory is full."""
_COLUMNS = 4
_RADIUS = 1 / 24
_SPEED = 1 / 400
"""Both are shares of the picture's height."""


@dataclass(frozen=True)
class Film:
    objects: int
    """Up to 16, each in its own part of the picture."""
    width: int
    height: int
    seed: int = 0

    def picture(self, frame: int) -> Image:
        rng = np.random.default_rng(self.seed)
        picture = cv2.resize(rng.integers(40, 140, (36, 64, 3), np.uint8), (self.width, self.height))
        for number in range(self.objects):
            self._draw(picture, number, frame, rng.integers(120, 256, 3).tolist())
        return picture

    def mask(self, number: int, frame: int) -> Mask:
        return self._draw(np.zeros((self.height, self.width), np.uint8), number, frame, 1) > 0

    def _draw(self, canvas: np.ndarray, number: int, frame: int, colour: int | list[int]) -> np.ndarray:
        row, column = divmod(number, _COLUMNS)
        x = (column + 0.3) * self.width / _COLUMNS + frame * _SPEED * self.height
        y = (row + 0.5) * self.height / _COLUMNS
        return cv2.circle(canvas, (round(x), round(y)), round(_RADIUS * self.height), colour, cv2.FILLED)
