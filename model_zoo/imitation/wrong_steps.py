"""Decides whether the steps that were found were done wrongly, and says why."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from model_zoo.imitation.attempts import attempts, is_paired, span_in_demonstration
from model_zoo.imitation.detector import Example, Features
from model_zoo.imitation.step_odds import weigh
from model_zoo.imitation.telling_moments import telling_moments
from model_zoo.imitation.timeline import THRESHOLD, Step, Timeline

_NOT_CHECKED = "How the steps were done was not checked, as one camera is fixed and the other moves."


def judge(
    timeline: Timeline, demonstration: Features, imitation: Features, examples: Sequence[Example] = ()
) -> Timeline:
    """Score each `ok` step and give it the evidence of its strongest check. From `THRESHOLD` it becomes `wrong`."""
    found = [step for step in timeline.steps if step.kind != "uncertain" and is_paired(step)]
    spans = sorted({span_in_demonstration(step) for step in found})
    if not spans:
        return timeline
    as_shown = Example(demonstration, [Step("ok", *span, *span, 0, "") for span in spans])
    tried = attempts(imitation, found, spans)
    others = [attempts(other.features, other.steps, spans) for other in (as_shown, *examples)]
    alike = [_seen_alike(imitation, other.features) for other in (as_shown, *examples)]
    scores, reasons = weigh(tried, others, alike, timeline.steps)

    def judged(step: Step) -> Step:
        if step.kind != "ok":
            return step
        number = spans.index(span_in_demonstration(step))
        if scores[number] < step.error_score and step.evidence:
            return step
        evidence = telling_moments(reasons[number], step, demonstration, imitation)
        score = float(scores[number])
        return replace(step, kind="wrong" if score >= THRESHOLD else "ok", error_score=score, evidence=evidence)

    steps = [judged(step) for step in timeline.steps]
    note = timeline.note if any(alike) else f"{timeline.note} {_NOT_CHECKED}".strip()
    overall = max(timeline.error_score, *(step.error_score for step in steps if step.kind != "uncertain"))
    return replace(timeline, error_score=overall, steps=steps, errors=_raised(timeline, steps), note=note)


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
