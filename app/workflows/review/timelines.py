"""A detector's timelines against the ones that people accepted, worst first."""

from dataclasses import replace
from typing import Any

from app.formats.words import counted
from app.project.comparisons import Comparisons
from app.project.timelines import ANALYSIS
from app.workflows.compare import analysis, edits
from app.workflows.compare.segments import from_step, kind_at
from app.workflows.compare.truth import Accepted, accepted_timelines, truth_of
from app.workflows.review import charts
from app.workflows.runtime.jobs import Job
from app.workflows.runtime.workspace import Workspace
from model_zoo.imitation import THRESHOLD, Timeline
from model_zoo.savax import metrics
from model_zoo.savax.records import Guess, Prediction, Truth

_LISTED_PAIRS = 200


def review(workspace: Workspace, detector: str) -> dict[str, Any]:
    """Scored the strict way: a pair that was not analysed has all its steps missed."""
    pairs, names, own, helped = {}, {}, 0, 0
    accepted = accepted_timelines(workspace)
    with workspace.project.read() as reader:
        store = Comparisons(reader)
        guided = store.guided(detector)
        for each in accepted:
            found, key = store.unguided_detection(each.comparison.id, detector), str(each.comparison.id)
            if found and (_is_own(each, found) or _is_uncorrected(store, each.comparison.id, detector)):
                own += 1
            elif not found and each.comparison.id in guided:
                helped += 1
            else:
                pairs[key], names[key] = (each.truth, _prediction(found)), each.comparison.name
    rows: list[dict[str, Any]] = [
        {
            "id": int(key),
            "name": names[key],
            "failed": truth.failed,
            "error_score": prediction.error_score if prediction.guesses else None,
            "tiou": (tiou := metrics.timeline_iou(truth.steps, prediction.guesses)),
            "badness": 1 - tiou + (abs(prediction.error_score - truth.failed) if prediction.guesses else 1),
        }
        for key, (truth, prediction) in pairs.items()
    ]
    rankings = {tiou: metrics.rank_steps(pairs, tiou) for tiou in metrics.TIOUS}
    curves = {tiou: ranking.precisions.tolist() for tiou, ranking in rankings.items() if ranking.positives}
    return {
        "pairs": sorted(rows, key=lambda row: -row["badness"])[:_LISTED_PAIRS],
        "count": len(rows),
        "own": own,
        "remarks": _remarks(pairs, own, helped),
        "scores": metrics.score(pairs) if pairs else None,
        "chart": charts.precision_recall(metrics.RECALLS.tolist(), curves) if curves else None,
    }


def analyse_all(workspace: Workspace) -> Job:
    with workspace.project.read() as reader:
        return analysis.start(workspace, [each.id for each in Comparisons(reader).all()], for_scoring=True)


def _prediction(found: Timeline | None) -> Prediction:
    steps = found.steps if found else []
    guesses = (Guess(s.start, s.end, s.error_score, s.text) for s in steps if s.start is not None and s.end is not None)
    return Prediction(found.error_score if found else 0, tuple(guesses))


def _is_own(accepted: Accepted, found: Timeline) -> bool:
    """Whether all that is scored of the truth is this very answer, however it came to be accepted."""
    segments = [from_step(step, number, found.detector) for number, step in enumerate(found.steps)]
    return _scored(truth_of(accepted.comparison, segments, accepted.truth.duration)) == _scored(accepted.truth)


def _is_uncorrected(store: Comparisons, comparison_id: int, detector: str) -> bool:
    """Suggestions shift as others are accepted, so an uncorrected timeline can differ from the first answer."""
    segments, labels = store.segments(comparison_id), {each.label for each in store.history(comparison_id, None)}
    if not labels <= {ANALYSIS, *edits.UNCRITICAL} or any(each.model != detector for each in segments):
        return False
    # Accepting under another threshold is a correction.
    return all(each.kind == kind_at(replace(each, accepted=False), THRESHOLD) for each in segments)


def _scored(truth: Truth) -> tuple[bool, list[tuple[float, float, bool]]]:
    return truth.failed, [(step.start, step.end, step.wrong) for step in truth.steps]


def _remarks(pairs: metrics.Pairs, own: int, helped: int) -> list[str]:
    unanalysed = sum(not prediction.guesses for _, prediction in pairs.values())
    steps = sum(len(truth.steps) for truth, _ in pairs.values())
    unmoved = sum(
        len({(step.start, step.end) for step in truth.steps} & {(each.start, each.end) for each in prediction.guesses})
        for truth, prediction in pairs.values()
    )
    counts = {
        f"Left out {counted(own, 'pair')} whose accepted timeline is this detector's own, unedited.": own,
        f"Left out {counted(helped, 'pair')} for which it was given a person's steps, pins or examples. "
        "“Analyse all comparisons” runs it without them.": helped,
        f"Not analysed, and so with every step missed: {counted(unanalysed, 'pair')}.": unanalysed,
        f"{unmoved:,} of {counted(steps, 'accepted step')} kept the detector's own bounds, which favours it.": unmoved,
        f"The {_LISTED_PAIRS} worst pairs are listed.": len(pairs) > _LISTED_PAIRS,
    }
    return [remark for remark, count in counts.items() if count]
