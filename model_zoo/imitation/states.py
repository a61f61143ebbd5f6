"""Checks whether the imitation leaves the scene as the demonstration's steps do."""

import numpy as np
from scipy.special import expit

from model_zoo.imitation.dtw import Route
from model_zoo.imitation.moments import Floats, Indices, Moments

_CHANGED_SHARE = 0.15
_NEARNESS = 0.5
_MOMENTS_TRIED = 3
_ALLOWED = 0.4
_ALLOWED_FOR_LAYOUT = 1.8
_DOUBT = 0.15
_SOFTNESS = 0.15


def state_errors(shown: Moments, tried: Moments, route: Route, bounds: Indices) -> Floats:
    """Score each step by how much of the lasting change that it makes is absent once the imitation is over.

    Things are never put in quite the same place, so the difference between the two starting layouts is allowed for.
    """
    rows = np.flatnonzero(~route.aside)
    opening, closing = rows[route.first[rows].argmin()], rows[::-1][route.last[rows][::-1].argmax()]
    before, after = shown.grid(route.first[opening]), shown.grid(route.last[closing])
    change = difference(after, before)
    shares = np.maximum(change - np.quantile(change, 1 - _CHANGED_SHARE), 0)
    shares /= shares @ change + 1e-9

    def closest(grid: Floats, moment: int | np.integer) -> Floats:
        around = range(max(moment - _MOMENTS_TRIED + 1, 0), min(moment + _MOMENTS_TRIED, len(tried)))
        return min((difference(grid, tried.grid(row)) for row in around), key=lambda found: shares @ found)

    allowed = _ALLOWED + _ALLOWED_FOR_LAYOUT * shares @ closest(before, opening)
    unmet = closest(after, closing)
    reached = np.clip(bounds, route.first[opening], route.last[closing])
    gains = np.maximum(np.diff([(shown.grid(moment) * after).sum(2).ravel() for moment in reached], axis=0), 0) ** 2
    owed = shares * gains / (gains.sum(0) + 1e-9)
    # A step that changes little cannot be blamed on a few patches.
    return expit((owed @ unmet / (owed @ change + _DOUBT) * (1 + _DOUBT) - allowed) / _SOFTNESS)


def difference(grid: Floats, other: Floats) -> Floats:
    """Return, for each patch of `grid`, how far either picture shows something there that the other lacks nearby."""
    apart = np.linalg.norm(_places(grid)[:, None] - _places(other), axis=2)
    alike = grid.reshape(len(apart), -1) @ other.reshape(apart.shape[1], -1).T - _NEARNESS * apart
    return 1 - (alike.max(1) + alike.max(0)[apart.argmin(1)]) / 2


def _places(grid: Floats) -> Floats:
    rows, columns, _ = grid.shape
    return ((np.indices((rows, columns)).reshape(2, -1).T + 0.5) / (rows, columns)).astype(np.float32)
