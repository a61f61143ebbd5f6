"""Gives each step a stretch of its own, where a list has several going on at once."""

from collections.abc import Sequence
from dataclasses import replace

from model_zoo.imitation import DemoStep
from model_zoo.imitation.spans import Span, length, uncovered

_SLIVER = 1.0
"""Seconds. Less than this cannot stand for a longer step."""


def separated(steps: Sequence[DemoStep]) -> list[DemoStep]:
    """Return the same steps with no overlap. Those that were done at the same time may come in either order."""
    spans = _own_spans([(step.start, step.end) for step in steps])
    result = []
    for step, span in zip(steps, spans, strict=True):
        after = step.after
        if after is None:
            earlier = [position for position, other in enumerate(spans) if other < span]
            needed = [position for position in earlier if _precedes(steps[position], step)]
            after = None if needed == earlier else tuple(needed)
        result.append(replace(step, start=span[0], end=span[1], after=after))
    return result


def _precedes(first: DemoStep, second: DemoStep) -> bool:
    shorter = min(first.end - first.start, second.end - second.start)
    return first.start < second.start and first.end - second.start < shorter / 2


def _own_spans(spans: list[Span]) -> list[Span]:
    """A moment belongs to the step that began last, and each step keeps its longest stretch."""
    by_start = sorted(range(len(spans)), key=lambda each: (spans[each][0], -spans[each][1]))
    kept = uncovered(spans, by_start)
    for position, span in enumerate(spans):
        if position not in kept or length(kept[position]) < min(_SLIVER, length(span) / 2):
            _share(position, spans, kept)
    return [kept[position] for position in range(len(spans))]


def _share(hidden: int, spans: list[Span], kept: dict[int, Span]) -> None:
    """A step that others cover takes half of the longest stretch among theirs and its own."""
    start, end = spans[hidden]
    host = max(kept, key=lambda each: min(kept[each][1], end) - max(kept[each][0], start))
    if host != hidden:
        first, second = sorted((hidden, host), key=lambda each: (spans[each][0], each))
        start, end = kept[host]
        kept[first], kept[second] = (start, (start + end) / 2), ((start + end) / 2, end)
