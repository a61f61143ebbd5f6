"""Compares each attempt at a step with the demonstration's and the examples'. Every array has an entry a step."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from model_zoo.imitation.vectors import Floats, Indices
from model_zoo.imitation.verdicts.attempts import Attempts

_DISTANCE_FLOOR = 0.1
"""Added to each cosine distance, so that ratios of two tiny ones say little."""
_BOUNDARY_SECONDS = 2
"""Added to each duration, as a step's ends are no better known."""
_USUAL_SPREAD = 0.5
"""Of the log duration of a step that different people do right."""
_SPREAD_WEIGHT = 3
"""That spread counts as so many examples."""
_FEWEST_FOR_A_SET_LENGTH = 3


@dataclass(frozen=True)
class Durations:
    excess: Floats
    """Standard deviations beyond the first, at the imitation's own pace. Zero within the right attempts' range."""
    reliable: NDArray[np.bool_]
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
    wrong_count: Indices
    """Of the right attempts, and of the wrong ones."""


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
    pace = np.median(slower)
    deviations = (slower - pace) / np.sqrt(variance * (1 + 1 / count))
    is_short = deviations < 0
    shortest = seconds.min(0, where=right, initial=np.inf)
    longest = seconds.max(0, where=right, initial=0)
    is_outside = np.where(is_short, tried.seconds < shortest, tried.seconds > longest)
    return Durations(
        excess=np.maximum(np.abs(deviations) - 1, 0) * is_outside,
        reliable=is_short | (count >= _FEWEST_FOR_A_SET_LENGTH),
        shortest=shortest,
        longest=longest,
        typical=typical,
        core=tried.seconds / (tried.seconds + _BOUNDARY_SECONDS),
        count=count,
    )


def check_looks(tried: Attempts, others: Sequence[Attempts]) -> Looks:
    """A step with no right attempt among `others` passes."""
    shape = len(others), *tried.looks.shape
    looks = np.array([other.looks for other in others], np.float32).reshape(shape)
    wrong = np.array([other.wrong for other in others], bool).reshape(shape[:2])
    right = np.array([other.done for other in others], bool).reshape(shape[:2]) & ~wrong
    count = right.sum(0)
    is_known = count > 0
    rights, wrongs = np.maximum(count, 1), wrong.sum(0)
    distances = 1 - np.einsum("sw,osw->os", tried.looks, looks)
    from_right = distances.sum(0, where=right) / rights

    # The square of a sum of unit vectors holds the cosine of every pair of them.
    total = looks.sum(0, where=right[:, :, None])
    among_right = 1 - (np.square(total).sum(1) - count) / np.maximum(count * (count - 1), 1)
    # With one right attempt, only the imitation's other steps tell what distance is usual.
    overall = np.median(from_right[is_known]) if is_known.any() else 0
    usual = ((rights - 1) * among_right + overall) / rights

    to_wrong = distances.sum(0, where=wrong)
    from_wrong = (to_wrong + usual) / (wrongs + 1)
    return Looks(
        unlike_right=_log_ratio(from_right, usual) * is_known,
        like_wrong=_log_ratio(from_right, from_wrong) * (is_known & (wrongs > 0)),
        nearer_wrong=to_wrong < from_right * wrongs,
        count=count,
        wrong_count=wrongs,
    )


def _log_ratio(distances: Floats, others: Floats) -> Floats:
    return np.log((distances + _DISTANCE_FLOOR) / (others + _DISTANCE_FLOOR))
