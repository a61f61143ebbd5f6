"""Tells, with no model, that an object and its surroundings have not changed. From a fixed camera, most do not."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from model_zoo.arrays import Image, Mask

SIDE = 96
"""A larger object is compared at this size, which also averages the noise away."""
MARGIN = 0.2
"""The surroundings that are compared too, as a share of the object's shorter side."""
NOISE_LEVELS = 4, 24
"""A pixel has changed if it differs by half the window's contrast, but within these bounds."""
MOST_CHANGED = 0.03
"""As a share of the object's area."""
EDGE_WIDTH = 5
"""The pixels across which the two sides of the outline are compared."""
FAINTEST_EDGE = 4
"""A smaller step in colour across the outline may be noise."""
MOST_FADED = 0.1
"""As a share of the outline that shows a step."""

Values = NDArray[np.float32]


@dataclass(frozen=True)
class Snapshot:
    """An object as one picture showed it."""

    window: tuple[slice, slice]
    pixels: Values
    cover: Values
    """How much of each pixel the mask holds."""
    steps: Values

    @classmethod
    def of(cls, image: Image, mask: Mask) -> Self:
        x, y, width, height = cv2.boundingRect(mask.view(np.uint8))
        margin = max(round(MARGIN * min(width, height)), 2)
        window = np.s_[max(y - margin, 0) : y + height + margin, max(x - margin, 0) : x + width + margin]
        pixels, cover = _reduced(image[window]), _reduced(mask[window].astype(np.float32))
        return cls(window, pixels, cover, _steps(pixels, cover))

    def holds_in(self, image: Image) -> bool:
        """Say whether the mask is still right in another picture from the same camera."""
        pixels = _reduced(image[self.window])
        return self._keeps_its_pixels(pixels) and self._keeps_its_outline(pixels)

    def _keeps_its_pixels(self, pixels: Values) -> bool:
        noise = np.clip(cv2.blur(self.pixels, (3, 3)).std((0, 1)).max() / 2, *NOISE_LEVELS)
        changed = np.abs(cv2.blur(pixels - self.pixels, (3, 3))).max(-1) > noise
        near = cv2.dilate(self.cover, np.ones((3, 3), np.uint8)) > 0
        return bool(np.count_nonzero(changed & near) <= MOST_CHANGED * self.cover.sum())

    def _keeps_its_outline(self, pixels: Values) -> bool:
        """A faint object changes no pixel by much when it moves, but its edges leave their place.

        One that shows no edge at all cannot be seen to stay.
        """
        shown = np.abs(self.steps).max(-1) >= FAINTEST_EDGE
        before, now = self.steps[shown], _steps(pixels, self.cover)[shown]
        faded = (before * now).sum(-1) < (before * before).sum(-1) / 2
        return bool(shown.any() and faded.mean() <= MOST_FADED)


def _steps(pixels: Values, cover: Values) -> Values:
    """Return, for each pixel on the outline, the colour just inside less the colour just outside."""
    size = EDGE_WIDTH, EDGE_WIDTH
    outline = cv2.morphologyEx(cover, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) > cover.max() / 2
    inside, outside = (
        cv2.blur(pixels * side[..., None], size)[outline] / cv2.blur(side, size)[outline, None]
        for side in (cover, 1 - cover)
    )
    return inside - outside


def _reduced(part: NDArray) -> Values:
    scale = min(SIDE / max(part.shape[:2]), 1)
    size = [max(round(scale * length), 1) for length in part.shape[1::-1]]
    return cv2.resize(part, size, interpolation=cv2.INTER_AREA).astype(np.float32)
