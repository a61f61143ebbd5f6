"""Keeps a timeline's suggestions in step with the detector, the procedure, and the steps that are settled."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count

from app.project.procedures import Procedure
from app.project.segments import Segment, clear_of
from app.workflows.compare.segments import along, from_step, unplaced
from model_zoo.imitation import Step, Timeline
from model_zoo.imitation.spans import Span, overlap, shared

_MOST = 0.5
"""A suggestion with less than this share of it left is not worth showing."""
_REMNANT = 0.1
"""A step that another leaves less than this share of has lost its place."""


def merged(
    settled: Sequence[Segment],
    before: Sequence[Segment],
    answer: Timeline,
    procedure: Procedure,
    dismissed: Sequence[Span],
    new_id: int,
) -> list[Segment]:
    """A suggestion for the same step keeps its id, and so stays selected."""
    step_ids: dict[Span | None, int] = {step.span: step.id for step in procedure.steps}
    taken, shown = ([span for span, _ in along(settled, side)] for side in ("span", "demo_span"))
    answered = {each.step_id for each in settled} - {None}
    former, new_ids, timeline = [each for each in before if each not in settled], count(new_id), list(settled)
    for step in answer.steps:
        segment = from_step(step, 0, answer.detector)
        segment = replace(segment, step_id=step_ids.pop(segment.demo_span, None))
        if segment.step_id in answered or _is_dismissed(segment, dismissed):
            continue
        if found := _beside(segment, taken, shown):
            same = next((each for each in former if _is_same(each, found)), None)
            former = [each for each in former if each is not same]
            timeline.append(replace(found, id=same.id if same else next(new_ids)))
    return procedure.applied_to(timeline)


def as_shown_right(answer: Timeline) -> Timeline:
    """A further demonstration shows how its steps are done, however they look."""

    def right(step: Step) -> Step:
        return replace(step, kind="ok", error_score=0, evidence=None) if step.kind in ("ok", "wrong") else step

    steps = list(map(right, answer.steps))
    spans = [(step.start or 0, step.end or 0) for step in steps if step.kind == "ok"]
    errors = [
        0 if any(start <= time <= end for start, end in spans) else error
        for time, error in zip(answer.times, answer.errors, strict=True)
    ]
    return replace(answer, steps=steps, errors=errors, error_score=max((s.error_score for s in steps), default=0))


def fitted(segments: Sequence[Segment], procedure: Procedure, new_id: int) -> list[Segment]:
    """Drop the suggestions for steps that have gone, and give each new step a segment that awaits its place."""
    labels = procedure.labels()
    kept = [each for each in segments if each.accepted or not each.demo_span or each.step_id in labels]
    answered, taken = (
        {each.step_id for each in kept},
        [span for span, each in along(kept, "demo_span") if each.accepted],
    )
    new = (step for step in procedure.steps if step.id not in answered and clear_of(step.span, taken, _MOST))
    waiting = [
        unplaced(Segment(number, "uncertain", None, step.span, "", procedure.author, False, step_id=step.id))
        for number, step in enumerate(new, new_id)
    ]
    return procedure.applied_to(kept + waiting)


def making_room(placed: Segment, timeline: Sequence[Segment]) -> list[Segment]:
    """Trim the other steps clear of this one in the imitation."""
    kept, taken = [], [placed.span] if placed.span else []
    for each in timeline:
        free = each.span and clear_of(each.span, taken, _REMNANT)
        if each.id == placed.id or free == each.span:
            kept.append(each)
        elif free:
            kept.append(replace(each, span=free, evidence=None))
        elif each.demo_span:
            kept.append(unplaced(each))
    return kept


def as_seen(seen: Segment, timeline: list[Segment]) -> list[Segment]:
    """Put a suggestion back as it was on the screen, unless its step has changed or an accepted one has its place."""
    now = next((each for each in timeline if each.id == seen.id), None)
    if not now or now.accepted or seen.accepted or (now.step_id, now.demo_span) != (seen.step_id, seen.demo_span):
        return timeline
    if (
        seen.span
        and clear_of(seen.span, [span for span, each in along(timeline, "span") if each.accepted]) != seen.span
    ):
        return timeline
    seen = replace(seen, text=now.text, demo_text=now.demo_text)
    return making_room(seen, [seen if each is now else each for each in timeline])


def _is_dismissed(segment: Segment, dismissed: Sequence[Span]) -> bool:
    if segment.demo_span or not segment.span:
        return False
    return sum(shared(segment.span, each) for each in dismissed) > _MOST * (segment.span[1] - segment.span[0])


def _is_same(old: Segment, new: Segment) -> bool:
    if new.step_id:
        return old.step_id == new.step_id
    if old.step_id or bool(old.demo_span) != bool(new.demo_span):
        return False
    return (overlap(old.demo_span, new.demo_span) if new.demo_span else overlap(old.span, new.span)) > _MOST


def _beside(segment: Segment, taken: Sequence[Span], shown: Sequence[Span]) -> Segment | None:
    """Trim a suggestion clear of the settled steps. A step of the procedure that loses its place stays, without one."""
    demo_span = segment.demo_span and clear_of(segment.demo_span, shown, _MOST)
    span = segment.span and clear_of(segment.span, taken, _MOST)
    if segment.demo_span and not demo_span:
        return None
    if segment.span and not span:
        return unplaced(replace(segment, demo_span=demo_span)) if segment.step_id else None
    if (span, demo_span) == (segment.span, segment.demo_span):
        return segment
    return replace(segment, span=span, demo_span=demo_span, evidence=None)
