"""Turns the signs along a track into chances, and those into doubtful stretches."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from scipy.special import expit

from model_zoo.doubt import persistence, signs
from model_zoo.doubt.trail import Flags, Floats, Trail

WEIGHTS = Path(__file__).with_name("weights.json")
_LASTING_SECONDS = 8.0
"""How long a mask that changes smoothly goes on sharing one fate."""
_SMOOTHED_SECONDS = 1.5
"""Signs are averaged over about this long, so that one frame neither starts a stretch nor breaks one."""
_STAYING = 0.8
"""A stretch goes on while its chances are at least this share of what it takes to flag one."""


@dataclass(frozen=True)
class Weights:
    """`python -m benchmarks flags DATA` fits them."""

    bias: float
    signs: dict[str, float]
    masks_above: float
    absences_above: float
    """The chances at which a mask and a "not visible" are flagged."""

    @classmethod
    @cache
    def fitted(cls) -> Self:
        return cls(**json.loads(WEIGHTS.read_bytes()))


class Verdicts(NamedTuple):
    chances: Floats
    doubtful: Flags
    settles: Floats
    """How many bad masks an answer at each doubtful step is expected to settle."""
    reasons: NDArray[np.object_]
    """At doubtful steps, the words for the strongest sign of their stretch."""


def judge(trail: Trail, weights: Weights | None = None) -> Verdicts:
    weights = weights or Weights.fitted()
    links = _links(trail, _LASTING_SECONDS)
    above = np.where(trail.visible, weights.masks_above, weights.absences_above)
    alarms = smoothed_signs(trail) * [weights.signs[name] for name in signs.SIGNS]
    # What looked as bad where a person has accepted the mask was a false alarm, for as far as the doubt reached.
    doubted = _flagged(expit(weights.bias + alarms.sum(1)), above)
    in_doubt = (doubted[1:] & doubted[:-1]).astype(float)
    if (doubted & trail.answered).any():
        answered = alarms * trail.answered[:, None] * (signs.read(trail) > 0)
        excused = [persistence.peaks(alarm, in_doubt) for alarm in answered.T]
        alarms = alarms - np.minimum(np.column_stack(excused), alarms)
    chances = expit(weights.bias + alarms.sum(1)) * ~trail.answered
    doubtful = _flagged(chances, above)
    settles = persistence.sums(chances * doubtful, links * (doubtful[1:] & doubtful[:-1]))
    reasons = np.full(len(trail), None)
    words = np.array([sign.reason for sign in signs.SIGNS.values()])
    told = words.astype(bool)
    for (stretch,) in ndimage.find_objects(ndimage.label(doubtful)[0]):
        reasons[stretch] = words[told][alarms[stretch].sum(0)[told].argmax()]
    return Verdicts(chances, doubtful, settles, reasons)


def smoothed_signs(trail: Trail) -> Floats:
    links = _links(trail, _SMOOTHED_SECONDS)
    return persistence.sums(signs.read(trail), links) / persistence.sums(np.ones(len(trail)), links)[:, None]


def _links(trail: Trail, seconds: float) -> Floats:
    both_hidden = ~trail.visible[1:] & ~trail.visible[:-1]
    return np.exp(-np.diff(trail.times) / seconds) * np.maximum(trail.overlaps, both_hidden)


def _flagged(chances: Floats, above: Floats) -> Flags:
    return ndimage.binary_propagation(chances > above, mask=chances > _STAYING * above)
