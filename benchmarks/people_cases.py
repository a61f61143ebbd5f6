"""Imitations with known errors, cut from takes in which a head camera and four fixed ones filmed one performance.

A fixed camera is the demonstration, and the head camera's video, re-cut and re-timed, is the imitation. Its frames
are cut, not the features, so a detector sees what it would see in a file. Every imitation has an uneven pace, other
ends, and decoy cuts. Both videos still show one performance, which is easier than two: only `second_wheel` has two.
The settings were chosen on other cuts of these same takes (seeds 1 and 2), and with `second_wheel` in view.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, permutations

import numpy as np

from benchmarks.edits import Edit, Piece, duration_of, sources
from benchmarks.people_takes import CAMERAS, FIRST_WHEEL, SECOND_WHEEL, TAKES, Take
from model_zoo.imitation import DemoStep, Kind, Step

_SLOWEST, _FASTEST = 2 / 3, 3 / 2
_DECOYS = 2
_DECOY_SECONDS = 0.8
_MOST_TRIMMED = 0.4
"""Of the first step and of the last."""
_EXTRA_SECONDS = 4
_TICK = 0.25


@dataclass(frozen=True)
class Case:
    take: str
    change: str
    demonstration: Edit
    steps: list[DemoStep]
    imitation: Edit
    truth: list[Step]
    """The right timeline. Of two swapped steps, both are `out_of_order`, and flagging either is right."""
    times: Sequence[float] = ()
    demo_times: Sequence[float] = ()
    """Moments of the imitation that the demonstration has too, and when."""


def recut(seed: int = 0) -> list[Case]:
    """Return 11 imitations of each take, against each of its fixed cameras."""
    random, cases = np.random.default_rng(seed), list[Case]()
    for name, take in TAKES.items():
        count = len(take.steps)
        changes = [("none", 0)] * 2 + [("unshown", int(random.integers(1, count - 1)))]
        for change, last, repeats in ("missed", count, 3), ("swapped", count - 1, 3), ("foreign", count, 2):
            changes += [(change, int(at)) for at in random.choice(last, repeats, replace=False)]
        for change, at in changes:
            cases += _cases(name, change, at, random)
    return cases


def second_wheel() -> list[Case]:
    """Return each fixed camera of one wheel's removal against the head camera of another's, uncut."""
    truth = [
        Step("ok", done.start, done.end, shown.start, shown.end, 0, shown.text)
        for done, shown in zip(SECOND_WHEEL.steps, FIRST_WHEEL.steps, strict=True)
    ]
    imitation = _whole(SECOND_WHEEL, SECOND_WHEEL.ego)
    times = np.arange(SECOND_WHEEL.bounds[0], SECOND_WHEEL.bounds[-1], _TICK).tolist()
    demo_times = np.interp(times, SECOND_WHEEL.bounds, FIRST_WHEEL.bounds).tolist()
    return [
        Case("wheel", "none", _whole(FIRST_WHEEL, camera), FIRST_WHEEL.steps, imitation, truth, times, demo_times)
        for camera in CAMERAS
    ]


def unrelated() -> list[Case]:
    """Return each fixed camera against the head camera of each other take. Two of the takes share a room."""
    return [
        Case(f"{name}, {other_name}", "unrelated", _whole(take, camera), take.steps, _whole(other, other.ego), [])
        for (name, take), (other_name, other) in permutations(TAKES.items(), 2)
        for camera in CAMERAS
    ]


def _whole(take: Take, camera: str) -> Edit:
    return (Piece(take.video(camera), 0, take.bounds[-1]),)


def _cases(name: str, change: str, at: int, random: np.random.Generator) -> Iterator[Case]:
    """A `foreign` extra stretch is from another take. An `unshown` one is a step that the demonstration loses."""
    take = TAKES[name]
    shown: list[DemoStep | None] = list(take.steps)
    done = _performed(take, random)
    kinds: list[Kind] = ["ok"] * len(done)
    lost = take.steps[at]
    if change == "missed":
        done[at], kinds[at] = (), "missed"
    elif change == "swapped":
        done[at : at + 2], shown[at : at + 2] = done[at : at + 2][::-1], shown[at : at + 2][::-1]
        kinds[at] = kinds[at + 1] = "out_of_order"
    elif change == "foreign":
        other = [each for each in TAKES.values() if each is not take][random.integers(len(TAKES) - 1)]
        start = random.uniform(0, other.bounds[-1] - _EXTRA_SECONDS)
        done.insert(at, (Piece(other.video(other.ego), start, start + _EXTRA_SECONDS),))
        shown.insert(at, None)
        kinds.insert(at, "extra")
    elif change == "unshown":
        gap = lost.end - lost.start
        shown[at:] = [None, *(DemoStep(step.start - gap, step.end - gap, step.text) for step in take.steps[at + 1 :])]
        kinds[at] = "extra"
    imitation, truth = sum(done, ()), list(_timeline(kinds, done, shown))
    steps = sorted(filter(None, shown), key=lambda step: step.start)
    for camera in CAMERAS:
        video, demonstration = take.video(camera), _whole(take, camera)
        if change == "unshown":
            demonstration = Piece(video, 0, lost.start), Piece(video, lost.end, take.bounds[-1])
        yield Case(name, change, demonstration, steps, imitation, truth, *_moments(take, imitation, demonstration))


def _moments(take: Take, imitation: Edit, demonstration: Edit) -> tuple[list[float], list[float]]:
    """The take's cameras share a clock, which gives the truth and which no detector is told."""
    ticks = np.arange(_TICK / 2, duration_of(imitation), _TICK).tolist()
    times, demo_times = [], []
    for time, (video, second) in zip(ticks, sources(imitation, ticks), strict=True):
        for number, piece in enumerate(demonstration):
            if video == take.video(take.ego) and piece.start <= second < piece.end:
                times.append(time)
                demo_times.append(duration_of(demonstration[:number]) + second - piece.start)
    return times, demo_times


def _performed(take: Take, random: np.random.Generator) -> list[Edit]:
    """Return each step of the ego video in two halves, each at a pace of its own."""
    spans = np.array(list(pairwise(take.bounds)), float)
    spans[random.choice(np.arange(1, len(spans)), _DECOYS, replace=False), 0] += _DECOY_SECONDS
    spans[0, 0] += random.uniform(0, _MOST_TRIMMED) * np.ptp(spans[0])
    spans[-1, 1] -= random.uniform(0, _MOST_TRIMMED) * np.ptp(spans[-1])
    video, done = take.video(take.ego), list[Edit]()
    for start, end in spans.tolist():
        first, second = np.exp(random.uniform(np.log(_SLOWEST), np.log(_FASTEST), 2)).tolist()
        middle = (start + end) / 2
        done.append((Piece(video, start, middle, first), Piece(video, middle, end, second)))
    return done


def _timeline(kinds: list[Kind], done: list[Edit], shown: list[DemoStep | None]) -> Iterator[Step]:
    end = 0.0
    for kind, pieces, step in zip(kinds, done, shown, strict=True):
        start, end = end, end + duration_of(pieces)
        if step is None:
            yield Step(kind, start, end, None, None, 1, "")
        elif pieces:
            yield Step(kind, start, end, step.start, step.end, float(kind != "ok"), step.text)
        else:
            yield Step(kind, None, None, step.start, step.end, 1, step.text)
