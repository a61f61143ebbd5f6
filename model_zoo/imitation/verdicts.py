"""Weighs the evidence on two videos, step by step."""

import numpy as np
from scipy.special import expit

from model_zoo.imitation.departures import departures
from model_zoo.imitation.moments import Moments
from model_zoo.imitation.outline import outline
from model_zoo.imitation.pace import pace
from model_zoo.imitation.similarity import Similarity, align
from model_zoo.imitation.states import state_errors
from model_zoo.imitation.step_layout import Findings, lay_out
from model_zoo.imitation.timeline import THRESHOLD, DemoStep, Step, Timeline

_FEWEST_MOMENTS = 4
_LEAST_AGREEMENT = 0.22
"""Below this mean cosine along the path, the videos are lined up by movement alone."""
_MOST_ASIDE = 0.75
"""So they are if more than this share of the imitation matches nothing."""
_LEAST_STEP_FIT = 0.08
"""A step with a lower mean cosine is not called right."""
_SLACK = 0.15
"""A step is wrong if its mean cosine is this far below half of the pair's median."""
_SOFTNESS = 0.08
"""The width of the sigmoid that gives the score."""

_UNLIKE = (
    "The videos look too different for their steps to be checked: their viewpoints or layouts differ a lot, or they "
    "are unrelated. They are lined up by movement alone."
)


def judge(name: str, demonstration: Moments, imitation: Moments, steps: list[DemoStep], given: bool) -> Timeline:
    """`steps` are the demonstration's. If the user has `given` them, they are not cut to fit what was found."""
    for role, moments in (("demonstration", demonstration), ("imitation", imitation)):
        if len(moments) < _FEWEST_MOMENTS:
            note = f"Almost nothing moves in the {role}, so nothing was checked."
            return _stretched(name, demonstration, imitation, steps, note)
    similarity = align(demonstration, imitation)
    path, fit = similarity.path, similarity.fit
    if not _agree(similarity, demonstration, imitation):
        path, places, found = pace(demonstration, imitation)
        plan = outline(demonstration, steps, given, path, found)
        unknown = np.full(len(plan.texts), THRESHOLD)
        findings = Findings(path, places, found, unknown, unknown > 0)
        return lay_out(name, demonstration, imitation, plan, findings, _UNLIKE)

    found = departures(path, similarity.costs, imitation.weights, demonstration.weights)
    plan = outline(demonstration, steps, given, path, found)
    step = plan.step_of(path.nearest)
    weights, usual = imitation.weights * ~path.aside, np.median(fit)
    # One moment that fits as usual is added to each step, so that a very short one cannot stand out by chance.
    mass = np.bincount(step, weights, len(plan.texts)) + np.median(imitation.weights)
    step_fit = (np.bincount(step, weights * fit, len(mass)) + np.median(imitation.weights) * usual) / mass
    action_errors = expit((usual / 2 - _SLACK - step_fit) / _SOFTNESS)
    scores = np.maximum(action_errors, state_errors(demonstration, imitation, path, plan.bounds))
    doubtful = (step_fit < _LEAST_STEP_FIT) & (scores < THRESHOLD)
    return lay_out(name, demonstration, imitation, plan, Findings(path, path.middle, found, scores, doubtful), "")


def _agree(similarity: Similarity, demonstration: Moments, imitation: Moments) -> bool:
    """Unrelated work at one table can begin alike, so a fit counts for less if it covers little of the procedure."""
    path, matched = similarity.path, ~similarity.path.aside
    if path.aside.mean() > _MOST_ASIDE:
        return False
    covered = np.zeros(len(demonstration), bool)
    for first, last in zip(path.first[matched], path.last[matched], strict=True):
        covered[first : last + 1] = True
    fit = np.average(similarity.fit[matched], weights=imitation.weights[matched])
    return bool(fit * np.sqrt(covered.mean()) >= _LEAST_AGREEMENT)


def _stretched(name: str, demonstration: Moments, imitation: Moments, steps: list[DemoStep], note: str) -> Timeline:
    scale = imitation.duration / demonstration.duration
    judged = [Step("uncertain", s.start * scale, s.end * scale, s.start, s.end, THRESHOLD, s.text) for s in steps]
    times, demo_times = [0, imitation.duration], [0, demonstration.duration]
    return Timeline(name, THRESHOLD, judged, times, [THRESHOLD] * 2, demo_times, note=note)
