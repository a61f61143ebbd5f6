"""Trials of training. Each device draws its own random numbers, so one must only end with a loss that is a number."""

from functools import partial

from benchmarks.gpu_check.bench import Bench, Outputs
from benchmarks.objectrelator_scenes import scene_pair
from benchmarks.objectrelator_weights import TINY, write_synthetic
from benchmarks.savax_learning import SMALL, examples
from model_zoo.objectrelator.training import loop as relator_loop
from model_zoo.runtime.training import Setup
from model_zoo.savax.card import EncoderRecord
from model_zoo.savax.settings import ALIGNED, Settings
from model_zoo.savax.training import loop as savax_loop


def savax(bench: Bench, aligned: bool = False) -> Outputs:
    settings = ALIGNED if aligned else SMALL if bench.small else Settings()
    data = examples("training", 4), examples("validation", 2), settings, EncoderRecord(kind="files")
    recipe = savax_loop.Recipe(epochs=1, batch_size=2)
    train = partial(savax_loop.train, *data, recipe, _setup(bench, 2))
    bench.time("train, score and save", train)
    return {}


def objectrelator(bench: Bench) -> Outputs:
    start = bench.checkpoint("start", partial(write_synthetic, settings=TINY))
    pairs = [scene_pair(seed, f"take {seed}") for seed in range(3)]
    recipe = relator_loop.Recipe("ego2exo", epochs=1, batch_size=2, points=64)
    train = partial(relator_loop.train, pairs, start, recipe, _setup(bench, 1))
    bench.time("train, score and save", train)
    return {}


def _setup(bench: Bench, save_every: int) -> Setup:
    """Progress would break up the report."""
    return Setup(bench.folder / "trained", lambda *_: None, save_every, str(bench.device))
