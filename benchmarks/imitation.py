"""Whether the `zeroshot` detector tells a failed imitation from a successful one, and how often it cries wolf."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from app.media import probe
from benchmarks import imitation_cases
from benchmarks.edits import Piece, features_of
from benchmarks.imitation_cases import Case
from benchmarks.imitation_scores import area_under_roc
from model_zoo import load_detector
from model_zoo.imitation import ERRORS, Example, Features, Guidance, Timeline

_COLUMNS = "failures", "successes", "AUROC", "caught", "false alarm", "false wrong", "any step ok"


def main(data: Path) -> None:
    videos = data.resolve() / "videos"
    people = imitation_cases.people(data.resolve() / "procedures/cooking/clips")
    report(run(data, [*imitation_cases.robots(videos), *people, *imitation_cases.unrelated(videos)]))


def run(data: Path, cases: Iterable[Case]) -> list[tuple[Case, Timeline]]:
    detector = load_detector("zeroshot")

    @cache
    def features(path: Path) -> Features:
        return features_of(detector, data, (Piece(str(path), 0, probe(path).duration),))

    def approved(demonstration: Path, path: Path) -> Example:
        steps = detector.compare(features(demonstration), features(path)).steps
        paired = [step for step in steps if step.start is not None and step.demo_start is not None]
        return Example(features(path), [replace(step, kind="ok", error_score=0) for step in paired])

    def compare(case: Case) -> Timeline:
        guidance = Guidance(examples=[approved(case.demonstration, path) for path in case.examples])
        return detector.compare(features(case.demonstration), features(case.imitation), guidance=guidance)

    return [(case, compare(case)) for case in cases]


def report(results: Sequence[tuple[Case, Timeline]]) -> None:
    groups = defaultdict(list)
    for case, timeline in results:
        groups[case.group].append((case, timeline))
    print(f"{'':<30}", *(f"{column:>11}" for column in _COLUMNS))
    for group, own in groups.items():
        failures, successes = ([timeline for case, timeline in own if case.failed == side] for side in (True, False))
        scores = np.array([timeline.error_score for _, timeline in own])
        area = area_under_roc(scores, np.array([case.failed for case, _ in own]))
        shares = [_share(failures, ERRORS), _share(successes, ERRORS), _share(successes, ["wrong"])]
        figures = area, *shares, _share(failures + successes, ["ok"])
        print(f"{group:<30} {len(failures):>11} {len(successes):>11}", *(f"{figure:>11.2f}" for figure in figures))


def _share(timelines: Sequence[Timeline], kinds: Collection[str]) -> float:
    """Of the timelines that have a step of these kinds."""
    found = [any(step.kind in kinds for step in timeline.steps) for timeline in timelines]
    return sum(found) / len(found) if found else np.nan
