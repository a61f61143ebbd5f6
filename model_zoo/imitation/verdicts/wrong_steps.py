"""Decides whether the steps that were found were done wrongly, and says why."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from model_zoo.imitation.detector import Example, Features
from model_zoo.imitation.spans import is_paired, span_in_demonstration, span_in_imitation
from model_zoo.imitation.timeline import THRESHOLD, Evidence, Step, Timeline
from model_zoo.imitation.verdicts.attempts import attempts
from model_zoo.imitation.verdicts.key_moments import in_one_box, key_moments
from model_zoo.imitation.verdicts.outcomes import Outcome, check_outcome
from model_zoo.imitation.verdicts.reasons import Reasons
from model_zoo.imitation.verdicts.step_checks import check_durations, check_looks
from model_zoo.imitation.verdicts.step_odds import weigh

_DESPITE_OUTCOME = 0.6
"""How much the worst step counts if all ends as it should: a retry or a detour is seldom a failure."""
_NOT_CHECKED = "How the steps were done was not checked, only their length: one camera is fixed and the other moves."


def judge(
    timeline: Timeline, demonstration: Features, imitation: Features, examples: Sequence[Example] = ()
) -> Timeline:
    """Score each `ok` step and give it the evidence of its strongest check. From `THRESHOLD` it becomes `wrong`."""
    if not any(step.kind != "uncertain" and is_paired(step) for step in timeline.steps):
        return timeline
    procedure = sorted({span_in_demonstration(step) for step in timeline.steps if step.demo_start is not None})
    shown = Example(demonstration, [Step("ok", *span, *span, 0, "") for span in procedure])
    tried = Example(imitation, timeline.steps)
    outcome = check_outcome(shown, tried, examples)
    steps = _checked(shown, tried, examples, outcome)
    overall = max(step.error_score for step in steps)
    if outcome:
        overall = outcome.score + (1 - outcome.score) * _DESPITE_OUTCOME * overall
        steps = [in_one_box(step) for step in _with_outcome(steps, outcome)]
    seen = any(_seen_alike(imitation, other.features) for other in (shown, *examples))
    note = timeline.note if seen else f"{timeline.note} {_NOT_CHECKED}".strip()
    return replace(timeline, error_score=overall, steps=steps, errors=raised_errors(timeline, steps), note=note)


def with_check(step: Step, score: float, evidence: Evidence) -> Step:
    """Return an `ok` or `wrong` step with this verdict, unless it has a graver one."""
    if step.evidence and step.error_score > score:
        return step
    return replace(step, kind="wrong" if score >= THRESHOLD else "ok", error_score=score, evidence=evidence)


def raised_errors(timeline: Timeline, steps: Sequence[Step]) -> list[float]:
    """Return the timeline's `errors`, each at least the score of the judged step that it lies in."""
    errors = np.array(timeline.errors, float)
    for step in steps:
        if step.kind in ("ok", "wrong") and is_paired(step):
            during = slice(*np.searchsorted(timeline.times, span_in_imitation(step)))
            errors[during] = np.maximum(errors[during], step.error_score)
    return errors.tolist()


def _checked(shown: Example, tried: Example, examples: Sequence[Example], outcome: Outcome | None) -> list[Step]:
    spans = sorted({span_in_demonstration(step) for step in tried.steps if is_paired(step)})
    ours = attempts(tried.features, tried.steps, spans)
    others = [attempts(other.features, _settled(other.steps), spans) for other in (shown, *examples)]
    alike = [_seen_alike(tried.features, other.features) for other in (shown, *examples)]
    durations = check_durations(ours, others)
    looks = check_looks(ours, list(compress(others, alike)))
    doubt = float(np.mean([step.error_score for step in tried.steps if step.demo_start is not None]))
    placed = {(step.demo_start, step.demo_end) for step in _settled(tried.steps)}
    sure = np.array([span in placed for span in spans])
    odds = weigh(others, durations, looks, doubt, sure, outcome.score if outcome else 0.5)
    reasons = Reasons(ours, others[1:], durations, looks, odds, demonstration_seen=alike[0])

    def checked(step: Step) -> Step:
        if step.kind not in ("ok", "uncertain") or not is_paired(step):
            return step
        number = spans.index(span_in_demonstration(step))
        score = float(odds.scores[number])
        if step.kind == "uncertain":
            return replace(step, error_score=max(score, step.error_score))
        evidence = key_moments(reasons.against(number), step, shown.features, tried.features)
        return with_check(step, score, evidence)

    return [checked(step) for step in tried.steps]


def _settled(steps: Sequence[Step]) -> list[Step]:
    return [step for step in steps if step.kind != "uncertain"]


def _with_outcome(steps: list[Step], outcome: Outcome) -> list[Step]:
    """A step that was missed or moved is reason enough for another outcome, and no other is blamed for it."""
    if any(step.kind in ("missed", "out_of_order") for step in steps):
        return steps
    return [
        with_check(step, outcome.score, outcome.evidence)
        if step.kind in ("ok", "wrong") and (step.demo_start, step.demo_end) == outcome.span
        else step
        for step in steps
    ]


def _seen_alike(one: Features, other: Features) -> bool:
    """Stored features do not tell their camera, and count as alike."""
    return len({bool(video.arrays["fixed"]) for video in (one, other) if "fixed" in video.arrays}) < 2
