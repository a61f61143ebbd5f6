"""What follows from a timeline's segments alone."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from app.project.segments import TOUCHING, Segment
from model_zoo.imitation import ERRORS, THRESHOLD, Kind, Pin, Step, Timeline
from model_zoo.imitation.alignment import findings
from model_zoo.imitation.spans import Span

Side = Literal["span", "demo_span"]
SIDES: tuple[Side, Side] = ("span", "demo_span")


def from_step(step: Step, segment_id: int, detector: str) -> Segment:
    spans = _span(step.start, step.end), _span(step.demo_start, step.demo_end)
    score = float(step.error_score)
    return Segment(segment_id, step.kind, *spans, step.text, detector, False, detector, score, evidence=step.evidence)


def unplaced(segment: Segment) -> Segment:
    """Return a step of the demonstration of which nobody has said where the imitation has it, or whether."""
    return replace(segment, kind="uncertain", span=None, accepted=False, error_score=THRESHOLD, evidence=None)


def is_accepted(segments: Sequence[Segment]) -> bool:
    return bool(segments) and all(segment.accepted for segment in segments)


def to_step(segment: Segment, threshold: float = THRESHOLD) -> Step:
    """A person's verdict is certain, and no threshold changes it."""
    (start, end), (demo_start, demo_end) = (span or (None, None) for span in (segment.span, segment.demo_span))
    step = Step(segment.kind, start, end, demo_start, demo_end, segment.error_score or 0.0, segment.text)
    if segment.accepted:
        score = 0.5 if segment.kind == "uncertain" else float(segment.kind in ERRORS)
        return replace(step, error_score=score, evidence=segment.evidence)
    # Its evidence says why it is flagged, which it is not under every threshold.
    kind = step.kind_at(threshold)
    return replace(step, kind=kind, evidence=segment.evidence if kind == step.kind_at(0) else None)


def kind_at(segment: Segment, threshold: float) -> Kind:
    return to_step(segment, threshold).kind


def headline(segments: Sequence[Segment], detection: Timeline | None, failed_somewhere: bool) -> str:
    """Give the score of the timeline as it stands. It is the detector's only as long as the steps are."""
    if detection:
        own = {_verdict(from_step(step, 0, detection.detector)) for step in detection.steps}
        if own == set(map(_verdict, segments)):
            return f"Error score {detection.error_score:.0%} by {detection.detector}. {detection.note}".rstrip()
    if not detection and not any(each.accepted or each.span for each in segments):
        return "Not analysed yet."
    if not segments:
        return "The timeline has no steps."
    worst = max(to_step(each).error_score for each in segments)
    if failed_somewhere and worst < 1:
        return "Error score 100%: its label file calls the imitation failed, without saying where."
    accepted = sum(each.accepted for each in segments)
    said = f"Error score {worst:.0%}, that of the worst step. Accepted: {accepted:,} of {len(segments):,}."
    # The detector's caution holds for as long as any of its suggestions does.
    return f"{said} {detection.note}" if detection and detection.note and accepted < len(segments) else said


def along(segments: Sequence[Segment], side: Side) -> list[tuple[Span, Segment]]:
    """Return the segments that one video has, in its order."""
    return sorted(((span, each) for each in segments if (span := getattr(each, side))), key=lambda pair: pair[0])


def in_order(segments: Sequence[Segment]) -> list[Segment]:
    """Return them in the imitation's order, each missed step after the one that it follows in the demonstration."""
    by_step = {to_step(segment): segment for segment in segments}
    return [by_step[step] for step in findings.in_order(list(by_step))]


def most_doubtful(segments: Sequence[Segment], pins: Sequence[Pin]) -> Segment | None:
    """Return the step where a pin helps most: the middle one of the longest run of uncertain suggestions."""

    def is_doubtful(segment: Segment) -> bool:
        pinned = any(is_inside(pin.demo_time, segment.demo_span) for pin in pins)
        return segment.kind == "uncertain" and not segment.accepted and not pinned

    row = (segment for _, segment in along(segments, "demo_span"))
    longest = max((list(run) for doubtful, run in groupby(row, is_doubtful) if doubtful), key=len, default=None)
    return longest[len(longest) // 2] if longest else None


def is_inside(time: float, span: Span | None) -> bool:
    return span is not None and span[0] <= time < span[1]


def alignment(
    segments: Sequence[Segment], detection: Timeline | None, pins: Sequence[Pin], length: float, demo_length: float
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return ascending moments of the imitation, and the demonstration's moment for each.

    A step that still has the detector's bounds follows its alignment; any other is stretched evenly.
    Pins overrule both.
    """
    found = {(_span(s.start, s.end), _span(s.demo_start, s.demo_end)) for s in detection.steps} if detection else ()
    dense = np.array([detection.times, detection.demo_times]).T if detection else np.zeros((0, 2))
    knots: list[Sequence[float]] = []
    for (start, end), segment in along(segments, "span"):
        if shown := segment.demo_span:
            inside = dense[(dense[:, 0] > start) & (dense[:, 0] < end - TOUCHING)]
            between: Any = inside.clip((start, shown[0]), (end, shown[1])) if (segment.span, shown) in found else []
            knots += [(start, shown[0]), *between, (max(end - TOUCHING, start), shown[1])]
    pinned = {pin.time: pin.demo_time for pin in pins}
    knots = [knot for knot in knots or [(0, 0), (length, demo_length)] if knot[0] not in pinned]
    times, demo_times = np.array(sorted([*knots, *pinned.items()], key=lambda knot: knot[0]), float).T
    return times, demo_times


def _verdict(segment: Segment) -> tuple[Any, ...]:
    return segment.kind, segment.span, segment.demo_span, segment.accepted


def _span(start: float | None, end: float | None) -> Span | None:
    return None if start is None or end is None else (float(start), float(end))
