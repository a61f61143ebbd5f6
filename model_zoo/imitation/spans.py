"""The arithmetic of stretches of time."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from model_zoo.imitation.timeline import Step

Span = tuple[float, float]
"""Seconds from a video's first frame."""


def is_paired(step: Step) -> bool:
    """Return whether both videos have the step."""
    return step.start is not None and step.demo_start is not None


def span_in_imitation(step: Step) -> Span:
    assert step.start is not None and step.end is not None
    return step.start, step.end


def span_in_demonstration(step: Step) -> Span:
    assert step.demo_start is not None and step.demo_end is not None
    return step.demo_start, step.demo_end


def length(span: Span) -> float:
    return span[1] - span[0]


def shared(a: Span | None, b: Span | None) -> float:
    """Return the seconds that two spans have in common."""
    return max(min(a[1], b[1]) - max(a[0], b[0]), 0) if a and b else 0


def overlap(a: Span | None, b: Span | None) -> float:
    """Return the intersection over the union."""
    return shared(a, b) / (max(a[1], b[1]) - min(a[0], b[0])) if a and b and shared(a, b) else 0


def uncovered(spans: Sequence[Span], order: Sequence[int]) -> dict[int, Span]:
    """Lay the spans over each other in this order. Return, by position, the longest stretch that shows of each."""
    edges = np.unique(spans)
    nobody = -1
    owners = np.full(max(len(edges) - 1, 0), nobody)
    for position in order:
        first, last = edges.searchsorted(spans[position])
        owners[first:last] = position
    changes = np.flatnonzero(np.diff(owners, prepend=nobody, append=nobody))
    longest: dict[int, Span] = {}
    for first, last in pairwise(changes):
        owner, stretch = int(owners[first]), (float(edges[first]), float(edges[last]))
        if owner != nobody and length(stretch) >= length(longest.get(owner, stretch)):
            longest[owner] = stretch
    return longest
