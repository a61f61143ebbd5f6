"""Scores timelines against what is known of their cases."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import mannwhitneyu

from benchmarks.imitation_cases import Case, Span
from model_zoo.imitation import ERRORS, Timeline

_LEAST_IOU = 0.25

Result = tuple[Case, Timeline]


@dataclass(frozen=True)
class _Report:
    kind: str
    span: Span


def auroc(results: list[Result]) -> float:
    scores = np.array([timeline.error_score for _, timeline in results])
    return area_under_roc(scores, np.array([bool(case.error) for case, _ in results]))


def area_under_roc(scores: np.ndarray, failed: np.ndarray) -> float:
    """How often a failure scores above a success. Ties count half."""
    if failed.all() or not failed.any():
        return np.nan
    return mannwhitneyu(scores[failed], scores[~failed]).statistic / failed.sum() / (~failed).sum()


def f1(results: list[Result]) -> float:
    """A hit has the planted kind and place. Every other report of an error, in any case, is a false alarm."""
    hits = reported = 0
    for case, timeline in results:
        reports = _reports(timeline)
        hits += any(
            r.kind == case.error and _iou(r.span, place) >= _LEAST_IOU for r in reports for place in case.places
        )
        reported += len(reports)
    return 2 * hits / (reported + sum(bool(case.error) for case, _ in results))


def misalignment(results: list[Result]) -> float:
    """The mean distance from the true moment, as a percentage of the demonstration's length."""
    shares = [
        np.abs(case.true_demo_times(np.array(timeline.times)) - timeline.demo_times).mean()
        / case.demonstration.duration
        for case, timeline in results
    ]
    return 100 * float(np.mean(shares))


def share_with(results: list[Result], kinds: tuple[str, ...]) -> float:
    return float(np.mean([any(step.kind in kinds for step in timeline.steps) for _, timeline in results]))


def _reports(timeline: Timeline) -> list[_Report]:
    """Neighbouring steps of one kind are one report: a detector may cut the steps finer than the labels do."""
    reports: list[_Report] = []
    previous = None
    for step in timeline.steps:
        start, end = (step.demo_start, step.demo_end) if step.kind == "missed" else (step.start, step.end)
        if step.kind in ERRORS and start is not None and end is not None:
            if step.kind == previous and reports[-1].span[1] == start:
                start = reports.pop().span[0]
            reports.append(_Report(step.kind, (start, end)))
        previous = step.kind
    return reports


def _iou(a: Span, b: Span) -> float:
    return (min(a[1], b[1]) - max(a[0], b[0])) / (max(a[1], b[1]) - min(a[0], b[0]))
