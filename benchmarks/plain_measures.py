"""Ego-Exo4D's mask measures done plainly, on whole pictures: the baseline for `review`, and an oracle for tests."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray
from pycocotools import mask as coco

from app.masks.rle import Rle

Pixels = NDArray[np.uint8]


def measure(truth: Rle, predicted: Rle) -> tuple[float, float, float]:
    """Return IoU, location error and contour accuracy. `predicted` has the scored size already."""
    a = cv2.resize(coco.decode(truth.to_coco()), (predicted.width, predicted.height), interpolation=cv2.INTER_NEAREST)
    b = np.ascontiguousarray(coco.decode(predicted.to_coco()))
    union = np.sum(a | b)
    iou = np.sum(a & b) / (union + 1e-7) if union else 1.0
    return float(iou), math.dist(_centre(a), _centre(b)) / math.hypot(480, 480), _contour(a, b)


def _centre(mask: Pixels) -> tuple[int, int]:
    rows, columns = np.nonzero(mask)
    if not len(rows):
        return mask.shape[0] // 2, mask.shape[1] // 2
    return int(columns.min() + columns.max()) // 2, int(rows.min() + rows.max()) // 2


def _boundary(mask: Pixels) -> Pixels:
    edge = np.zeros_like(mask)
    edge[:, :-1] |= mask[:, :-1] ^ mask[:, 1:]
    edge[:-1] |= mask[:-1] ^ mask[1:]
    edge[:-1, :-1] |= mask[:-1, :-1] ^ mask[1:, 1:]
    return edge


def _contour(truth: Pixels, predicted: Pixels) -> float:
    radius = math.ceil(0.008 * math.hypot(*truth.shape))
    rows, columns = np.mgrid[-radius : radius + 1, -radius : radius + 1]
    disc = (rows**2 + columns**2 <= radius**2).astype(np.uint8)
    a, b = _boundary(truth), _boundary(predicted)
    if not a.any() or not b.any():
        return float(a.any() == b.any())
    recall, precision = np.sum(a & cv2.dilate(b, disc)) / a.sum(), np.sum(b & cv2.dilate(a, disc)) / b.sum()
    return float(2 * precision * recall / (precision + recall)) if precision + recall else 0.0
