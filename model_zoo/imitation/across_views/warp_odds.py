"""The log-odds of a stretch of the imitation being a step, summed over all the ways to warp one onto the other."""

from itertools import pairwise

import numpy as np

from model_zoo.imitation.across_views.pairing import ADVANCES
from model_zoo.imitation.vectors import Floats, Indices

_SLACK = 1.5
"""A stretch may leave out about so many moments at each end of its step."""
_FREELY = 0.1
"""The chance that a step is done at quite another pace, and not as a copy of the movement shown."""
_FREE_TRUST = 0.5
_FREE_LENGTH = 0.6
"""Then the movement counts for so much, and the log of its length has this standard deviation."""
_ROOT_TWO_PI = np.sqrt(2 * np.pi)


def warp_odds(odds: Floats, bounds: Indices, edges: Indices) -> Floats:
    """Take the log-odds of the imitation's moments x the steps'. Return steps x edges x edges, by the moment."""
    lengths = np.maximum(edges - edges[:, None], 1)
    result = []
    for start, end in pairwise(bounds):
        count = end - start
        ends = np.exp(-np.arange(count) / _SLACK) * (1 - np.exp(-1 / _SLACK))
        # A recording may begin within its first step, and end within its last.
        half = (np.arange(count) < count / 2) * 2 / count
        entries, exits = ends + half * (start == 0), (ends + half * (end == bounds[-1]))[::-1]
        copied = _forward(np.exp(odds[:, start:end], dtype=float), entries, exits, edges)[:, edges]
        any_warp = _forward(np.ones((len(odds), count)), entries, exits, np.zeros(1, np.intp))[0, lengths]
        length = np.exp(-((np.log(lengths / count) / _FREE_LENGTH) ** 2) / 2) / (_ROOT_TWO_PI * _FREE_LENGTH * lengths)
        free = length * ((copied + 1e-300) / (any_warp + 1e-300)) ** _FREE_TRUST
        result.append(np.log(copied + _FREELY * free + 1e-30))
    return np.array(result)


def _forward(emitted: Floats, entries: Floats, exits: Floats, starts: Indices) -> Floats:
    """Return starts x (moments + 1): the odds of getting through the step just before each moment."""
    moves = sum(chance * np.eye(len(entries), k=advance) for advance, chance in enumerate(ADVANCES))
    states, through = np.zeros((len(starts), len(entries))), np.zeros((len(starts), len(emitted) + 1))
    for moment, emission in enumerate(emitted):
        states[starts == moment] = entries
        states *= emission
        through[:, moment + 1] = states @ exits
        states = states @ moves
    return through
