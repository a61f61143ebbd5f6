"""Splits a video into steps: stretches that look alike, cut where the movement slows."""

import numpy as np

from model_zoo.imitation.moments import Indices, Moments

_PRICE = 0.1
"""Of a cut, against the scatter of embeddings that it saves. Higher gives fewer steps."""
_HASTE = 0.6
"""Added to that price for each multiple of the median speed, so that cuts fall where the movement slows."""
_SHORTEST_SECONDS = 1.0
_MOST_MOMENTS = 120
"""In one step. It keeps the search linear in the video's length."""


def split(moments: Moments) -> Indices:
    """Return the moment at which each step starts, and then the number of moments."""
    count, edges = len(moments), moments.edges
    if count < 2:
        return np.array([0, count])
    weights = moments.weights
    weighted = moments.gram * np.outer(weights, weights)
    block = np.pad(weighted.cumsum(0, float).cumsum(1), ((1, 0), (1, 0)))
    mass, square = (np.append(0, np.cumsum(values)) for values in (weights, weights * np.diag(moments.gram)))
    speeds = moments.strides / np.diff(moments.times)
    price = _PRICE + _HASTE * np.pad(speeds / np.median(speeds), 1)
    best, previous = np.zeros(count + 1), np.zeros(count + 1, np.intp)
    for end in range(1, count + 1):
        starts = np.arange(max(end - _MOST_MOMENTS, 0), end)
        inside = block[end, end] - 2 * block[starts, end] + block[starts, starts]
        scatter = square[end] - square[starts] - inside / (mass[end] - mass[starts])
        totals = best[starts] + scatter + price[starts] + 1e3 * (edges[end] - edges[starts] < _SHORTEST_SECONDS)
        best[end], previous[end] = totals.min(), starts[totals.argmin()]
    bounds = [count]
    while bounds[-1]:
        bounds.append(int(previous[bounds[-1]]))
    return np.array(bounds[::-1])
