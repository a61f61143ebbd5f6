"""Reads from a route what was left out, added, or done out of turn."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from model_zoo.imitation.dtw import Route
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


def departures(route: Route, costs: Floats, ours: Floats, theirs: Floats) -> list[Departure]:
    """The evidence for each is what it would cost to deny it, by matching it to the moments on either side."""
    covered, again = np.zeros(len(theirs), bool), np.zeros(len(ours), bool)
    passes = _passes(route)
    for rows in passes:
        again[rows] = covered[route.first[rows]] & covered[route.last[rows]]
        covered[route.first[rows[0]] : route.last[rows[-1]] + 1] = True
    in_turn, early_or_late = np.zeros(len(ours), bool), np.zeros(len(ours), bool)
    fresh = [rows[~again[rows]] for rows in passes if not again[rows].all()]
    chain = _longest_in_order([route.first[rows[0]] for rows in fresh], [float(ours[rows].sum()) for rows in fresh])
    for number, rows in enumerate(fresh):
        (in_turn if number in chain else early_or_late)[rows] = True
    turns = np.flatnonzero(in_turn)
    # What comes before the procedure or after it is no part of it.
    added = again | route.aside
    added[: passes[0][0]] = added[passes[-1][-1] + 1 :] = False

    def beside(position: int) -> Indices:
        return turns[max(position - 1, 0) : position + 1]

    found = []
    for start, end in runs(~covered):
        denial = costs[beside(int(route.first[turns].searchsorted(start))), start:end].min(0) @ theirs[start:end]
        found.append(Departure("missed", start, end, _score(denial)))
    kinds: dict[Kind, np.ndarray] = {"extra": added, "out_of_order": early_or_late}
    for kind, marked in kinds.items():
        for start, end in runs(marked):
            denial = costs[start:end, route.last[beside(int(turns.searchsorted(start)))]].min(1) @ ours[start:end]
            found.append(Departure(kind, start, end, _score(denial)))
    return [one for one in found if one.end - one.start >= _FEWEST_MOMENTS]


def runs(marked: np.ndarray) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each stretch of true values."""
    changes = np.flatnonzero(np.diff(marked, prepend=False, append=False)).tolist()
    return zip(changes[::2], changes[1::2], strict=True)


def _passes(route: Route) -> list[Indices]:
    """Return the matched moments of the imitation, cut at each jump."""
    rows = np.flatnonzero(~route.aside)
    advance = route.first[rows[1:]] - route.last[rows[:-1]]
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
