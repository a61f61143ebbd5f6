"""A mask's outlines, along the edges of its pixels. So a mask with no hole comes back exactly, however small it is."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from app.masks.rle import Rle, rle_to_crop

Polygon = NDArray[np.int32]
"""N x 2: x and y. Pixel (0, 0) reaches from 0 to 1."""
_COMPARED = 32
"""About how many corners of two pieces are tried as the ends of a bridge."""


class Outlines(NamedTuple):
    pieces: list[Polygon]
    has_hole: bool
    """The pieces cover it."""


def outlines(rle: Rle) -> Outlines:
    pixels, top, left = rle_to_crop(rle)
    if not pixels.size:
        return Outlines([], False)
    # OpenCV goes through pixels' centres. At twice the size, each of those is next to one corner of the true pixels.
    doubled = (pixels.view(np.uint8) * np.uint16(0x0101)).view(np.uint8).repeat(2, axis=0)
    contours, nesting = cv2.findContours(doubled, cv2.RETR_TREE, cv2.CHAIN_APPROX_SIMPLE, offset=(2 * left, 2 * top))
    outer = [contour for contour, parent in zip(contours, nesting[0, :, 3], strict=True) if parent < 0]
    return Outlines([_corners(contour[:, 0]) for contour in outer], len(outer) < len(contours))


def joined(pieces: list[Polygon]) -> Polygon:
    """Make one polygon of several, by bridges of no width from the largest."""
    main, *others = sorted(pieces, key=len, reverse=True)
    bridges = sorted(((*_nearest(main, piece), piece) for piece in others), key=lambda bridge: bridge[0])
    parts, start = [], 0
    for here, there, piece in bridges:
        parts += [main[start : here + 1], piece[there:], piece[: there + 1]]
        start = here
    return np.concatenate([*parts, main[start:]])


def _corners(contour: Polygon) -> Polygon:
    corners = (contour + 1) >> 1
    packed = corners.view(np.int64)[:, 0]
    return corners[packed != np.concatenate((packed[-1:], packed[:-1]))]


def _nearest(first: Polygon, second: Polygon) -> tuple[int, int]:
    steps = len(first) // _COMPARED + 1, len(second) // _COMPARED + 1
    distances = np.abs(first[:: steps[0], None] - second[:: steps[1]]).sum(2)
    here, there = divmod(int(distances.argmin()), distances.shape[1])
    return here * steps[0], there * steps[1]
