"""Sightings of one object in two views, as evidence of the cameras' poses."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from model_zoo.geometry.sighting import Sighting
from model_zoo.geometry.triangulation import OFF_CENTRE
from model_zoo.geometry.vectors import TINY, Floats, dot

Pair = tuple[int, int]
"""Two views, the lower first."""
_SAME_PLACE = 0.02
"""In picture widths. An object that lies still gives one match, however often it is labelled."""
_LEAST_SLACK = 0.01
_RADIANS_PER_WIDTH = 2.0
_MOST_WEIGHT = 30
"""Matches share their errors, so many are worth no more than this many independent ones."""


class Matches(NamedTuple):
    points: Floats
    """2 x N x 2: in each of the views."""
    slack: Floats
    """N, in radians: how far each may well be from its epipolar plane."""

    @property
    def weight(self) -> float:
        return min(1, _MOST_WEIGHT / len(self.slack))

    def cost(self, first: Floats, second: Floats) -> tuple[float, list[Floats]]:
        """Take rays as for `misses`. Return a loss that wrong matches hardly pull on, and its slopes by the rays."""
        spread, off = _spread(first, second)[:, None], (misses(first, second) / self.slack)[:, None]
        by_off = self.weight * 2 * off / (1 + off**2) ** 2
        scale = np.sqrt(spread) * self.slack[:, None]
        sides = (second[:, ::-1] * (1, -1), first), (first[:, ::-1] * (-1, 1), second)
        slopes = [by_off * (turned / scale - off * own / (2 * spread)) for turned, own in sides]
        return self.weight * float((off**2 / (1 + off**2)).sum()), slopes


def misses(first: Floats, second: Floats) -> Floats:
    """Take two views' rays as seen along the baseline, ... x 2. Return about by what angle they miss each other."""
    return (first[..., 0] * second[..., 1] - first[..., 1] * second[..., 0]) / np.sqrt(_spread(first, second))


def matches_of(groups: Iterable[Sequence[Sighting]]) -> dict[Pair, Matches]:
    """A group is one object at one moment."""
    distinct: dict[Pair, dict[tuple[int, ...], tuple[Sighting, Sighting]]] = defaultdict(dict)
    for group in groups:
        for first, second in combinations(sorted(group), 2):
            place = tuple(round(share / _SAME_PLACE) for share in (first.x, first.y, second.x, second.y))
            distinct[first.view, second.view][place] = first, second
    matches = {}
    for pair, found in distinct.items():
        numbers = np.array([[(each.x, each.y, each.radius) for each in both] for both in found.values()]).swapaxes(0, 1)
        off_centre = OFF_CENTRE * _RADIANS_PER_WIDTH * numbers[..., 2].mean(axis=0)
        matches[pair] = Matches(numbers[..., :2], 2 * np.hypot(_LEAST_SLACK, off_centre))
    return matches


def _spread(first: Floats, second: Floats) -> Floats:
    return (dot(first, first) + dot(second, second)) / 2 + TINY
