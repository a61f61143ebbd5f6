"""Moves masks between a picture's own size and the small square grid that SAM draws on."""

from collections.abc import Iterable, Iterator

import cv2
import numpy as np
from numpy.typing import NDArray

from model_zoo.arrays import Mask, iou

Grid = NDArray[np.float32]
"""Rows x columns, stretched over the whole picture whatever its shape."""

Points = NDArray[np.float32]
"""N x 2: x and y, from 0 to 1."""

SPECK = 0.03
"""Islands and holes below this share of the largest piece are noise."""
SURE = 8.0
"""A logit that leaves no doubt."""


def bounds(mask: Mask) -> tuple[int, int, int, int]:
    """Return x0, y0, x1, y1 of a mask that is not empty, the ends being exclusive."""
    rows = np.flatnonzero(mask.any(1))
    columns = np.flatnonzero(mask[rows[0] : rows[-1] + 1].any(0))
    return int(columns[0]), int(rows[0]), int(columns[-1]) + 1, int(rows[-1]) + 1


def shrink(mask: Mask, side: int) -> Grid:
    """Return how much of each cell `mask` covers. Even one pixel of a huge picture leaves a trace."""
    cover = np.zeros((side, side), np.float32)
    if mask.any():
        x0, y0, x1, y1 = bounds(mask)
        (rows, ys), (columns, xs) = _span(y0, y1, mask.shape[0], side), _span(x0, x1, mask.shape[1], side)
        part, cells = mask[ys, xs], cover[rows, columns]
        step = max(min(part.shape) // (4 * side), 1)
        part = sampled if (sampled := part[::step, ::step]).any() else part
        # OpenCV averages only if neither axis grows, so they are resized in turn.
        narrow = cv2.resize(part.astype(np.float32), (cells.shape[1], len(part)), interpolation=cv2.INTER_AREA)
        cells[:] = cv2.resize(narrow, cells.shape[::-1], interpolation=cv2.INTER_AREA)
    return cover


def _span(start: int, end: int, length: int, side: int) -> tuple[slice, slice]:
    """Return the cells that hold these pixels, and the pixels that those cells hold."""
    first, last = start * side // length, -(-end * side // length)
    return slice(first, last), slice(round(first * length / side), round(last * length / side))


def enlarge(logits: Grid, shape: tuple[int, ...]) -> Mask:
    """Return where `logits`, some of which are positive, are above zero in a picture of `shape`. Never empty."""
    height, width = shape[:2]
    scale_y, scale_x = height / logits.shape[0], width / logits.shape[1]
    x0, y0, x1, y1 = bounds(logits > 0)
    left, top = max(int((x0 - 1) * scale_x), 0), max(int((y0 - 1) * scale_y), 0)
    mask = np.zeros((height, width), bool)
    part = mask[top : int((y1 + 1) * scale_y) + 1, left : int((x1 + 1) * scale_x) + 1]
    to_grid = np.array([[1 / scale_x, 0, (left + 0.5) / scale_x - 0.5], [0, 1 / scale_y, (top + 0.5) / scale_y - 0.5]])
    levels = np.clip(logits * 8 + 128, 0, 255).astype(np.uint8)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    np.greater(
        cv2.warpAffine(levels, to_grid, part.shape[::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE), 127, part
    )
    if not part.any():
        row, column = np.unravel_index(logits.argmax(), logits.shape)
        mask[int((row + 0.5) * scale_y), int((column + 0.5) * scale_x)] = True
    return mask


def box_around(mask: Mask) -> Points:
    """Return the two corners of a grid's mask."""
    return (np.reshape(bounds(mask), (2, 2)) / len(mask)).astype(np.float32)


def cells_of(points: Points, side: int | NDArray[np.intp]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return the rows and the columns of the cells that `points` lie in. `side` may be a width and a height."""
    columns, rows = np.clip(points * side, 0, side - 1).astype(np.intp).T
    return rows, columns


def deepest(mask: Mask) -> Points:
    """Return the one point of a grid's mask that is farthest from its edge."""
    depth = cv2.distanceTransform(np.pad(mask, 1).view(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
    row, column = np.unravel_index(depth.argmax(), depth.shape)
    return ((np.array([[column, row]]) + 0.5) / len(mask)).astype(np.float32)


def grow(mask: Mask, cells: int) -> Mask:
    return cv2.dilate(mask.view(np.uint8), np.ones((2 * cells + 1,) * 2, np.uint8)).view(bool)


def pieces_touching(mask: Mask, seeds: Mask) -> Mask:
    count, labels = cv2.connectedComponents(mask.view(np.uint8))
    touched = np.zeros(count, bool)
    touched[labels[seeds & mask]] = True
    return touched[labels]


def despeckle(logits: Grid) -> Grid:
    """Drop specks and fill pinholes. Where SAM is sure of nothing, keep the cells that it doubts least."""
    logits = logits + max(1 - float(logits.max()), 0)
    x0, y0, x1, y1 = bounds(logits > 0)
    part = logits[max(y0 - 1, 0) : y1 + 1, max(x0 - 1, 0) : x1 + 1]
    _, labels, stats, _ = cv2.connectedComponentsWithStats((part > 0).view(np.uint8))
    least = SPECK * stats[1:, cv2.CC_STAT_AREA].max()
    part[(stats[:, cv2.CC_STAT_AREA] < least)[labels] & (part > 0)] = -SURE
    # Gaps that are open to the outside join the border's piece.
    gaps = np.pad(part <= 0, 1, constant_values=True)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(gaps.view(np.uint8), connectivity=4)
    small = stats[:, cv2.CC_STAT_AREA] < least / 3
    small[[0, labels[0, 0]]] = False
    part[small[labels[1:-1, 1:-1]]] = SURE
    return logits


def stability(logits: Grid) -> float:
    """How little the mask changes with the threshold, from 0 to 1. Clear objects score near 1."""
    return iou(logits > 1, logits > -1)


def distinct(masks: Iterable[Mask], most_iou: float) -> Iterator[int]:
    """Yield the positions of the masks whose IoU with every earlier one that was kept is at most `most_iou`."""
    kept: list[tuple[Mask, int]] = []
    for position, mask in enumerate(masks):
        area = int(np.count_nonzero(mask))
        rivals = (other for other, size in kept if most_iou * max(area, size) < min(area, size))
        if area and all(iou(mask, other) <= most_iou for other in rivals):
            kept.append((mask, area))
            yield position
