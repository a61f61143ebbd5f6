"""Dynamic time warping (DTW) that may also jump in the demonstration, and set moments of the imitation aside."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from model_zoo.imitation.moments import Floats, Indices
from model_zoo.runtime.priority import give_way

_NEVER = 1e9
"""A price that no path pays."""


@dataclass(frozen=True)
class WarpingPath:
    """For each moment of the imitation, the demonstration's moments from `first` to `last` that it answers."""

    first: Indices
    last: Indices
    aside: NDArray[np.bool_]
    """It answers none, and `first` and `last` are where the demonstration waits meanwhile."""

    @property
    def middle(self) -> Floats:
        return (self.first + self.last) / 2

    @property
    def nearest(self) -> Indices:
        return self.middle.round().astype(np.intp)


def dtw(
    costs: Floats, weights: Floats, demo_weights: Floats, bend: float, jump: float = _NEVER, foreign: float = _NEVER
) -> WarpingPath:
    """Find the cheapest path through `costs`, which is imitation x demonstration, each with its weights.

    `bend` is the price of going slower or faster, `jump` that of each jump, and `foreign` stands in for the cost of a
    moment set aside. Starting late and ending early cost half a jump; so does setting aside, which is free at the ends.
    """
    rows, columns = costs.shape
    column = np.arange(columns)
    # The states are the columns, and then the same columns for moments set aside.
    source = np.zeros((rows, 2 * columns), np.int32)
    entry = np.zeros((rows, columns), np.int32)
    best = np.concatenate([np.full(columns, np.inf), np.where(column, jump / 2, 0)])
    for row in range(rows):
        give_way()
        matched, waiting, anywhere = best[:columns], best[columns:], int(best.argmin())
        options = np.stack(
            [
                np.append(np.inf, matched[:-1]),
                matched + bend * weights[row],
                waiting,
                np.append(np.inf, waiting[:-1]),
                np.full(columns, best[anywhere] + jump),
            ]
        )
        origins = np.stack([column - 1, column, column + columns, column + columns - 1, np.full(columns, anywhere)])
        choice = options.argmin(0)
        source[row, :columns] = origins[choice, column]
        passing = np.cumsum((np.maximum(costs[row], 0) + bend) * demo_weights)
        entering = options[choice, column] + costs[row] * weights[row] - passing
        cheapest = np.minimum.accumulate(entering)
        entry[row] = np.maximum.accumulate(np.where(entering == cheapest, column, 0))
        leaving = matched + np.where(column == columns - 1, 0, jump / 2)
        source[row, columns:] = np.where(leaving < waiting, column, column + columns)
        best = np.concatenate([cheapest + passing, np.minimum(leaving, waiting) + foreign * weights[row]])
    best += np.tile(np.where(column == columns - 1, 0, jump / 2), 2)
    first, last, aside = np.zeros(rows, np.intp), np.zeros(rows, np.intp), np.zeros(rows, bool)
    state = int(best.argmin())
    for row in reversed(range(rows)):
        aside[row], last[row] = divmod(state, columns)
        first[row] = last[row] if aside[row] else entry[row, state]
        state = source[row, state if aside[row] else first[row]]
    return WarpingPath(first, last, aside)
