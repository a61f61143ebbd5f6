"""How near a timeline is to a case's truth."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from benchmarks.edits import duration_of
from benchmarks.people_cases import Case
from model_zoo.imitation import ERRORS, Step, Timeline
from model_zoo.imitation.spans import overlap, span_in_imitation

_LEAST_IOU = 0.3
"""From which a stretch of the imitation counts as found."""


def count_errors(case: Case, timeline: Timeline) -> Counter[tuple[str, str]]:
    """Count each kind of error's `true`, `found` and `false` ones. A swap of two steps is one error."""
    counts: Counter[tuple[str, str]] = Counter()
    for kind in ERRORS:
        true = [step for step in case.truth if step.kind == kind]
        flagged = [step for step in timeline.steps if step.kind == kind]
        hits = [any(_is_same(step, real) for real in true) for step in flagged]
        counts[kind, "true"], counts[kind, "found"] = int(bool(true)), int(any(hits))
        counts[kind, "false"] = hits.count(False)
    return counts


def f1(counts: Counter[tuple[str, str]], kinds: Sequence[str] = ERRORS) -> float:
    true, found, false = (sum(counts[kind, what] for kind in kinds) for what in ("true", "found", "false"))
    return 2 * found / max(true + found + false, 1)


def steps_found(case: Case, timeline: Timeline) -> int:
    """Count the steps that are called `ok` at the right time."""
    done = [step for step in timeline.steps if step.kind == "ok"]
    return sum(any(_is_same(step, real) and _iou(step, real) >= _LEAST_IOU for step in done) for real in case.truth)


def alignment_errors(case: Case, timeline: Timeline) -> tuple[float, float]:
    """Return the mean error in the demonstration's seconds, and that of stretching one video over the other."""
    aligned = np.interp(case.times, timeline.times, timeline.demo_times)
    stretched = np.multiply(case.times, duration_of(case.demonstration) / duration_of(case.imitation))
    return float(np.abs(aligned - case.demo_times).mean()), float(np.abs(stretched - case.demo_times).mean())


def _is_same(step: Step, real: Step) -> bool:
    if real.kind == "extra":
        return _iou(step, real) >= _LEAST_IOU
    return step.text == real.text


def _iou(first: Step, second: Step) -> float:
    if first.start is None or second.start is None:
        return 0
    return overlap(span_in_imitation(first), span_in_imitation(second))
