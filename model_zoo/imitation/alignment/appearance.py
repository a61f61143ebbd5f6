"""Scores the imitation's stretches by how they look, which works between cameras of one kind."""

import json
from dataclasses import replace
from importlib.resources import files

import numpy as np

from model_zoo.imitation.alignment.cues import Cues, weighed
from model_zoo.imitation.alignment.doubt import doubt_of
from model_zoo.imitation.alignment.likeness import blurred, likeness_of
from model_zoo.imitation.alignment.moments import Moments
from model_zoo.imitation.alignment.procedure import Procedure
from model_zoo.imitation.alignment.stretches import Stretches
from model_zoo.imitation.vectors import Floats, standard

Table = dict[str, list[float]]
WEIGHTS: Table = json.loads((files(__package__) / "weights.json").read_text())
"""Each cue's weight at the two `_KINSHIPS`, and what is added to the first where the steps are easy to tell apart.

`python -m benchmarks cooking_fit` fits them.
"""
_KINSHIPS = 0.62, 0.95
"""Of another person in another room, and of nearly a copy, where a small difference means more."""
_MARGINS = 0.2, 0.6
"""Of steps that are hard to tell apart, and of steps that are easy."""
_TRUSTED_KINSHIP, _TRUSTED_LEAD = 0.55, 0.1
"""If the videos reach neither, likeness counts for less in proportion."""
_EXAMPLES_WORTH = 0.25
"""Likeness on average over more performances is surer, by so much an e-fold."""
_SQUEEZED = 0.3
_SQUEEZE_PRICE = 5
"""A step that only fits in below this share of its usual length is better called missed: so much an e-fold.

A close copy pays twice that.
"""
_BRIEFEST = 0.5
"""A copy that stops early gives each step a larger share. Below this share of the length, it may be sped up."""
_PASS_WEIGHT = 7
"""A repeat should go through its step again: a long one that looks the same throughout would also fit as two."""
_LEAST_REPEAT_PRICE = 2
"""So that a repeat never beats the step itself."""


def by_appearance(procedure: Procedure, imitation: Moments, edges: Floats) -> Stretches:
    cues = cues_of(procedure, imitation, edges)
    stretches = stretches_of(cues, WEIGHTS)
    steps = stretches.steps - _squeezing(cues)
    repeat = np.minimum(stretches.repeat + _PASS_WEIGHT * (cues.progress - 0.5), -_LEAST_REPEAT_PRICE)
    return replace(stretches, steps=steps, repeat=repeat, doubt=doubt_of(cues))


def cues_of(procedure: Procedure, imitation: Moments, edges: Floats) -> Cues:
    return Cues(procedure, imitation, edges, likeness_of(procedure, imitation, edges))


def blend_of(cues: Cues) -> Floats:
    """Return how much each column of the weights counts."""
    closeness = np.interp(cues.likeness.kinship, _KINSHIPS, (0, 1))
    clarity = np.interp(cues.likeness.margin, _MARGINS, (0, 1))
    return np.array([1 - closeness, closeness, (1 - closeness) * clarity])


def stretches_of(cues: Cues, table: Table) -> Stretches:
    blend = blend_of(cues)
    weights = {name: float(blend @ row) for name, row in table.items()}
    trust = np.float32(min(max(cues.likeness.kinship / _TRUSTED_KINSHIP, cues.likeness.lead / _TRUSTED_LEAD), 1))
    trust *= 1 + _EXAMPLES_WORTH * np.log(len(cues.procedure.performances), dtype=np.float32)
    count, crowding = len(cues.procedure.steps), np.float32(cues.crowding)
    cosines = blurred(cues.imitation, count) @ blurred(cues.procedure.performances[0].moments, count).T
    steps = trust * weighed(cues.of_looks(), weights) + weighed(cues.of_shape(), weights) - crowding
    # A repeat has to fit about as well as the step does at its best.
    best = steps[:, *np.triu_indices(len(cues.edges), 1)].max(1)[:, None, None]
    return Stretches(
        steps,
        weighed(cues.of_gaps(), weights) - crowding,
        weighed(cues.of_foreign_work(), weights) - crowding,
        weights["repeat"] - crowding - best,
        lambda undone: weighed(cues.of_order(undone), weights),
        standard(cosines),
        flawless=weights["flawless"],
    )


def _squeezing(cues: Cues) -> Floats:
    _, closeness, _ = blend_of(cues).tolist()
    seconds, demo_seconds = cues.imitation.times[-1], cues.procedure.performances[0].moments.times[-1]
    brevity = np.clip(seconds / demo_seconds, _BRIEFEST, 1) ** closeness
    shortfall = np.maximum(np.log(_SQUEEZED / brevity, dtype=np.float32) - cues.length_ratios, 0)
    return _SQUEEZE_PRICE * (1 + closeness) * shortfall
