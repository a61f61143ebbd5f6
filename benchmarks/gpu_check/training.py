"""Trials of training. Each device draws its own random numbers, so one must only end with a loss that is a number."""

import statistics
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import pairwise
from typing import Any

import model_zoo
from benchmarks.gpu_check.bench import Bench, Outputs
from benchmarks.gpu_check.networks import dino_weights, sam_weights, write_relator
from benchmarks.objectrelator_scenes import scene_pair
from benchmarks.savax_learning import SMALL, examples
from model_zoo.objectrelator.training import loop as relator_loop
from model_zoo.runtime.training import RESUME, Setup
from model_zoo.savax.card import EncoderRecord
from model_zoo.savax.settings import ALIGNED, Settings
from model_zoo.savax.training import loop as savax_loop
from model_zoo.zeroshot import training as adapter_training

_NEVER = 10**6


class _Stopped(Exception):
    """Stands for Ctrl+C."""


def savax(bench: Bench, aligned: bool = False) -> Outputs:
    settings = ALIGNED if aligned else SMALL if bench.small else Settings()
    data = examples("training", 4), examples("validation", 2), settings, EncoderRecord(kind="files")
    _stop_and_resume(bench, partial(savax_loop.train, *data, savax_loop.Recipe(epochs=1, batch_size=2)))
    return {}


def miniature(bench: Bench) -> Outputs:
    start = bench.checkpoint("start", partial(write_relator, small=True))
    pairs = [scene_pair(seed, f"take {seed}") for seed in range(3)]
    recipe = relator_loop.Recipe("ego2exo", epochs=1, batch_size=2, points=64)
    _stop_and_resume(bench, partial(relator_loop.train, pairs, start, recipe))
    return {}


def objectrelator(bench: Bench) -> Outputs:
    """Nothing is saved on the way: at full size, that would take 20 GB of disk."""
    start = bench.checkpoint("objectrelator", partial(write_relator, small=bench.small))
    pairs = [scene_pair(seed, f"take {seed}") for seed in range(3)]
    recipe = relator_loop.Recipe("ego2exo", epochs=4 if bench.is_timed else 2, batch_size=2)
    ends: list[float] = []

    def note(_done: int, _total: int, words: str) -> None:
        if words.startswith("stage 2"):
            ends.append(time.perf_counter())

    setup = Setup(bench.folder / "trained", note, _NEVER, str(bench.device))
    bench.time("train, score and save", partial(relator_loop.train, pairs, start, recipe, setup))
    seconds = statistics.median(later - earlier for earlier, later in pairwise(ends))
    bench.say("a pair in stage 2", f"{seconds / recipe.batch_size:.3f} s")
    return {}


def adapter(bench: Bench) -> Outputs:
    segmenter = model_zoo.load_segmenter(sam_weights(bench, "small"), str(bench.device))
    matcher: Any = model_zoo.load_matcher("zeroshot", dino_weights(bench, "base"), str(bench.device), segmenter)
    pair = scene_pair(0, "take")
    head = bench.time("fit", lambda: adapter_training.fit(matcher.backbone, [pair]))
    if not head.up.isfinite().all():
        raise AssertionError("The adapter holds values that are not numbers.")
    bench.time("score", lambda: list(adapter_training.ious(matcher.with_head(head, "noise"), pair)))
    return {}


def _stop_and_resume(bench: Bench, train: Callable[[Setup], object]) -> None:
    folder, reported = bench.folder / "trained", []

    def stop(*_: Any) -> None:
        if (folder / RESUME).exists():
            raise _Stopped

    def first_step() -> None:
        with suppress(_Stopped):
            train(Setup(folder, stop, 1, str(bench.device)))

    bench.time("a step, and a save", first_step)
    setup = Setup(folder, lambda done, *_: reported.append(done), _NEVER, str(bench.device))
    bench.time("resume, score and save", partial(train, setup))
    if reported[0] < 2:
        raise AssertionError("The training began again.")
