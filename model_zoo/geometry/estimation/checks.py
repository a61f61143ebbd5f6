"""Whether a layout may be believed. An optimiser finds a best one for any videos."""

from collections import Counter

import numpy as np

from model_zoo.geometry.estimation.evidence import Evidence
from model_zoo.geometry.estimation.layout import Layout
from model_zoo.geometry.estimation.matches import misses
from model_zoo.geometry.estimation.profiles import Table
from model_zoo.geometry.estimation.survey import Survey

_KEPT = 0.8
"""The share of its likeness at its own best pose that a pair must keep among the other cameras."""
_LEAST_LINKS = 2
"""One link does not say how far away a camera is."""
_ABOVE_CHANCE_ALONE = 3.0
_LEAST_MATCHES = 8
_CONFIRMING = 0.75
_NEAR = np.radians(2)
"""Two cameras have no third to confirm them, and movement in one spot fits poses that are far off elsewhere."""
_DELAYS = -3, -2, -1, 1, 2, 3
"""Moments."""


def worst_view(layout: Layout, survey: Survey, evidence: Evidence) -> int | None:
    """Return the view that is least to be believed, or None if all are."""
    likenesses, sound = {}, []
    for pair, tables in evidence.tables(layout).items():
        likeness = likenesses[pair] = float(np.vdot(*tables))
        is_kept = likeness > _KEPT * survey.guesses[pair][0].likeness
        if is_kept and survey.is_linked(pair, likeness) and _in_step(*tables):
            sound.append(pair)
    if len(layout.views) == 2:
        is_clear = any(likenesses[pair] > _ABOVE_CHANCE_ALONE * survey.chance[pair] for pair in sound)
        return None if is_clear and _is_confirmed(layout, evidence) else layout.views[1]
    links = Counter(view for pair in sound for view in pair)
    totals = {view: sum(each for pair, each in likenesses.items() if view in pair) for view in layout.views}
    worst = min(layout.views, key=lambda view: (links[view], totals[view]))
    return worst if links[worst] < _LEAST_LINKS else None


def _is_confirmed(layout: Layout, evidence: Evidence) -> bool:
    (pair,) = layout.pairs
    matches = evidence.matches.get(pair)
    if matches is None or len(matches.slack) < _LEAST_MATCHES:
        return False
    sides = zip(pair, matches.points, layout.fans([pair], layout.no_step)[0], strict=True)
    off = misses(*(evidence.rays(layout.lens, view, points) @ fan for view, points, fan in sides))
    return bool(np.mean(abs(off) < np.hypot(matches.slack, _NEAR)) >= _CONFIRMING)


def _in_step(first: Table, second: Table) -> bool:
    return all(np.vdot(first, second) > np.vdot(first, np.roll(second, delay, axis=0)) for delay in _DELAYS)
