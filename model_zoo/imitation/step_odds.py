"""Weighs the checks of each step into the chance that it was done wrongly.

What is known of the step and of the recording sets a prior, which stays under the threshold: a person who made mistakes
yesterday looks much the same today. Only a check of the attempt itself can take a step past it. The weights are in log
odds, and were fitted to people cooking.
"""

from collections.abc import Sequence
from itertools import compress

import numpy as np
from scipy.special import expit, logit

from model_zoo.imitation.attempts import Attempts, Floats
from model_zoo.imitation.step_checks import Durations, Looks, check_durations, check_looks
from model_zoo.imitation.timeline import Step

_HIGHEST_PRIOR = 0.4
_USUAL_RATE, _RATE_WEIGHT = 0.35, 2
"""The share of wrong steps in a recording that has any, and as how many examples that counts."""
_BIAS = -0.5
_PRIOR = {"rate": 1.0, "length": 0.5, "like wrong": 30.0, "unlike right": 6.0, "uneven": 4.0}
_CHECKS = {"duration": 0.5, "unlike right": 0.9, "like wrong": 1.7}
_FAINT = 0.1
"""A check that adds less than this has not failed."""


def weigh(
    tried: Attempts, others: Sequence[Attempts], alike: Sequence[bool], steps: Sequence[Step]
) -> tuple[Floats, list[str]]:
    """Return scores and reasons. `others` start with the demonstration; only those seen `alike` are looked at."""
    durations = check_durations(tried, others)
    looks = check_looks(tried, list(compress(others, alike)))
    prior = _HIGHEST_PRIOR * expit(
        _BIAS + sum(_PRIOR[k] * cue for k, cue in _context(others, durations, looks).items())
    )
    checks = {name: _CHECKS[name] * cue for name, cue in _failures(durations, looks).items()}
    reasons = []
    for number in range(len(prior)):
        strongest = max(checks, key=lambda name: checks[name][number])
        failed = strongest if checks[strongest][number] >= _FAINT else ""
        reasons.append(_reason(failed, number, tried, others, durations, looks))
    return expit(logit(prior) + sum(checks.values())), reasons


def _context(others: Sequence[Attempts], durations: Durations, looks: Looks) -> dict[str, Floats]:
    flawed = [other for other in others if other.wrong.any()]
    wrong, done = sum(other.wrong for other in flawed), sum(other.done for other in flawed)
    return {
        "rate": logit((wrong + _RATE_WEIGHT * _USUAL_RATE) / (done + _RATE_WEIGHT)) - logit(_USUAL_RATE),
        "length": (durations.typical - durations.typical.mean()) / durations.count,
        "like wrong": looks.like_wrong.mean(),
        "unlike right": looks.unlike_right.mean(),
        "uneven": durations.excess.mean(),
    }


def _failures(durations: Durations, looks: Looks) -> dict[str, Floats]:
    """What holds for all of a recording's steps may be only its room, so it is taken off."""
    return {
        "duration": durations.excess,
        "unlike right": _above_others(looks.unlike_right),
        "like wrong": _above_others(looks.like_wrong) * looks.nearer_wrong,
    }


def _above_others(ratios: Floats) -> Floats:
    return np.maximum(ratios - max(np.median(ratios), 0), 0)


def _reason(
    check: str, number: int, tried: Attempts, others: Sequence[Attempts], durations: Durations, looks: Looks
) -> str:
    wrong = sum(other.wrong[number] for other in others)
    if check == "duration":
        shortest, longest = _seconds(durations.shortest[number]), _seconds(durations.longest[number])
        whose = "the demonstration takes" if durations.count[number] == 1 else "the right examples take"
        usual = shortest if shortest == longest else f"{shortest} to {longest}"
        return f"It took {_seconds(tried.seconds[number])} s, where {whose} {usual} s."
    if check == "unlike right":
        whose = "the demonstration" if looks.count[number] == 1 else "the right examples"
        return f"It looks less like {whose} than most of the other steps do."
    if check == "like wrong":
        whose = "the example" if wrong == 1 else "the examples"
        return f"It looks more like {whose} in which this step went wrong than like the right way."
    if wrong:
        done = sum(other.done[number] for other in others[1:])
        return f"No check failed, but this step went wrong in {wrong} of {done} examples."
    return "No check failed."


def _seconds(seconds: float) -> str:
    return f"{round(seconds, 1 if seconds < 10 else 0):g}"
