"""Compares a mask's colours with those of the masks that were given. SAM has no say in this, so it errs differently."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter

from model_zoo.arrays import Image, Mask
from model_zoo.windows import Patch, Window

SIDE = 96
SURROUNDINGS = 1.5
"""On each side of a mask, in its spans."""
BINS = 6, 32, 32
"""Of Lab. Those of lightness are wide, as it changes with the shade."""
BLUR_BINS = 0.6
NEW_FACTOR = 5
"""A colour is new if its share of the mask has risen so many times."""

Shares = NDArray[np.float32]


class Colours(NamedTuple):
    inside: Shares
    around: Shares

    @classmethod
    def of(cls, image: Image, patch: Patch) -> Self:
        window = Window.around(patch.box.centre, patch.box.size + 2 * SURROUNDINGS * patch.box.span, image.shape)
        lab = cv2.cvtColor(cv2.resize(image[window.slices], (SIDE, SIDE)), cv2.COLOR_RGB2LAB)
        cover = patch.cover(window, SIDE)
        inside = cover >= cover.max() / 2
        return cls(_histogram(lab, inside), _histogram(lab, ~inside))

    def evidence(self, given: Sequence["Colours"]) -> dict[str, float]:
        """Compare with the given mask that is most alike. Each value runs from 0 to 1."""
        known = max((one.inside for one in given), key=lambda shares: _likeness(self.inside, shares))
        return {
            "colours": _likeness(self.inside, known),
            "colours_around": _likeness(self.around, known),
            "new_colours": float(self.inside[self.inside > NEW_FACTOR * known].sum()),
        }


def affinity(image: Image, shares: Shares) -> NDArray[np.float32]:
    """Return for each pixel, from 0 to 1, how much more its colour is an object's than the picture's at large."""
    lab = cv2.cvtColor(image, cv2.COLOR_RGB2LAB)
    common = _histogram(lab, np.ones(lab.shape[:2], np.bool_))
    odds = shares / (shares + NEW_FACTOR * common + np.finfo(np.float32).eps)
    levels = cv2.Mat(255 * odds, wrap_channels=False)
    return cv2.calcBackProject([lab], [0, 1, 2], levels, [0, 256] * 3, 1) / np.float32(255)


def _histogram(lab: NDArray, part: Mask) -> Shares:
    counts = gaussian_filter(cv2.calcHist([lab], [0, 1, 2], part.astype(np.uint8), BINS, [0, 256] * 3), BLUR_BINS)
    return counts / max(counts.sum(), 1)


def _likeness(one: Shares, other: Shares) -> float:
    """The Bhattacharyya coefficient."""
    return float(np.sqrt(one * other).sum())
