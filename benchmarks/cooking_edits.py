"""Shorter procedures and planted errors, cut from the cooking recordings, and copies as close as a robot's."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from benchmarks.cooking_data import Recording
from model_zoo.imitation import DemoStep, Features, Step

REPEAT, FOREIGN = "repeat", "foreign"
"""The texts of the extra steps."""
_CHANGES = "none", "missed", "missed", "stopped", "swapped", REPEAT, FOREIGN
_LENGTHS = 3, 4, 5, 6, 8, 12, 20
"""In steps."""
_PACE = 0.35
"""The log of a step's pace varies by so much."""
_NOISE = 0.2, 1.4
"""Of a copy, against the rows' own spread."""


@dataclass(frozen=True)
class Case:
    demonstration: Features
    steps: list[DemoStep]
    imitation: Features
    truth: Sequence[Step]
    real: bool = False


def edited(recordings: Sequence[Recording], count: int) -> Iterator[Case]:
    """Half of the imitations are another person's, and half are the demonstration with noise."""
    random = np.random.default_rng(0)
    correct = [each for each in recordings if each.can_demonstrate]
    for number in range(count):
        shown = correct[random.integers(len(correct))]
        kin = [each for each in correct if each.recipe == shown.recipe and each is not shown]
        strangers = [each for each in correct if each.recipe != shown.recipe]
        length = min(random.choice(_LENGTHS), len(shown.labels))
        first = random.integers(len(shown.labels) - length + 1)
        nodes = [label.node for label in shown.labels[first : first + length]]
        parts = _parts(shown, nodes)
        done = _parts(kin[random.integers(len(kin))], nodes) if number % 2 else _copied(parts, random)
        stranger = strangers[random.integers(len(strangers))]
        foreign = _parts(stranger, [stranger.labels[random.integers(len(stranger.labels))].node])[0]
        yield _case(parts, done, foreign, _CHANGES[number % len(_CHANGES)], random)


def _parts(recording: Recording, nodes: Sequence[int]) -> list[np.ndarray]:
    spans = {label.node: span for label, span in zip(recording.labels, recording.spans, strict=True)}
    return [recording.features.rows[int(spans[node][0]) : int(spans[node][1]) + 1] for node in nodes]


def _copied(parts: list[np.ndarray], random: np.random.Generator) -> list[np.ndarray]:
    """The noise is other moments with their channels shuffled, so that it drifts as real differences do."""
    rows = np.vstack(parts)
    noise = random.permutation((rows - rows.mean(0))[::-1], axis=1) * random.uniform(*_NOISE)
    return np.split(rows + noise, np.cumsum([len(part) for part in parts[:-1]]))


def _case(
    parts: list[np.ndarray], done: list[np.ndarray], foreign: np.ndarray, change: str, random: np.random.Generator
) -> Case:
    bounds = np.cumsum([0, *map(len, parts)], dtype=float).tolist()
    steps = [DemoStep(*span) for span in pairwise(bounds)]
    pieces = [(Step("ok", 0, 0, step.start, step.end, 0, ""), rows) for step, rows in zip(steps, done, strict=True)]
    at = int(random.integers(len(pieces) - 1))
    if change == "missed":
        del pieces[random.integers(len(pieces))]
    elif change == "stopped":
        del pieces[max(at + 1, len(pieces) // 2 + 1) :]
    elif change == "swapped":
        pieces[at : at + 2] = pieces[at + 1], pieces[at]
    elif change != "none":
        pieces.insert(at + 1, (Step("extra", 0, 0, None, None, 1, change), done[at] if change == REPEAT else foreign))
    truth, retimed, end = [], [], 0
    for step, rows in pieces:
        count = max(round(len(rows) * np.exp(random.uniform(-_PACE, _PACE))), 1)
        retimed.append(rows[np.arange(count) * len(rows) // count])
        truth.append(replace(step, start=end, end=(end := end + count)))
    shown = Features(bounds[-1], {"rows": np.vstack(parts)})
    return Case(shown, steps, Features(end, {"rows": np.vstack(retimed)}), truth)
