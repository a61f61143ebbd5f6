"""Pairs of videos whose differences are known: real successes and failures, and real steps re-cut."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from itertools import pairwise, permutations
from pathlib import Path

import numpy as np

from app.media import probe

Span = tuple[float, float]

TUNED_ON = ("apple", "blocks", "fold", "tidy")
"""The detector's settings were chosen on these procedures, and on no others."""

_DROID = {
    "blocks": (1, 2, 3),
    "fold": (4, 5),
    "drag": (6, 7),
    "tissue": (8, 9),
    "laptop": (10, 11),
    "stack": (12, 13),
}
_DROID_FAILURES = (3, 13)
_TIDY_FPS = 30
_SHORTEST_PLANTED = 2.0


@dataclass(frozen=True, eq=False)
class Recording:
    path: Path
    procedure: str
    execution: str
    camera: str
    duration: float
    failed: bool = False
    bounds: tuple[float, ...] = ()
    """Where its steps start, and the last one ends."""
    labels: tuple[str, ...] = ()

    @property
    def is_ego(self) -> bool:
        return "wrist" in self.camera


@dataclass(frozen=True, eq=False)
class Case:
    demonstration: Recording
    source: Recording
    edit: str
    pieces: list[tuple[float, float, float]]
    """The imitation: for each piece, its start and end in `source` and the seconds that it is made to last."""
    error: str | None = None
    places: list[Span] = field(default_factory=list)
    """Where `error` may be reported: in the demonstration if missed, else in the imitation."""

    @property
    def duration(self) -> float:
        return sum(piece[2] for piece in self.pieces)

    @property
    def views(self) -> str:
        if self.demonstration.camera == self.source.camera:
            return "same view"
        return "exo to ego" if self.source.is_ego else "exo to exo"

    @property
    def same_execution(self) -> bool:
        return self.demonstration.execution == self.source.execution

    def source_times(self, times: np.ndarray) -> np.ndarray:
        starts, ends, lengths = np.array(self.pieces).T
        edges = np.cumsum([0, *lengths])
        piece = np.minimum(edges.searchsorted(times, "right") - 1, len(lengths) - 1)
        return starts[piece] + (ends - starts)[piece] * (times - edges[piece]) / lengths[piece]

    def true_demo_times(self, times: np.ndarray) -> np.ndarray:
        return np.interp(self.source_times(times), *anchors(self.source, self.demonstration))


def read_recordings(videos: Path) -> list[Recording]:
    found = []
    episodes = json.loads((videos / "droid/steps.json").read_bytes())
    for procedure, numbers in _DROID.items():
        for number in numbers:
            name = f"droid_new_setup_{number:04}"
            steps, failed = episodes[name]["steps"], number in _DROID_FAILURES
            bounds, labels = (*(s["start"] for s in steps), steps[-1]["end"]), tuple(s["text"] for s in steps)
            for path in sorted((videos / "droid" / name).glob("*.mp4")):
                found.append(Recording(path, procedure, name, path.stem, bounds[-1], failed, bounds, labels))
    for path in sorted(videos.glob("tidy_table/*/cam_[hr]*.mp4")):
        # The labels alternate between picking a thing up and putting it away; a step here is both.
        picks = json.loads(path.with_name("annotated_keyframes.json").read_bytes())[::2]
        duration = probe(path).duration
        bounds = (0, *(pick["start_frame_id"] / _TIDY_FPS for pick in picks[1:]), duration)
        labels = tuple(pick["anotation"] for pick in picks)
        found.append(Recording(path, "tidy", path.parent.name, path.stem, duration, False, bounds, labels))
    for row in json.loads((videos / "uvd/videos.json").read_bytes()):
        path = videos / "uvd" / row["video"]
        camera, outcome = path.stem.split("_")[:2]
        if outcome in ("success", "failure", "full"):
            duration = probe(path).duration
            found.append(Recording(path, path.parent.name, row["video"], camera, duration, outcome == "failure"))
    return found


def anchors(source: Recording, demonstration: Recording) -> tuple[list[float], list[float]]:
    """Return matching times in two recordings: the ends of the steps that have the same label in both."""
    pairs = {(0.0, 0.0), (source.duration, demonstration.duration)}
    for ours, theirs, count in SequenceMatcher(None, source.labels, demonstration.labels).get_matching_blocks()[:-1]:
        pairs |= {(source.bounds[ours + n], demonstration.bounds[theirs + n]) for n in range(count + 1)}
    return [pair[0] for pair in sorted(pairs)], [pair[1] for pair in sorted(pairs)]


