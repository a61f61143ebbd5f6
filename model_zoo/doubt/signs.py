"""The signs that a mask is bad. Each runs from 0 to about 1, and has the words that a person is told."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from model_zoo.doubt.trail import Floats, Trail


class Sign(NamedTuple):
    reason: str
    read: Callable[[Trail], Floats]


SIGNS = {
    "unsure": Sign("the tracker was unsure", lambda t: t.visible * (1 - t["quality"] * expit(t["presence"]))),
    "unsure_hidden": Sign("it may well be visible", lambda t: ~t.visible * 2 * expit(t["presence"])),
    "weak_match": Sign("the match was weak", lambda t: t.visible * (1 - t["match"][t.seeds])),
    "doubted": Sign("the model doubted it", lambda t: np.fmax(t["doubted"], t["doubted"][t.seeds])),
    "taken": Sign("it lies on another object", lambda t: t["taken"]),
    "dissent": Sign("the other cameras disagree", lambda t: (-t["placed"]).clip(0)),
    "left_behind": Sign(
        "it lies still, but moves in the other cameras", lambda t: (-t["moves"]).clip(0) * t["others_move"].clip(0)
    ),
}


def read(trail: Trail) -> Floats:
    """Return steps x signs. Where its evidence is lacking, a sign is zero."""
    return np.nan_to_num(np.column_stack([sign.read(trail) for sign in SIGNS.values()]))
