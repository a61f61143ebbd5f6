"""Joins proposals that may be pieces of one object, such as a board with a knife across it."""

from itertools import combinations

import numpy as np

from model_zoo.sam.grids import box_around
from model_zoo.sam.proposer import Proposal

MOST_SHARED = 0.2
"""Of the smaller piece."""
LEAST_SHARE = 0.15
"""Of the larger piece's area, for the smaller one."""
WIDEST_GAP = 0.15
"""Between the two boxes, in lengths of the box around both."""


def joined(likeliest: list[Proposal]) -> list[Proposal]:
    """Return the union of each two that lie side by side."""
    return [
        Proposal(np.maximum(one.logits, other.logits), min(one.quality, other.quality), is_joined=True)
        for one, other in combinations(likeliest, 2)
        if _are_neighbours(one, other)
    ]


def _are_neighbours(one: Proposal, other: Proposal) -> bool:
    small, large = sorted((one.area, other.area))
    if small < LEAST_SHARE * large or np.count_nonzero(one.mask & other.mask) > MOST_SHARED * small:
        return False
    lows, highs = np.stack([box_around(one.mask), box_around(other.mask)], 1)
    return bool((lows.max(0) - highs.min(0)).max() < WIDEST_GAP * (highs.max(0) - lows.min(0)).max())
