"""Shares the stretches to track out between a processor's cores."""

import math
from collections.abc import Sequence

from app.workflows.propagate.stretches import Stretch
from model_zoo.groups import grouped

_LARGEST_SHARE = 0.75
"""A larger part of the work is done sooner on all the cores, with the rest after it, than on half of them."""


def shares_of(stretches: Sequence[Stretch]) -> list[list[Stretch]]:
    """Return groups that have no frame in common, the longest first."""
    by_view = grouped(stretches, lambda stretch: stretch.lane.view.id).values()
    shares = sorted((share for own in by_view for share in _overlapping(own)), key=_length, reverse=True)
    return [list(stretches)] if _length(shares[0]) > _LARGEST_SHARE * _length(stretches) else shares


def _overlapping(stretches: list[Stretch]) -> list[list[Stretch]]:
    """Each group keeps the stretches' order, which settles who has a mask first."""
    if any(stretch.rival for stretch in stretches):
        return [stretches]  # It may replace the seed of the stretch beyond.
    starts, start, end = {}, 0, -math.inf
    extents = sorted((int(own.frames.min()), int(own.frames.max()), index) for index, own in enumerate(stretches))
    for first, last, index in extents:
        start, end = first if first > end else start, max(last, end)
        starts[index] = start
    return [[stretches[index] for index in own] for own in grouped(sorted(starts), starts.__getitem__).values()]


def _length(stretches: Sequence[Stretch]) -> int:
    return sum(stretch.reach for stretch in stretches)
