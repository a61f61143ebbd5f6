"""Puts guesses about pairs of cameras together into one layout."""

from collections.abc import Collection

import numpy as np

from model_zoo.geometry.estimation.evidence import Evidence
from model_zoo.geometry.estimation.layout import Layout
from model_zoo.geometry.estimation.matches import Pair
from model_zoo.geometry.estimation.refinement import refined
from model_zoo.geometry.estimation.survey import Survey

_DISTANCES = np.geomspace(0.35, 2.8, 7)
"""In lengths of the first baseline. A pair says in which direction a camera is, but not how far."""
_TRIED = 2
_ROUNDS = 12


def assembled(survey: Survey, views: Collection[int], evidence: Evidence) -> Layout | None:
    """Start from the clearest pair, and add the views that are linked to those so far."""
    best = {pair: found[0].likeness for pair, found in survey.guesses.items() if set(pair) <= set(views)}
    links = {pair: likeness for pair, likeness in best.items() if survey.is_linked(pair, likeness)}
    if not links:
        return None
    first = max(links, key=lambda pair: 2 * links[pair] - survey.guesses[pair][1].likeness)
    positions = np.array([[0.0, 0, 0], [1, 0, 0]])
    rotations = (np.array([guess.first, guess.second]) for guess in survey.guesses[first])
    layout = _best([Layout(first, each, positions, survey.lens) for each in rotations], evidence)
    while True:
        others = sorted(set(views) - set(layout.views))
        ties = {view: sum(links.get(_pair_of(view, other), 0) for other in layout.views) for view in others}
        if not any(ties.values()):
            return layout
        layout = _grown(layout, max(ties, key=ties.__getitem__), survey, evidence)


def _grown(layout: Layout, view: int, survey: Survey, evidence: Evidence) -> Layout:
    """Add a camera where it agrees best with all the others."""
    pairs = [_pair_of(view, other) for other in layout.views]
    starts = []
    for index, anchor in enumerate(layout.views):
        for guess in survey.guesses[pairs[index]][:_TRIED]:
            guess = guess if anchor < view else guess.reversed()
            from_world = guess.first.T @ layout.rotations[index]
            places = layout.positions[index] + _DISTANCES[:, None] * from_world[0]
            options = [layout.joined(view, guess.second @ from_world, place) for place in places]
            scored = ((sum(evidence.likeness(option, pairs).values()), option) for option in options)
            starts.append(max(scored, key=lambda each: each[0]))
    starts.sort(key=lambda each: -each[0])
    return _best([start for _, start in starts[:_TRIED]], evidence)


def _best(starts: list[Layout], evidence: Evidence) -> Layout:
    return min((refined(start, evidence, _ROUNDS) for start in starts), key=lambda each: each[1])[0]


def _pair_of(view: int, other: int) -> Pair:
    return min(view, other), max(view, other)