def outcome_cases(recordings: list[Recording]) -> Iterator[Case]:
    """Every real execution against every other one that succeeded; successes also slowed, and paused."""
    for demonstration, imitation in _pairs(recordings):
        if demonstration.execution == imitation.execution or demonstration.failed:
            continue
        end = imitation.duration
        yield Case(demonstration, imitation, "as recorded", [(0, end, end)], "failed" if imitation.failed else None)
        if not imitation.failed:
            yield Case(demonstration, imitation, "slowed", [(0, end, 1.7 * end)])
            cut, wait = 0.45 * end, 0.25 * end
            pieces = [(0, 0, wait), (0, cut, cut), (cut, cut, wait), (cut, end, end - cut), (end, end, wait)]
            yield Case(demonstration, imitation, "paused", pieces)


def edited_cases(recordings: list[Recording]) -> Iterator[Case]:
    """Executions with the same steps as the demonstration, at an uneven pace, with one error planted or none."""
    for demonstration, imitation in _pairs(recordings):
        if imitation.failed or not imitation.labels or demonstration.labels != imitation.labels:
            continue
        random = np.random.default_rng(
            list(f"{imitation.execution} {demonstration.camera} {imitation.camera}".encode())
        )
        steps = _long_steps(imitation.bounds)
        for edit in ("uneven", "idle", "missed", "extra", "out_of_order"):
            yield _edited(demonstration, imitation, steps, edit, random)


def unrelated_cases(recordings: list[Recording]) -> Iterator[Case]:
    """Two different procedures, in the same room or in another."""
    firsts = {r.procedure: r.execution for r in reversed(recordings)}.values()
    chosen = [r for r in recordings if r.execution in firsts and r.camera in ("exo1", "wrist", "cam_high", "front")]
    for demonstration, imitation in permutations(chosen, 2):
        if demonstration.procedure != imitation.procedure and not demonstration.is_ego:
            yield Case(demonstration, imitation, "unrelated", [(0, imitation.duration, imitation.duration)])


def _pairs(recordings: list[Recording]) -> Iterator[tuple[Recording, Recording]]:
    for demonstration in recordings:
        for imitation in recordings:
            if demonstration.procedure == imitation.procedure and (
                not demonstration.is_ego or demonstration.camera == imitation.camera
            ):
                yield demonstration, imitation


def _long_steps(bounds: tuple[float, ...]) -> list[Span]:
    """Join each very short step, such as closing the fingers, to the next."""
    kept = [bounds[0]]
    for bound in bounds[1:-1]:
        if min(bound - kept[-1], bounds[-1] - bound) >= _SHORTEST_PLANTED:
            kept.append(bound)
    return list(pairwise([*kept, bounds[-1]]))


def _edited(
    demonstration: Recording, imitation: Recording, steps: list[Span], edit: str, random: np.random.Generator
) -> Case:
    at = int(random.integers(len(steps) - (edit == "out_of_order")))
    start, end = steps[at]
    order = {
        "uneven": steps,
        "idle": [(0.0, 0.0), *steps[: at + 1], (end, end), *steps[at + 1 :], (imitation.duration, imitation.duration)],
        "missed": steps[:at] + steps[at + 1 :],
        "extra": steps[: at + 1] + steps[at:],
        "out_of_order": steps[:at] + steps[at : at + 2][::-1] + steps[at + 2 :],
    }[edit]
    lengths = [(b - a) * 2 ** random.uniform(-1, 1) or imitation.duration * random.uniform(0, 0.4) for a, b in order]
    pieces = [(a, b, length) for (a, b), length in zip(order, lengths, strict=True)]
    if edit in ("uneven", "idle"):
        return Case(demonstration, imitation, edit, pieces)
    if edit == "missed":
        first, last = np.interp([start, end], *anchors(imitation, demonstration))
        return Case(demonstration, imitation, edit, pieces, edit, [(first, last)])
    # Of a step done twice either is the extra one, and of two that are swapped either is out of order.
    return Case(demonstration, imitation, edit, pieces, edit, list(pairwise(np.cumsum([0, *lengths])))[at : at + 2])
