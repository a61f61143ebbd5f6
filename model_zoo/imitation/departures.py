"""Reads from a warping path what was left out, added, or done out of turn."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from model_zoo.imitation.dtw import WarpingPath
from model_zoo.imitation.moments import Floats, Indices
from model_zoo.imitation.timeline import Kind

_EVEN_ODDS = 0.45
"""The evidence that scores one half."""
_FEWEST_MOMENTS = 3
"""Fewer may just have fallen between the other video's frames."""


@dataclass(frozen=True)
class Departure:
    kind: Kind
    start: int
    end: int
    """Moments of the demonstration if missed, else of the imitation. The end is not included."""
    score: float


def departures(path: WarpingPath, costs: Floats, weights: Floats, demo_weights: Floats) -> list[Departure]:
    """The evidence for each is what it would cost to deny it, by matching it to the moments on either side."""
    covered, again = np.zeros(len(demo_weights), bool), np.zeros(len(weights), bool)
    passes = _passes(path)
    for rows in passes:
        again[rows] = covered[path.first[rows]] & covered[path.last[rows]]
        covered[path.first[rows[0]] : path.last[rows[-1]] + 1] = True
    in_turn, early_or_late = np.zeros(len(weights), bool), np.zeros(len(weights), bool)
    fresh = [rows[~again[rows]] for rows in passes if not again[rows].all()]
    chain = _longest_in_order([path.first[rows[0]] for rows in fresh], [float(weights[rows].sum()) for rows in fresh])
    for number, rows in enumerate(fresh):
        (in_turn if number in chain else early_or_late)[rows] = True
    turns = np.flatnonzero(in_turn)
    # What comes before the procedure or after it is no part of it.
    added = again | path.aside
    added[: passes[0][0]] = added[passes[-1][-1] + 1 :] = False

    def beside(position: int) -> Indices:
        return turns[max(position - 1, 0) : position + 1]

    found = []
    for start, end in stretches(~covered):
        denial = costs[beside(int(path.first[turns].searchsorted(start))), start:end].min(0) @ demo_weights[start:end]
        found.append(Departure("missed", start, end, _score(denial)))
    kinds: dict[Kind, np.ndarray] = {"extra": added, "out_of_order": early_or_late}
    for kind, marked in kinds.items():
        for start, end in stretches(marked):
            denial = costs[start:end, path.last[beside(int(turns.searchsorted(start)))]].min(1) @ weights[start:end]
            found.append(Departure(kind, start, end, _score(denial)))
    return [one for one in found if one.end - one.start >= _FEWEST_MOMENTS]


def stretches(marked: np.ndarray) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each stretch of true values."""
    changes = np.flatnonzero(np.diff(marked, prepend=False, append=False)).tolist()
    return zip(changes[::2], changes[1::2], strict=True)


def _passes(path: WarpingPath) -> list[Indices]:
    """Return the matched moments of the imitation, cut at each jump."""
    rows = np.flatnonzero(~path.aside)
    advance = path.first[rows[1:]] - path.last[rows[:-1]]
    cuts = [0, *np.flatnonzero((advance < 0) | (advance > 1)) + 1, len(rows)]
    return [rows[start:end] for start, end in pairwise(cuts)]


def _longest_in_order(places: list[int], lengths: list[float]) -> set[int]:
    """Return the items whose places ascend and whose lengths add up to the most."""
    place, total, previous = np.array(places), np.array(lengths), np.full(len(places), -1)
    for item in range(1, len(places)):
        earlier = np.where(place[:item] < place[item], total[:item], 0)
        if earlier.any():
            previous[item] = earlier.argmax()
            total[item] += earlier.max()
    chain, item = set(), int(total.argmax())
    while item >= 0:
        chain.add(item)
        item = int(previous[item])
    return chain


def _score(evidence: float) -> float:
    return float(max(evidence, 0) / (max(evidence, 0) + _EVEN_ODDS))
