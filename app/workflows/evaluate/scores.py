"""Scores a run's cases against the project's annotations, again wherever either has changed."""

import math
from collections.abc import Callable
from typing import Any

from app.formats.challenge import confidence_of
from app.masks.rle import Rle, same_proportions
from app.masks.run_lengths import has_pixels, resample
from app.project import Annotation, How, State
from app.project.cases import Answer, Run
from app.project.runs import Runs
from app.workflows.evaluate.measures import failure_of, measure
from app.workflows.runtime.workspace import Workspace

NO_PREDICTION = "no prediction"
_CASES_AT_ONCE = 500
_SAME_CONFIDENCE = 1e-6
"""What a score can lose by being written as a 32-bit number."""
_FIELDS = ("truth", "origin", "iou", "location_error", "contour_accuracy", "size", "failure")


def rescore(workspace: Workspace, run: Run, progress: Callable[[int], None] = lambda count: None) -> None:
    after = 0
    while True:
        with workspace.project.read() as reader:
            if not Runs(reader).unscored(run.id, after, 1):
                return
        # Within the write, so that an answer cannot arrive between being found missing and being scored so.
        with workspace.project.write() as writer:
            store = Runs(writer)
            batch = dict(store.unscored(run.id, after, _CASES_AT_ONCE))
            truths, answers = writer.revisions(list(batch.values())), store.answers(batch)
            rows = [
                {"case": case, "scored_revision": revision, **_judged(run, truths.get(revision), answers.get(case))}
                for case, revision in batch.items()
            ]
            store.set_fields(run.id, rows)
        after = max(batch, default=after)
        progress(len(batch))


def judge(truth: Rle | None, answer: Answer | None) -> dict[str, Any]:
    """Compare with a mask, or with the knowledge that there is none. No answer gets the worst of every measure."""
    fields: dict[str, Any] = dict.fromkeys(_FIELDS) | {"truth": "visible" if truth else "hidden"}
    figures = measure(truth, answer.mask if answer else None) if truth else None
    if figures:
        fields |= {name: getattr(figures, name) for name in ("iou", "location_error", "contour_accuracy", "size")}
    if answer is None:
        worst = {"iou": 0.0, "location_error": 1.0, "contour_accuracy": 0.0} if figures else {}
        return fields | worst | {"failure": NO_PREDICTION}
    return fields | {"failure": failure_of(figures, answer.visible)}


def truth_mask(label: Annotation) -> Rle | None:
    """Ego-Exo4D has masks with no pixel, and scores them as visible."""
    return Rle(*label.extra["empty"]) if "empty" in label.extra else label.rle


def _judged(run: Run, label: Annotation | None, answer: Answer | None) -> dict[str, Any]:
    # Ego-Exo4D does not score a frame that it does not list as annotated.
    if label is None or label.state == State.SUGGESTED or label.extra.get("unlisted"):
        return dict.fromkeys(_FIELDS)
    own = answer is not None and _was_accepted(run, answer, label)
    origin = "own" if own else "imported" if label.how == How.IMPORTED else "person"
    return judge(truth_mask(label), answer) | {"origin": origin}


def _was_accepted(run: Run, answer: Answer, label: Annotation) -> bool:
    """Whether the label is this very answer. That goes by its content, since a file does not name its model."""
    if label.extra.get("made_by", {}).get("how", label.how) not in (How.ACCEPTED, How.ACCEPTED_IN_RANGE):
        return False
    if label.rle:
        return answer.visible and answer.mask is not None and _same_pixels(answer.mask, label.rle)
    if label.score is None or (answer.visible and answer.mask and has_pixels(answer.mask)):
        return False
    if not run.imported and label.model == answer.model:
        return True
    # "Not visible" has only its confidence to be known by. A tracker's label holds how sure it was of the absence.
    confidences = label.score, confidence_of(answer.visible, label.score), 1 - label.score
    return any(math.isclose(answer.score, each, abs_tol=_SAME_CONFIDENCE) for each in confidences)


def _same_pixels(a: Rle, b: Rle) -> bool:
    """A submission holds a smaller copy of each mask, so they are compared at the smaller one's size."""
    small, large = sorted((a, b), key=lambda rle: rle.height * rle.width)
    size = small.height, small.width
    return same_proportions(size, (large.height, large.width)) and resample(large, *size) == small
