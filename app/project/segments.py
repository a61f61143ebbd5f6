"""The steps of a timeline, and the arithmetic of their spans."""

from collections.abc import Iterable
from dataclasses import dataclass

from model_zoo.imitation import Evidence, Kind
from model_zoo.imitation.spans import Span, shared

TOUCHING = 1e-3
"""Seconds. Bounds this close are one boundary."""


@dataclass(frozen=True)
class Segment:
    """One step of a procedure, in one video or both."""

    id: int
    kind: Kind
    span: Span | None
    demo_span: Span | None
    text: str
    author: str
    accepted: bool
    model: str | None = None
    error_score: float | None = None
    demo_text: str | None = None
    """Where the demonstration's step has words of its own."""
    step_id: int | None = None
    """The procedure's step. While the procedure has it, the demonstration's span and words are that step's."""
    evidence: Evidence | None = None

    @property
    def demo_words(self) -> str:
        return self.text if self.demo_text is None else self.demo_text


def clear_of(span: Span, taken: Iterable[Span], least: float = 0) -> Span | None:
    """Trim a span clear of the others. Return None unless the share `least` of it is left."""
    start, end = span
    for other in taken:
        if shared((start, end), other) > TOUCHING:
            start, end = (start, other[0]) if other[0] - start > end - other[1] else (other[1], end)
    if (start, end) == span:
        return span
    return (start, end) if end - start > TOUCHING and end - start >= least * (span[1] - span[0]) else None
