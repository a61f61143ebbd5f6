"""The tables in which a matcher's answers are reported."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean

from benchmarks.pair_sets import Row

TINY = 0.001
"""An object that covers less of its picture is tiny."""


@dataclass(frozen=True)
class Outcome:
    group: str
    row: Row
    area: float
    """The truth's share of the picture."""
    visible: bool
    ious: list[float]
    """Of each candidate, best first."""
    score: float
    cause: str = ""
    """Why the first candidate is wrong."""

    @property
    def present(self) -> bool:
        return self.area > 0


def by_group(methods: dict[str, list[Outcome]]) -> None:
    table(methods, lambda outcome: [outcome.group, "all"])


def table(methods: dict[str, list[Outcome]], lines_of: Callable[[Outcome], list[str]]) -> None:
    print(f"\n{'':<42} cases    IoU  tiny    IoU  top 3  visible  absent  balanced")
    for line in sorted({line for found in methods.values() for outcome in found for line in lines_of(outcome)}):
        for method, found in methods.items():
            if chosen := [outcome for outcome in found if line in lines_of(outcome)]:
                print(f"{line:<28}{method:<14}{_summary(chosen)}")


def _summary(results: list[Outcome]) -> str:
    present, absent = ([result for result in results if result.present == wanted] for wanted in (True, False))
    seen = fmean(result.visible for result in present)
    balanced = f"{(seen + fmean(not result.visible for result in absent)) / 2:.2f}" if absent else "-"
    first, three = fmean(r.ious[0] for r in present), fmean(max(r.ious[:3]) >= 0.5 for r in present)
    tiny = [result.ious[0] for result in present if result.area < TINY]
    tiny_iou = f"{100 * fmean(tiny):.1f}" if tiny else "-"
    ious = f"{len(present):>6}{100 * first:>7.1f}{len(tiny):>6}{tiny_iou:>7}{100 * three:>7.1f}"
    return f"{ious}{100 * seen:>9.1f}{len(absent):>8}{balanced:>10}"


def reliability(results: list[Outcome]) -> None:
    print("\nfirst score   cases  mean score  right (IoU >= 0.5)")
    for low, high in pairwise((0, 0.3, 0.6, 0.85, 0.95, 1.001)):
        if chosen := [result for result in results if low <= result.score < high]:
            mean, right = fmean(r.score for r in chosen), fmean(r.ious[0] >= 0.5 for r in chosen)
            print(f"{low:.2f} to {high:.2f}{len(chosen):>7}{mean:>12.2f}{right:>7.2f}")


def causes(results: list[Outcome]) -> None:
    print(f"\nMisses among {sum(result.present for result in results)} visible objects")
    for cause, count in Counter(result.cause for result in results if result.cause).most_common():
        print(f"{count:>5}  {cause}")
