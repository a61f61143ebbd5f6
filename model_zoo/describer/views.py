"""The pictures in which a describer is shown one object."""

import cv2
import numpy as np
from numpy.typing import NDArray

from model_zoo.arrays import Image, Mask

GREEN = np.array([0, 255, 0], np.uint8)
CLOSE, WIDE, FAR = 0.25, 0.7, 2.0
"""Margins on each side of the object, as shares of its length."""


def painted(image: Image, mask: Mask, side: int = 768) -> Image:
    """Return the whole picture, at most `side` long, with the object under a see-through green mask."""
    scale = min(1, side / max(mask.shape))
    size = max(1, round(mask.shape[1] * scale)), max(1, round(mask.shape[0] * scale))
    small = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    covered = cv2.resize(mask.astype(np.uint8) * 255, size, interpolation=cv2.INTER_AREA)
    inside = covered > covered.max() // 2
    small[inside] = small[inside] // 2 + GREEN // 2
    return small


def close_up(image: Image, mask: Mask, side: int, margin: float = CLOSE) -> tuple[Image, NDArray[np.uint8]]:
    """Return `side` x `side` x 3 of the object and what is around it, and its `side` x `side` mask there, 0 to 255."""
    pixels = np.ascontiguousarray(mask).view(np.uint8)
    x, y, width, height = cv2.boundingRect(pixels)
    extent = round(max(width, height) * (1 + 2 * margin))
    left, top = x + (width - extent) // 2, y + (height - extent) // 2
    window = np.s_[max(top, 0) : top + extent, max(left, 0) : left + extent]
    size = [min(side, max(1, round(length * side / extent))) for length in mask[window].shape[::-1]]
    how = cv2.INTER_AREA if side < extent else cv2.INTER_CUBIC
    x, y = ((side - length) // 2 for length in size)
    picture, inside = np.full((side, side, 3), 128, np.uint8), np.zeros((side, side), np.uint8)
    picture[y : y + size[1], x : x + size[0]] = cv2.resize(image[window], size, interpolation=how)
    inside[y : y + size[1], x : x + size[0]] = cv2.resize(pixels[window] * np.uint8(255), size, interpolation=how)
    return picture, inside
