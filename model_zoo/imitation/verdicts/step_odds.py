"""Weighs what is known of each step into the chance that it was done wrongly.

Most of people's mistakes are too small to see in one step's rows, but they come in runs, and at the same steps. So the
prior is the chance that the imitation is a flawed one, times the step's error rate in flawed ones. Only examples can
take that past the threshold. A check that fails plainly is a further way to be wrong.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from model_zoo.imitation.timeline import THRESHOLD
from model_zoo.imitation.vectors import Floats, Indices
from model_zoo.imitation.verdicts.attempts import Attempts
from model_zoo.imitation.verdicts.step_checks import Durations, Looks

_FLAWED = -2.0
"""The log odds of a flawed imitation that gives no sign of it."""
_SIGNS = {"like wrong": (18, 0.1), "unlike right": (6, 0.2), "uneven": (4.5, 0.5), "doubt": (8, 0.3)}
"""The weight of each sign of a flawed imitation, fitted to people cooking, and the most of it that counts."""
_HIGHEST_RATE = 0.45
"""Of a step with no examples. A long one has more room for a mistake, and comes nearer to it."""
_AT_USUAL_LENGTH, _BY_LENGTH = 1, 2
"""The log odds of its share of that rate: for a step of the usual length, and more for each e-fold of length."""
_RATE_WEIGHT = 3
"""That guess counts as so many examples."""
_LIMITS = {"duration": 2.2, "unlike right": 0.65, "like wrong": 0.35}
"""The value at which each check alone flags a step. Well under 1% of right steps reach it."""
_STEEPNESS = 7
"""Of a check's sigmoid, so that half of its limit adds almost nothing."""


@dataclass(frozen=True)
class Odds:
    flawed: float
    """The chance that the imitation has mistakes."""
    scores: Floats
    checks: Mapping[str, Floats]
    """How far each check is off at each step. From 1 it fails."""


def weigh(
    others: Sequence[Attempts], durations: Durations, looks: Looks, doubt: float, sure: NDArray[np.bool_], ending: float
) -> Odds:
    """`doubt` is the alignment's mean score, and `ending` the score of the final state, or one half if it is not known.

    Only the steps whose place is `sure` are checked.
    """
    signs = {
        "like wrong": looks.like_wrong.mean(),
        "unlike right": looks.unlike_right.mean(),
        "uneven": durations.excess.mean(),
        "doubt": doubt,
    }
    evidence = sum(weight * np.clip(signs[name], -most, most) for name, (weight, most) in _SIGNS.items())
    if not looks.count.any():
        # From an unlike view, uneven steps and doubts are the alignment's failing, and not the person's.
        evidence = 0
    flawed = float(expit(_FLAWED + evidence + logit(ending)))
    prior = flawed * _error_rates(others, durations)

    values = {
        "duration": durations.excess * durations.reliable,
        "unlike right": _above_others(looks.unlike_right) * durations.core,
        "like wrong": _above_others(looks.like_wrong) * looks.nearer_wrong * durations.core,
    }
    checks = {name: values[name] * sure / limit for name, limit in _LIMITS.items()}
    passed = np.prod([expit(_STEEPNESS * (1 - values)) for values in checks.values()], axis=0)
    support = {"duration": durations.count, "unlike right": looks.count, "like wrong": looks.wrong_count}
    strongest = np.argmax([checks[name] for name in support], axis=0)
    scores = _tempered(1 - (1 - prior) * passed, np.choose(strongest, list(support.values())))
    return Odds(flawed, np.maximum(scores, prior), checks)


def _tempered(scores: Floats, support: Indices) -> Floats:
    """A check is no surer than the attempts that it compares with allow, by Laplace's rule. No verdict changes."""
    surest = (support + 1) / (support + 2)
    share = (surest - THRESHOLD) / (1 - THRESHOLD)
    return np.where(scores > THRESHOLD, THRESHOLD + share * (scores - THRESHOLD), scores)


def _error_rates(others: Sequence[Attempts], durations: Durations) -> Floats:
    longer = durations.typical - durations.typical.mean()
    guess = _HIGHEST_RATE * expit(_AT_USUAL_LENGTH + _BY_LENGTH * longer)
    flawed = [other for other in others if other.wrong.any()]
    wrong, done = sum(other.wrong for other in flawed), sum(other.done for other in flawed)
    return (wrong + _RATE_WEIGHT * guess) / (done + _RATE_WEIGHT)


def _above_others(ratios: Floats) -> Floats:
    """What holds for all of a recording's steps may be only its room."""
    return np.maximum(ratios - max(float(np.median(ratios)), 0), 0)
