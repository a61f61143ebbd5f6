"""Decides whether the steps that were found were done wrongly, and says why."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from model_zoo.imitation.attempts import attempts, is_paired, span_in_demonstration
from model_zoo.imitation.detector import Example, Features
from model_zoo.imitation.outcomes import Outcome, check_outcome
from model_zoo.imitation.step_odds import weigh
from model_zoo.imitation.telling_moments import telling_moments
from model_zoo.imitation.timeline import THRESHOLD, Evidence, Step, Timeline

_NOT_CHECKED = "How the steps were done was not checked, as one camera is fixed and the other moves."


def judge(
    timeline: Timeline, demonstration: Features, imitation: Features, examples: Sequence[Example] = ()
) -> Timeline:
    """Score each `ok` step and give it the evidence of its strongest check. From `THRESHOLD` it becomes `wrong`."""
    found = [step for step in timeline.steps if step.kind != "uncertain" and is_paired(step)]
    spans = sorted({span_in_demonstration(step) for step in found})
    if not spans:
        return timeline
    procedure = sorted({span_in_demonstration(step) for step in timeline.steps if step.demo_start is not None})
    shown = Example(demonstration, [Step("ok", *span, *span, 0, "") for span in procedure])
    others = [attempts(other.features, other.steps, spans) for other in (shown, *examples)]
    alike = [_seen_alike(imitation, other.features) for other in (shown, *examples)]
    scores, reasons = weigh(attempts(imitation, found, spans), others, alike, timeline.steps)

    steps = list(timeline.steps)
    for position, step in enumerate(steps):
        if step.kind == "ok" and is_paired(step):
            number = spans.index(span_in_demonstration(step))
            evidence = telling_moments(reasons[number], step, demonstration, imitation)
            steps[position] = _with_check(step, float(scores[number]), evidence)
    outcome = check_outcome(shown, Example(imitation, steps), examples)
    if outcome:
        steps = _with_outcome(steps, outcome)

    note = timeline.note if any(alike) else f"{timeline.note} {_NOT_CHECKED}".strip()
    overall = max(outcome.score if outcome else 0, *(step.error_score for step in steps if step.kind != "uncertain"))
    return replace(timeline, error_score=overall, steps=steps, errors=_raised(timeline, steps), note=note)


def _with_check(step: Step, score: float, evidence: Evidence) -> Step:
    if step.evidence and step.error_score > score:
        return step
    return replace(step, kind="wrong" if score >= THRESHOLD else "ok", error_score=score, evidence=evidence)


def _with_outcome(steps: list[Step], outcome: Outcome) -> list[Step]:
    """A step that was missed or moved is reason enough for another outcome, and no other is blamed for it."""
    if any(step.kind in ("missed", "out_of_order") for step in steps):
        return steps
    return [
        _with_check(step, outcome.score, outcome.evidence)
        if step.kind in ("ok", "wrong") and (step.demo_start, step.demo_end) == outcome.span
        else step
        for step in steps
    ]


def _seen_alike(one: Features, other: Features) -> bool:
    """Stored features do not tell their camera, and count as alike."""
    return len({bool(video.arrays["fixed"]) for video in (one, other) if "fixed" in video.arrays}) < 2


def _raised(timeline: Timeline, steps: list[Step]) -> list[float]:
    errors = np.array(timeline.errors, float)
    for step in steps:
        if step.kind in ("ok", "wrong") and step.start is not None and step.end is not None:
            during = slice(*np.searchsorted(timeline.times, [step.start, step.end]))
            errors[during] = np.maximum(errors[during], step.error_score)
    return errors.tolist()
