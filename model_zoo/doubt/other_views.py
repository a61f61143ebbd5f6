"""What an object's tracks in the other views say of each one: an object is in one place, and moves or lies still."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from model_zoo.doubt.trail import Flags, Floats, Trail
from model_zoo.doubt.verdicts import judge

MOMENT_SECONDS = 1.0
"""The views are compared this often, and a movement is measured over twice as long."""
_STILL, _MOVING = 0.25, 0.75
"""How far an object has gone, in its own lengths. In between, it may only be partly hidden."""
_TRUST = 0.05, 0.99
_OWN_SAY = 0.5
"""What a view's own say weighs against those of the others, which count 1 each when they are sure."""


class Say(NamedTuple):
    """What one view shows at one moment."""

    step: int
    trust: float
    """The chance that its mask is good, by that view alone. Zero if it has none."""


Placing = Callable[[Mapping[int, Say]], Mapping[int, float]]
"""Takes the says by view. Returns how far the cameras' geometry bears each out, from -1 to 1."""


def compare(trails: Sequence[Trail], fixed: Sequence[bool], place: Placing | None) -> list[Trail]:
    """Add the evidence of the other views."""
    times = np.concatenate([trail.times for trail in trails])
    moments = (np.unique(np.round(times / MOMENT_SECONDS)) * MOMENT_SECONDS).astype(np.float64)
    steps = np.array([trail.nearest(moments) for trail in trails])
    labelled = np.array([_is_labelled(trail, moments) for trail in trails])
    trust = np.array([_trust(trail)[at] for trail, at in zip(trails, steps, strict=True)]) * labelled
    moves = np.array([_movement(trail, moments) * is_fixed for trail, is_fixed in zip(trails, fixed, strict=True)])
    placed = _placed(place, steps, trust, labelled) if place else np.zeros_like(trust)
    compared = []
    for view, trail in enumerate(trails):
        others = trust * (np.arange(len(trails)) != view)[:, None]
        found = {
            "fixed": np.full(len(moments), float(fixed[view])),
            "placed": placed[view],
            "others_see": others.sum(0) / max(len(trails) - 1, 1),
            "others_move": _vote(moves, others),
            "moves": moves[view],
        }
        at = np.searchsorted((moments[1:] + moments[:-1]) / 2, trail.times)
        compared.append(trail.knowing(**{name: values[at] for name, values in found.items()}))
    return compared


def _placed(place: Placing, steps: NDArray[np.int64], trust: Floats, labelled: Flags) -> Floats:
    """All arrays are views x moments."""
    placed = np.zeros_like(trust)
    for moment, views in enumerate(labelled.T):
        says = {view: Say(steps[view, moment], trust[view, moment]) for view in np.flatnonzero(views).tolist()}
        for view, support in place(says).items():
            placed[view, moment] = support
    return placed


def _trust(trail: Trail) -> Floats:
    return (1 - judge(trail).chances).clip(*_TRUST) * trail.visible


def _vote(opinions: Floats, says: Floats) -> Floats:
    """Both are views x moments. Return from -1 to 1 for each moment."""
    return (opinions * says).sum(0) / ((np.abs(opinions) * says).sum(0) + _OWN_SAY)


def _is_labelled(trail: Trail, moments: Floats) -> Flags:
    return np.abs(trail.times[trail.nearest(moments)] - moments) < MOMENT_SECONDS / 4


def _is_seen(trail: Trail, moments: Floats) -> Flags:
    return trail.visible[trail.nearest(moments)] & _is_labelled(trail, moments)


def _movement(trail: Trail, moments: Floats) -> Floats:
    """Return 1 where the object moves, -1 where it lies still, and 0 where that is unclear."""
    ends = moments - MOMENT_SECONDS, moments + MOMENT_SECONDS
    before, after = (trail.nearest(end) for end in ends)
    length = np.maximum(trail.boxes[before, 2:].max(1), trail.boxes[after, 2:].max(1))
    gone = np.linalg.norm(trail.centres[after] - trail.centres[before], axis=1) / length.clip(1e-9)
    return np.interp(gone, (_STILL, _MOVING), (-1, 1)) * _is_seen(trail, ends[0]) * _is_seen(trail, ends[1])
