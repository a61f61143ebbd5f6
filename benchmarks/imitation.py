"""How well the `zeroshot` detector finds real and planted errors, beside a plain stretch and plain time-warping."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np

from app.media import FrameReader, probe
from app.workflows.compare import ClipVideo
from benchmarks import imitation_cases as cases
from benchmarks.imitation_baselines import stretch, time_warp
from benchmarks.imitation_cases import Case, Recording
from benchmarks.imitation_scores import Result, auroc, f1, misalignment, share_with
from model_zoo.arrays import Image
from model_zoo.imitation import ERRORS, DemoStep, Features
from model_zoo.imitation.cuts import split
from model_zoo.imitation.frames import FrameEncoder
from model_zoo.imitation.moments import Floats, Tokens, embed_frames, moments_of
from model_zoo.imitation.verdicts import judge
from model_zoo.runtime.cache import Cache, content_key

_RATE = 4
_SIDE = 320
_SENSOR_NOISE = 8

Results = dict[str, list[Result]]


def main(data: Path) -> None:
    report(run(cases.read_recordings(data / "videos"), _remembering(FrameEncoder())))


def run(recordings: list[Recording], tokens: Tokens) -> Results:
    @cache
    def whole(recording: Recording) -> Features:
        return embed_frames(
            _Replay(Case(recording, recording, "", [(0, recording.duration, recording.duration)])), tokens
        )

    @cache
    def steps_of(recording: Recording) -> list[DemoStep]:
        moments = moments_of(whole(recording))
        return [DemoStep(*span, "step") for span in pairwise(moments.edges[split(moments)].tolist())]

    results: Results = defaultdict(list)
    every = [*cases.outcome_cases(recordings), *cases.edited_cases(recordings)]
    for case in [*sorted(every, key=lambda case: case.source.path), *cases.unrelated_cases(recordings)]:
        demonstration = whole(case.demonstration)
        imitation = (
            whole(case.source) if case.edit in ("as recorded", "unrelated") else embed_frames(_Replay(case), tokens)
        )
        ours = judge(
            "zeroshot", moments_of(demonstration), moments_of(imitation), steps_of(case.demonstration), given=False
        )
        for timeline in (ours, stretch(demonstration, imitation), time_warp(demonstration, imitation)):
            results[timeline.detector].append((case, timeline))
    return results


def report(results: Results) -> None:
    real, planted = ("as recorded", "slowed", "paused"), ("uneven", "idle", "missed", "extra", "out_of_order")
    _table("Failed or not: AUROC", results, auroc, lambda case: case.edit in real)
    _table("Planted errors: F1", results, f1, lambda case: case.edit in planted)
    _table("Uneven pace: misalignment, %", results, misalignment, lambda case: case.edit in planted[:2])
    _table(
        "As recorded: misalignment, %",
        results,
        misalignment,
        lambda case: (
            case.edit == real[0] and not case.error and len(cases.anchors(case.source, case.demonstration)[0]) > 2
        ),
    )
    ours = {"zeroshot": results["zeroshot"]}
    for title, kinds, wanted in [
        ("Pairs that were judged", ("ok", "wrong", "missed"), lambda case: case.edit == real[0]),
        ("Failures with an error reported", ERRORS, lambda case: case.error == "failed"),
        ("Successes with an error reported", ERRORS, lambda case: case.edit in real and not case.error),
        ("Unrelated with a step called ok", ("ok",), lambda case: case.edit == "unrelated"),
        ("Unrelated with an error reported", ERRORS, lambda case: case.edit == "unrelated"),
    ]:
        _table(title, ours, partial(share_with, kinds=kinds), wanted)


def _table(
    title: str, results: Results, measure: Callable[[list[Result]], float], wanted: Callable[[Case], bool]
) -> None:
    def row_of(case: Case) -> tuple[str, str, str]:
        tuned = "tuned on" if case.source.procedure in cases.TUNED_ON else "held out"
        return case.views, "same execution" if case.same_execution else "another execution", tuned

    print(f"\n{title:<44}{'cases':>6}", *(f"{name:>13}" for name in results))
    for row in sorted({row_of(case) for case, _ in results["zeroshot"] if wanted(case)}):
        groups = [[(c, t) for c, t in found if wanted(c) and row_of(c) == row] for found in results.values()]
        print(f"{', '.join(row):<44}{len(groups[0]):>6}", *(f"{measure(group):>13.2f}" for group in groups))


@dataclass(frozen=True)
class _Replay:
    """A case's imitation. A frame that is held gets fresh noise, as a camera would give it."""

    case: Case

    @property
    def path(self) -> Path:
        return self.case.source.path

    @property
    def duration(self) -> float:
        return self.case.duration

    def frames(self, times: Sequence[float], max_side: int) -> Iterator[Image]:
        footage = _footage(self.case.source)
        numbers = np.minimum(np.round(self.case.source_times(np.array(times)) * _RATE), len(footage) - 1).astype(int)
        for position, number in enumerate(numbers):
            frame = footage[number]
            if position and number == numbers[position - 1]:
                frame = cv2.add(frame, _noise(frame.shape, position % 4), dtype=cv2.CV_8U)
            yield frame


@cache
def _noise(shape: tuple[int, ...], seed: int) -> np.ndarray:
    return np.random.default_rng(seed).integers(-_SENSOR_NOISE, _SENSOR_NOISE + 1, shape, np.int8)


@lru_cache(8)
def _footage(recording: Recording) -> list[Image]:
    with closing(FrameReader()) as reader:
        video = ClipVideo(probe(recording.path), reader, lambda done, total: None)
        return list(video.frames(np.arange(0, video.duration - 0.01, 1 / _RATE).tolist(), _SIDE))


def _remembering(encoder: FrameEncoder) -> Tokens:
    """The cases share their frames, so each is encoded once."""
    known: Cache[tuple[Floats, Floats]] = Cache(1 << 30)

    def encode(frame: Image) -> tuple[Floats, Floats]:
        return known.get(content_key(frame), lambda: next(encoder.tokens([frame])))

    return lambda frames: map(encode, frames)
