"""Checks whether the imitation leaves the scene as the demonstration's steps do."""

import numpy as np
from scipy.special import expit

from model_zoo.imitation.dtw import WarpingPath
from model_zoo.imitation.moments import Floats, Indices, Moments

_CHANGED_SHARE = 0.15
"""Of the patches: those that change most from start to end stand for the result."""
_NEARNESS = 0.5
"""The similarity that a patch loses for lying a picture's width away."""
_NEARBY_MOMENTS = 3
"""So many to either side are searched for the start and the end, as the path may be a little off."""
_ALLOWED = 0.4
"""The share of a step's change whose absence scores one half."""
_ALLOWED_FOR_LAYOUT = 1.8
"""That share rises by this much of the difference between the starting layouts."""
_DOUBT = 0.15
"""Added to each step's change, so that one that changes little cannot be blamed on a few patches."""
_SOFTNESS = 0.15
"""The width of the sigmoid that gives the score."""


def state_errors(demonstration: Moments, imitation: Moments, path: WarpingPath, bounds: Indices) -> Floats:
    """Score each step by how much of the lasting change that it makes is absent once the imitation is over.

    Things are never put in quite the same place, so the difference between the two starting layouts is allowed for.
    """
    rows = np.flatnonzero(~path.aside)
    opening, closing = rows[path.first[rows].argmin()], rows[::-1][path.last[rows][::-1].argmax()]
    before, after = demonstration.grid(path.first[opening]), demonstration.grid(path.last[closing])
    change = difference(after, before)
    shares = np.maximum(change - np.quantile(change, 1 - _CHANGED_SHARE), 0)
    shares /= shares @ change + 1e-9

    def closest(grid: Floats, moment: int | np.integer) -> Floats:
        around = range(max(moment - _NEARBY_MOMENTS + 1, 0), min(moment + _NEARBY_MOMENTS, len(imitation)))
        return min((difference(grid, imitation.grid(row)) for row in around), key=lambda found: shares @ found)

    allowed = _ALLOWED + _ALLOWED_FOR_LAYOUT * shares @ closest(before, opening)
    unmet = closest(after, closing)
    reached = np.clip(bounds, path.first[opening], path.last[closing])
    cosines = [(demonstration.grid(moment) * after).sum(2).ravel() for moment in reached]
    gains = np.maximum(np.diff(cosines, axis=0), 0) ** 2
    owed = shares * gains / (gains.sum(0) + 1e-9)
    return expit((owed @ unmet / (owed @ change + _DOUBT) * (1 + _DOUBT) - allowed) / _SOFTNESS)


def difference(grid: Floats, other: Floats) -> Floats:
    """Return, for each patch of `grid`, how far either picture shows something there that the other lacks nearby."""
    apart = np.linalg.norm(_places(grid)[:, None] - _places(other), axis=2)
    alike = grid.reshape(len(apart), -1) @ other.reshape(apart.shape[1], -1).T - _NEARNESS * apart
    return 1 - (alike.max(1) + alike.max(0)[apart.argmin(1)]) / 2


def _places(grid: Floats) -> Floats:
    rows, columns, _ = grid.shape
    return ((np.indices((rows, columns)).reshape(2, -1).T + 0.5) / (rows, columns)).astype(np.float32)
