"""The zeroshot detector on people, from a fixed camera to a head camera. `people_cases` says how the cases are made."""

from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from benchmarks import people_cases
from benchmarks.edits import features_of
from benchmarks.people_cases import Case
from benchmarks.people_scores import alignment_errors, count_errors, f1, steps_found
from benchmarks.people_takes import TAKES
from model_zoo import load_detector
from model_zoo.imitation import ERRORS, Timeline

Compare = Callable[[Case], Timeline]
_KINDS = "missed", "extra", "out_of_order"


def main(data: Path) -> None:
    detector = load_detector("zeroshot")

    def compare(case: Case) -> Timeline:
        videos = (features_of(detector, data, edit) for edit in (case.demonstration, case.imitation))
        return detector.compare(next(videos), next(videos), case.steps)

    report_recut([(case, compare(case)) for case in people_cases.recut()])
    report_second_wheel(compare)
    report_unrelated(compare)


def report_recut(results: Sequence[tuple[Case, Timeline]]) -> None:
    """In the F1 of all errors, a step called `wrong` is a false alarm too."""
    print(f"{'Re-cut':<12}{'Cases':>6}{'F1':>6}{'Missed':>8}{'Extra':>7}{'Swapped':>9}", end="")
    print(f"{'Error, s':>10}{'Stretch, s':>12}{'Ratio':>7}{'Uncertain':>11}")
    for name in [*TAKES, "all"]:
        own = [(case, timeline) for case, timeline in results if name in (case.take, "all")]
        counts = sum((count_errors(*result) for result in own), Counter[tuple[str, str]]())
        missed, extra, swapped = (f1(counts, [kind]) for kind in _KINDS)
        error, stretch = np.mean([alignment_errors(*result) for result in own], axis=0)
        uncertain = np.mean([step.kind == "uncertain" for _, timeline in own for step in timeline.steps])
        print(f"{name:<12}{len(own):>6}{f1(counts):>6.2f}{missed:>8.2f}{extra:>7.2f}{swapped:>9.2f}", end="")
        print(f"{error:>10.2f}{stretch:>12.2f}{error / stretch:>7.2f}{uncertain:>11.0%}")


def report_second_wheel(compare: Compare) -> None:
    print(f"\n{'Second wheel':<14}{'Steps found':>12}{'False errors':>14}{'Error, s':>10}{'Stretch, s':>12}")
    for case in people_cases.second_wheel():
        timeline = compare(case)
        found = f"{steps_found(case, timeline)} of {len(case.steps)}"
        false = sum(step.kind in ERRORS for step in timeline.steps)
        error, stretch = alignment_errors(case, timeline)
        print(f"{Path(case.demonstration[0].video).stem:<14}{found:>12}{false:>14}{error:>10.2f}{stretch:>12.2f}")


def report_unrelated(compare: Compare) -> None:
    cases = people_cases.unrelated()
    confident = [case.take for case in cases if any(step.kind == "ok" for step in compare(case).steps)]
    print(f"\nUnrelated pairs with a step called ok: {len(confident)} of {len(cases)}", dict(Counter(confident)) or "")
