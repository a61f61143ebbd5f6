"""The signs that a result is bad. Each runs from 0 to 1, and has the words that a person is told."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from model_zoo.doubt.trail import Floats, Trail


class Sign(NamedTuple):
    reason: str | None
    """None if it is true of a whole kind of result, and so explains nothing."""
    prior: float
    """Its weight before any fit."""
    read: Callable[[Trail], Floats]


def _ramp(values: Floats, fine: float, alarming: float) -> Floats:
    return ((values - fine) / (alarming - fine)).clip(0, 1)


def _doublings(trail: Trail, sizes: Floats) -> Floats:
    """Since the mask that was tracked from."""
    first = sizes[trail.seeds]
    return np.log2(np.divide(sizes, first, out=np.ones(len(trail)), where=trail.visible & (first > 0)))


def _beside_rejection(trail: Trail) -> Floats:
    """A mask there may be the very look-alike that was rejected."""
    rejected = trail.answered & ~trail.visible
    return rejected[trail.seeds] * _ramp(np.abs(trail.times - trail.sources), 3, 1)


def _matched(trail: Trail) -> Floats:
    return np.isfinite(trail["match"][trail.seeds]).astype(float)


def _in_frame(trail: Trail) -> Floats:
    """A wearer often looks away. A fixed camera has the object in its frame, unless the geometry says otherwise."""
    return trail["fixed"] * _ramp(trail["placed"], 1, 0)


_OF_MASKS = {
    "unsure": Sign("the tracker was unsure", 1.5, lambda t: _ramp(t["presence"], 5, 0)),
    "torn": Sign("the tracker was torn between outlines", 2, lambda t: _ramp(t["agreement"], 0.65, 0.3)),
    "strayed": Sign("it does not track back to the object", 1.5, lambda t: _ramp(t["returned"], 0.5, 0)),
    "partial": Sign("part of the object seems left out", 1, lambda t: _ramp(t["left_out"], 0.3, 0.9)),
    "beside": Sign(
        "the object's colours lie beside it", 2, lambda t: _ramp(t["colours_around"] - t["colours"], -0.45, -0.15)
    ),
    "recoloured": Sign("its colours have changed", 1, lambda t: _ramp(t["new_colours"], 0.1, 0.4)),
    "grown": Sign("it has grown, perhaps over a hand", 1.5, lambda t: _ramp(_doublings(t, t.diagonals), 0.2, 1.2)),
    "shrunk": Sign("it has shrunk", 1, lambda t: _ramp(_doublings(t, t.areas), -0.7, -3)),
    "taken": Sign("it lies on another object", 6, lambda t: t["taken"]),
    "rejected": Sign("it was marked not visible just beside this", 8, _beside_rejection),
    "matched": Sign(None, 1, _matched),
    "weak_match": Sign("the match was weak", 2, lambda t: _ramp(t["match"][t.seeds], 0.9, 0.3)),
    "doubted_match": Sign("the match was in doubt", 2.5, lambda t: _matched(t) * t["doubted"][t.seeds]),
    "contested": Sign("the match had a close rival", 1, lambda t: _ramp(t["margin"][t.seeds], 0.8, 0)),
    "unconfirmed": Sign(
        "too few cameras confirm the match", 1.5, lambda t: _matched(t) * _ramp(t["placed"], 0.75, 0.5)
    ),
    "dissent": Sign("the other cameras disagree", 3, lambda t: _ramp(t["placed"], 0, -1)),
    "left_behind": Sign(
        "it lies still, but moves in the other cameras",
        4.5,
        lambda t: _ramp(t["moves"], 0, -1) * _ramp(t["others_move"], 0, 1),
    ),
}
_OF_ABSENCES = {
    "hidden": Sign(None, 1.5, lambda t: np.ones(len(t))),
    "glimpsed": Sign("it may well be visible", 3, lambda t: _ramp(t["presence"], -2, 3)),
    "seen_elsewhere": Sign(
        "it was not found, but other cameras see it", 1, lambda t: _in_frame(t) * _ramp(t["others_see"], 0, 0.2)
    ),
    "never_found": Sign("it was never found in this camera", 2, lambda t: _in_frame(t) * (not t.visible.any())),
}
_OF_BOTH = {"doubted": Sign("the model doubted it", 6, lambda t: t["doubted"] * np.isnan(t["match"]))}
SIGNS = _OF_MASKS | _OF_ABSENCES | _OF_BOTH


def read(trail: Trail) -> Floats:
    """Return steps x signs. Where its evidence is lacking, a sign is zero."""
    applies = dict.fromkeys(_OF_MASKS, trail.visible) | dict.fromkeys(_OF_ABSENCES, ~trail.visible)
    columns = [sign.read(trail) * applies.get(name, True) for name, sign in SIGNS.items()]
    return np.nan_to_num(np.column_stack(columns))
