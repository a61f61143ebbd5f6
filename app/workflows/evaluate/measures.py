"""Ego-Exo4D's official measures of a predicted mask, at a cost that follows the objects and not the picture."""

import math
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from app.formats.challenge import SIDE, scored_size
from app.masks.rle import Crop, Rle
from app.masks.run_lengths import sampled_crop

GOOD_IOU = 0.75
"""A prediction with less counts as a failure."""
_ANOTHER_OBJECT_BELOW = 0.2
"""With precision and recall both below this, a mask is of the wrong object."""
FAILURES = ("incomplete mask", "spilled mask", "wrong object", "missed", "predicted though not visible")
_BLOCK = np.ones((2, 2), np.uint8)
_NOTHING = Crop(np.zeros((0, 0), np.bool_), 0, 0)


class Figures(NamedTuple):
    iou: float
    location_error: float
    contour_accuracy: float
    size: float
    """The truth's share of the picture."""
    precision: float
    recall: float
    has_pixels: bool
    """Whether the prediction has any."""


def measure(truth: Rle, predicted: Rle | None, size: tuple[int, int] | None = None) -> Figures:
    """Both are brought to `size`, by default the one at which the truth is scored."""
    height, width = size or scored_size(truth.height, truth.width)
    crops = [sampled_crop(rle, height, width) if rle else _NOTHING for rle in (truth, predicted)]
    boxes = [_box(crop) for crop in crops]
    # An empty mask's place has its x and y swapped, as in the official code.
    centres = [((b[0] + b[2]) // 2, (b[1] + b[3]) // 2) if b else (height // 2, width // 2) for b in boxes]
    location_error = math.dist(*centres) / math.hypot(SIDE, SIDE)
    areas = [int(np.count_nonzero(crop.pixels)) for crop in crops]
    radius = math.ceil(0.008 * math.hypot(height, width))
    if boxes[0] and boxes[1] and _gap(boxes[0], boxes[1]) <= radius + 2:
        a, b = _together(crops, boxes[0], boxes[1], height, width)
        shared, contour = cv2.countNonZero(a & b), _contour_accuracy(_boundary(a), _boundary(b), radius)
    else:
        # Only a mask of nothing, or of the whole picture, has no boundary.
        shared, contour = 0, float(all(area in (0, height * width) for area in areas))
    iou = shared / (sum(areas) - shared + 1e-7) if any(areas) else 1.0
    recall, precision = (shared / max(area, 1) for area in areas)
    return Figures(iou, location_error, contour, areas[0] / (height * width), precision, recall, areas[1] > 0)


def failure_of(figures: Figures | None, said_visible: bool) -> str | None:
    """Name what went wrong. There are no `figures` where the object is truly not visible."""
    if figures is None:
        return "predicted though not visible" if said_visible else None
    if not said_visible or (figures.size and not figures.has_pixels):
        return "missed"
    if figures.iou >= GOOD_IOU:
        return None
    if max(figures.precision, figures.recall) < _ANOTHER_OBJECT_BELOW:
        return "wrong object"
    return "incomplete mask" if figures.recall < figures.precision else "spilled mask"


Box = tuple[int, int, int, int]
"""The first and last column and row, as x0, y0, x1, y1."""


def _box(crop: Crop) -> Box | None:
    x, y, width, height = cv2.boundingRect(crop.pixels.view(np.uint8)) if crop.pixels.size else (0, 0, 0, 0)
    return (crop.left + x, crop.top + y, crop.left + x + width - 1, crop.top + y + height - 1) if width else None


def _gap(a: Box, b: Box) -> int:
    return max(a[0] - b[2], b[0] - a[2], a[1] - b[3], b[1] - a[3])


def _together(crops: list[Crop], a: Box, b: Box, height: int, width: int) -> list[NDArray[np.uint8]]:
    """Place both in one window, with a pixel to spare wherever the picture has one."""
    left, top = max(min(a[0], b[0]) - 1, 0), max(min(a[1], b[1]) - 1, 0)
    right, bottom = min(max(a[2], b[2]) + 2, width), min(max(a[3], b[3]) + 2, height)
    windows = [np.zeros((bottom - top, right - left), np.uint8) for _ in crops]
    for window, crop, (x0, y0, x1, y1) in zip(windows, crops, (a, b), strict=True):
        pixels = crop.pixels[y0 - crop.top : y1 + 1 - crop.top, x0 - crop.left : x1 + 1 - crop.left]
        window[y0 - top : y1 + 1 - top, x0 - left : x1 + 1 - left] = pixels
    return windows


def _boundary(mask: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """A pixel that differs from its right, lower or lower right neighbour is one whose 2 x 2 block is mixed."""
    return cv2.morphologyEx(mask, cv2.MORPH_GRADIENT, _BLOCK, anchor=(0, 0))


def _contour_accuracy(a: NDArray[np.uint8], b: NDArray[np.uint8], radius: int) -> float:
    lengths = cv2.countNonZero(a), cv2.countNonZero(b)
    if not all(lengths):
        return float(not any(lengths))
    recall = cv2.countNonZero(a & cv2.dilate(b, _disc(radius))) / lengths[0]
    precision = cv2.countNonZero(b & cv2.dilate(a, _disc(radius))) / lengths[1]
    return 2 * precision * recall / (precision + recall) if precision + recall else 0.0


@cache
def _disc(radius: int) -> NDArray[np.uint8]:
    squares = np.arange(-radius, radius + 1) ** 2
    return (squares[:, None] + squares <= radius**2).astype(np.uint8)
