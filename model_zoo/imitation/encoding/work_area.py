"""Follows the work through a fixed camera's picture: the largest thing that both moves and is not part of the room."""

import numpy as np
from scipy.ndimage import gaussian_filter, gaussian_filter1d
from scipy.spatial.distance import cdist

from model_zoo.imitation.timeline import Box
from model_zoo.imitation.vectors import Floats

_BLUR = 0.17
"""In sides of the crop."""
_FAINT = 1e-3
"""Keeps a person who stands quite still in view, and one who stood so long as to seem part of the room."""
_QUIET = 0.3
"""A row with less than this share of the usual movement has little say."""
_TRAVEL_PRICE = 1.3
"""Of crossing the picture's shorter side from one row to the next, so that a bystander's gesture is not followed."""
_GLIDE_ROWS = 0.7


def follow(moving: Floats, unusual: Floats, side: float, last: Floats | None) -> Floats:
    """Take two maps of shares, rows x height x width. Return each row's centre, x and y, in shares of the picture.

    `side` is the crop's, and `last` the centre before these rows.
    """
    count, height, width = moving.shape
    blur = _BLUR * side * min(height, width)
    totals = moving.sum((1, 2), keepdims=True)
    evened = moving / (totals + np.median(totals) + _FAINT)
    moves, stands_out = (gaussian_filter(each, (1, blur, blur), mode="constant") for each in (evened, unusual))
    heat = np.sqrt((moves + _FAINT / (height * width)) * (stands_out + _FAINT)).reshape(count, -1)
    heat /= heat.max(1, keepdims=True) + _QUIET * np.median(heat.max(1))

    cells = np.indices((height, width)).reshape(2, -1).T[:, ::-1] + 0.5
    size = np.array([width, height])
    start = np.zeros(len(cells)) if last is None else -_price(last[None] * size, cells, min(size))[0]
    path = _best_path(heat, _price(cells, cells, min(size)), start)
    return gaussian_filter1d(cells[path] / size, _GLIDE_ROWS, axis=0, mode="nearest")


def box_around(centre: Floats, side: float, width: int, height: int) -> Box:
    """Return a square within the picture."""
    sides = side * min(width, height) / np.array([width, height])
    left, top = np.clip(centre - sides / 2, 0, 1 - sides).tolist()
    return left, top, left + float(sides[0]), top + float(sides[1])


def _price(sources: Floats, targets: Floats, unit: float) -> Floats:
    distances = (_TRAVEL_PRICE * cdist(sources, targets) / unit).astype(np.float32)
    return distances + distances**2


def _best_path(gains: Floats, prices: Floats, start: Floats) -> list[int]:
    """Viterbi's algorithm."""
    totals = [start + gains[0]]
    for gain in gains[1:]:
        totals.append((totals[-1].astype(np.float32) - prices).max(1) + gain)
    path = [int(totals.pop().argmax())]
    for total in reversed(totals):
        path.append(int((total - prices[path[-1]]).argmax()))
    return path[::-1]
