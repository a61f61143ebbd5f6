"""What an object's tracks in the other views say of each one: an object is in one place, and moves or lies still."""

from collections.abc import Callable, Sequence
from itertools import combinations

import numpy as np

from model_zoo.doubt.trail import Floats, Trail

MOMENT_SECONDS = 1.0
"""The views are compared this often, and a movement is measured over twice as long."""
_STILL, _MOVING = 0.25, 0.75
"""How far an object has gone, in its own lengths. In between, it may only be partly hidden."""
_OWN_SAY = 0.5
"""What a view's own say weighs against those of the others, which count 1 each when they are sure."""

Fits = Callable[[int, int, int, int], float]
"""Takes a view and a step of its trail, twice. Returns 1 if they can be one thing, -1 if not, and 0 if unknown."""


def compare(trails: Sequence[Trail], trust: Sequence[Floats], fixed: Sequence[bool], fits: Fits | None) -> list[Trail]:
    """Add the evidence of the other views. `trust` is the chance that each step is good, by its own view alone."""
    moments = np.unique(np.round(np.concatenate([trail.times for trail in trails]) / MOMENT_SECONDS)) * MOMENT_SECONDS
    steps = [trail.nearest(moments) for trail in trails]
    seen = [_is_seen(trail, moments) for trail in trails]
    says = np.array([sure[at] * shown for sure, at, shown in zip(trust, steps, seen, strict=True)])
    moves = np.array([_movement(trail, moments) * is_fixed for trail, is_fixed in zip(trails, fixed, strict=True)])
    places = np.zeros((len(trails), len(trails), len(moments)))
    for a, b in combinations(range(len(trails)), 2) if fits else ():
        for moment in np.flatnonzero(seen[a] & seen[b]):
            places[a, b, moment] = places[b, a, moment] = fits(a, steps[a][moment], b, steps[b][moment])
    compared = []
    for view, trail in enumerate(trails):
        others = says * (np.arange(len(trails)) != view)[:, None]
        found = {
            "placed": _vote(places[view], others),
            "others_move": _vote(moves, others),
            "moves": moves[view],
        }
        at = np.searchsorted((moments[1:] + moments[:-1]) / 2, trail.times)
        compared.append(trail.knowing(**{name: values[at] for name, values in found.items()}))
    return compared


def _vote(opinions: Floats, says: Floats) -> Floats:
    """Both are views x moments. Return from -1 to 1 for each moment."""
    return (opinions * says).sum(0) / ((np.abs(opinions) * says).sum(0) + _OWN_SAY)


def _is_seen(trail: Trail, moments: Floats) -> Floats:
    at = trail.nearest(moments)
    return trail.visible[at] & (np.abs(trail.times[at] - moments) < MOMENT_SECONDS / 4)


def _movement(trail: Trail, moments: Floats) -> Floats:
    """Return 1 where the object moves, -1 where it lies still, and 0 where that is unclear."""
    ends = moments - MOMENT_SECONDS, moments + MOMENT_SECONDS
    before, after = (trail.nearest(end) for end in ends)
    length = np.maximum(trail.boxes[before, 2:].max(1), trail.boxes[after, 2:].max(1))
    gone = np.linalg.norm(trail.centres[after] - trail.centres[before], axis=1) / length.clip(1e-9)
    return np.interp(gone, (_STILL, _MOVING), (-1, 1)) * _is_seen(trail, ends[0]) * _is_seen(trail, ends[1])
