"""Pairs of whole executions, of which the second is known to have succeeded or failed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import permutations
from pathlib import Path

_DROID = {"blocks": (1, 2, 3), "fold": (4, 5), "drag": (6, 7), "tissue": (8, 9), "laptop": (10, 11), "stack": (12, 13)}
_DROID_FAILURES = 3, 13
"""The wrong block is taken; the stack falls."""


@dataclass(frozen=True)
class Case:
    group: str
    demonstration: Path
    imitation: Path
    failed: bool
    examples: Sequence[Path] = ()
    """Further successes."""


def robots(videos: Path) -> Iterator[Case]:
    """The cloth and the stack were held out of all tuning."""
    for procedure, role in (("apple", "tuned on"), ("cloth", "held out")):
        successes, failures = (sorted(videos.glob(f"uvd/{procedure}/front_{end}_*")) for end in ("success", "failure"))
        for shown in successes:
            others = [success for success in successes if success != shown]
            for tried in others + failures:
                yield Case(f"{procedure}, {role}", shown, tried, tried in failures)
                # One example, so that a success has as many as a failure.
                for example in (other for other in others if other != tried):
                    yield Case(f"{procedure}, {role}, one example", shown, tried, tried in failures, [example])
    for procedure, numbers in _DROID.items():
        for first, second in permutations(numbers, 2):
            if first not in _DROID_FAILURES:
                shown, tried = (videos / f"droid/droid_new_setup_{number:04}" for number in (first, second))
                group = "stack, held out" if procedure == "stack" else "DROID, tuned on"
                failed = second in _DROID_FAILURES
                yield Case(group, shown / "exo1.mp4", tried / "exo1.mp4", failed)
                if first < second and not failed:
                    yield Case("DROID, exo to ego", shown / "exo1.mp4", tried / "wrist.mp4", failed)
    for shown, tried in permutations(sorted(videos.glob("tidy_table/*/cam_high.mp4"))):
        yield Case("tidy table, tuned on", shown, tried, False)


def people(clips: Path) -> Iterator[Case]:
    """One step in a few seconds, each time in another kitchen. None was tuned on."""
    for shown in sorted(clips.glob("*/correct_1.mp4")):
        for tried in sorted(set(shown.parent.glob("*.mp4")) - {shown}):
            yield Case("people's clips", shown, tried, tried.stem.startswith("error"))


def unrelated(videos: Path) -> Iterator[Case]:
    """Two procedures, in the same room or in another."""
    firsts = [videos / f"droid/droid_new_setup_{numbers[0]:04}/exo1.mp4" for numbers in _DROID.values()]
    firsts += sorted(videos.glob("uvd/*/front_success_1.mp4"))
    return (Case("unrelated", shown, tried, True) for shown, tried in permutations(firsts, 2))
