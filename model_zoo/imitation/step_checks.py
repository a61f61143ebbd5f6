"""Compares each attempt at a step with the demonstration's and the examples'. Every array has an entry a step."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from model_zoo.imitation.attempts import Attempts
from model_zoo.imitation.moments import Floats, Indices

_NEAREST = 0.1
"""Added to each cosine distance, so that ratios of two tiny ones say little."""
_BOUNDARY_SECONDS = 2
"""Added to each duration, as a step's ends are no better known."""
_USUAL_SPREAD = 0.5
"""Of the log duration of a step that different people do right."""
_SPREAD_WEIGHT = 3
"""That spread counts as so many examples."""
_SET_LENGTH = 3


@dataclass(frozen=True)
class Durations:
    excess: Floats
    """Standard deviations beyond the first, at the imitation's own pace. Zero within the right attempts' range."""
    telling: NDArray[np.bool_]
    """A step that is long may only hold a pause, unless several right attempts show that it has a set length."""
    shortest: Floats
    longest: Floats
    typical: Floats
    """The right attempts' mean log duration."""
    core: Floats
    """The share of the attempt that is not near enough to an end to be a neighbour's."""
    count: Indices
    """Of the right attempts."""


@dataclass(frozen=True)
class Looks:
    """Logs of ratios of distances, which mean much the same on any encoder."""

    unlike_right: Floats
    """The distance from the right attempts, against the distance that is usual."""
    like_wrong: Floats
    """The distance from the right attempts, against that from the wrong ones."""
    nearer_wrong: NDArray[np.bool_]
    count: Indices
    """Of the right attempts."""


def check_durations(tried: Attempts, others: Sequence[Attempts]) -> Durations:
    """Each step must have a right attempt among `others`."""
    right = np.array([other.done & ~other.wrong for other in others])
    seconds = np.array([other.seconds for other in others])
    count = right.sum(0)
    logs = np.log(seconds + _BOUNDARY_SECONDS)
    typical = logs.mean(0, where=right)
    squares = np.square(logs - typical).sum(0, where=right)
    variance = (squares + _SPREAD_WEIGHT * _USUAL_SPREAD**2) / (count - 1 + _SPREAD_WEIGHT)
    slower = np.log(tried.seconds + _BOUNDARY_SECONDS) - typical
    deviations = (slower - np.median(slower)) / np.sqrt(variance * (1 + 1 / count))
    shortest, longest = seconds.min(0, where=right, initial=np.inf), seconds.max(0, where=right, initial=0)
    outside = np.where(deviations < 0, tried.seconds < shortest, tried.seconds > longest)
    telling = (deviations < 0) | (count >= _SET_LENGTH)
    excess = np.maximum(np.abs(deviations) - 1, 0) * outside
    core = tried.seconds / (tried.seconds + _BOUNDARY_SECONDS)
    return Durations(excess, telling, shortest, longest, typical, core, count)


def check_looks(tried: Attempts, others: Sequence[Attempts]) -> Looks:
    """A step with no right attempt among `others` passes."""
    shape = len(others), *tried.looks.shape
    looks = np.array([other.looks for other in others], np.float32).reshape(shape)
    wrong = np.array([other.wrong for other in others], bool).reshape(shape[:2])
    right = np.array([other.done for other in others], bool).reshape(shape[:2]) & ~wrong
    count = right.sum(0)
    known, rights, wrongs = count > 0, np.maximum(count, 1), wrong.sum(0)
    distances = 1 - np.einsum("sw,osw->os", tried.looks, looks)
    from_right = distances.sum(0, where=right) / rights
    total = looks.sum(0, where=right[:, :, None])
    among_right = 1 - (np.square(total).sum(1) - count) / np.maximum(count * (count - 1), 1)
    # With one right attempt, only the imitation's other steps tell what distance is usual.
    overall = np.median(from_right[known]) if known.any() else 0
    usual = ((rights - 1) * among_right + overall) / rights
    to_wrong = distances.sum(0, where=wrong)
    from_wrong = (to_wrong + usual) / (wrongs + 1)
    return Looks(
        np.log((from_right + _NEAREST) / (usual + _NEAREST)) * known,
        np.log((from_right + _NEAREST) / (from_wrong + _NEAREST)) * (known & (wrongs > 0)),
        to_wrong < from_right * wrongs,
        count,
    )
