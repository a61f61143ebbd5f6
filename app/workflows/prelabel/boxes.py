"""Boxes as x0, y0, x1, y1 in pixels."""

import cv2
import numpy as np

from app.masks.rle import Rle, rle_to_crop
from app.masks.run_lengths import area_and_box
from model_zoo.encoders import Floats

SAME_BOX = 0.6


def box_of(rle: Rle) -> Floats:
    left, top, width, height = area_and_box(rle)[1]
    return np.array([left, top, left + width, top + height], np.float32)


def pixels_in(rle: Rle, box: Floats) -> int:
    pixels, top, left = rle_to_crop(rle)
    x0, y0, x1, y1 = (np.round(box).astype(int) - (left, top, left, top)).clip(0)
    return int(np.count_nonzero(pixels[y0:y1, x0:x1]))


def areas(boxes: Floats) -> Floats:
    return np.maximum(boxes[:, 2:] - boxes[:, :2], 0).prod(1)


def box_ious(box: Floats, others: Floats) -> Floats:
    shared = areas(np.hstack([np.maximum(others[:, :2], box[:2]), np.minimum(others[:, 2:], box[2:])]))
    return np.divide(shared, np.maximum(areas(others) + areas(box[None]) - shared, 1e-6), dtype=np.float32)


def best_of_each_heap(boxes: Floats, scores: Floats, is_kept: np.ndarray, overlap: float = SAME_BOX) -> np.ndarray:
    """Return their rows, the best first."""
    rows = np.flatnonzero(is_kept)
    sized = np.hstack([boxes[rows, :2], boxes[rows, 2:] - boxes[rows, :2]])
    return rows[np.array(cv2.dnn.NMSBoxes(sized.tolist(), scores[rows].tolist(), 0, overlap), np.intp)]
