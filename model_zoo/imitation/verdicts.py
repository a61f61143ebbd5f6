"""Weighs the evidence on two videos, step by step."""

import numpy as np
from scipy.special import expit

from model_zoo.imitation.departures import departures
from model_zoo.imitation.detector import Features
from model_zoo.imitation.moments import Moments, moments_of
from model_zoo.imitation.outline import outline
from model_zoo.imitation.pace import pace
from model_zoo.imitation.similarity import Likeness, liken
from model_zoo.imitation.states import state_errors
from model_zoo.imitation.step_layout import Findings, lay_out
from model_zoo.imitation.timeline import THRESHOLD, DemoStep, Step, Timeline

_FEWEST_MOMENTS = 4
_LEAST_AGREEMENT = 0.22
_MOST_ASIDE = 0.75
_LEAST_STEP_FIT = 0.08
_SLACK = 0.15
_SOFTNESS = 0.08

_UNLIKE = (
    "The videos look too different for their steps to be checked: their viewpoints or layouts differ a lot, or they "
    "are unrelated. They are lined up by movement alone."
)


def judge(name: str, demonstration: Features, imitation: Features, steps: list[DemoStep], given: bool) -> Timeline:
    """`steps` are the demonstration's. If the user has `given` them, they are not cut to fit what was found."""
    shown, tried = moments_of(demonstration), moments_of(imitation)
    for role, moments in (("demonstration", shown), ("imitation", tried)):
        if len(moments) < _FEWEST_MOMENTS:
            return _stretched(name, shown, tried, steps, f"Almost nothing moves in the {role}, so nothing was checked.")
    likeness = liken(shown, tried)
    route, fit, ours = likeness.route, likeness.fit, tried.weights
    if not _agree(likeness, shown, tried):
        route, places, found = pace(shown, tried)
        plan = outline(shown, steps, given, route, found)
        unknown = np.full(len(plan.texts), THRESHOLD)
        return lay_out(name, shown, tried, plan, Findings(route, places, found, unknown, unknown > 0), _UNLIKE)

    found = departures(route, likeness.costs, ours, shown.weights)
    plan = outline(shown, steps, given, route, found)
    step, weights, usual = plan.step_of(route.middle.round().astype(int)), ours * ~route.aside, np.median(fit)
    # One moment that fits as usual is added to each step, so that a very short one cannot stand out by chance.
    mass = np.bincount(step, weights, len(plan.texts)) + np.median(ours)
    step_fit = (np.bincount(step, weights * fit, len(mass)) + np.median(ours) * usual) / mass
    action_errors = expit((usual / 2 - _SLACK - step_fit) / _SOFTNESS)
    scores = np.maximum(action_errors, state_errors(shown, tried, route, plan.bounds))
    doubtful = (step_fit < _LEAST_STEP_FIT) & (scores < THRESHOLD)
    return lay_out(name, shown, tried, plan, Findings(route, route.middle, found, scores, doubtful), "")


def _agree(likeness: Likeness, shown: Moments, tried: Moments) -> bool:
    """Unrelated work at one table can begin alike, so a fit counts for less if it covers little of the procedure."""
    route, matched = likeness.route, ~likeness.route.aside
    if route.aside.mean() > _MOST_ASIDE:
        return False
    covered = np.zeros(len(shown), bool)
    for first, last in zip(route.first[matched], route.last[matched], strict=True):
        covered[first : last + 1] = True
    fit = np.average(likeness.fit[matched], weights=tried.weights[matched])
    return bool(fit * np.sqrt(covered.mean()) >= _LEAST_AGREEMENT)


def _stretched(name: str, shown: Moments, tried: Moments, steps: list[DemoStep], note: str) -> Timeline:
    scale = tried.duration / shown.duration
    judged = [Step("uncertain", s.start * scale, s.end * scale, s.start, s.end, THRESHOLD, s.text) for s in steps]
    return Timeline(name, THRESHOLD, judged, [0, tried.duration], [THRESHOLD] * 2, [0, shown.duration], note=note)
