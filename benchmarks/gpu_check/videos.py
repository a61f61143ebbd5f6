"""Trials of the models that compare imitations."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch

from benchmarks.gpu_check.bench import Bench, Outputs, shot
from benchmarks.gpu_check.networks import dino_weights
from benchmarks.objectrelator_weights import synthetic_tensor
from benchmarks.savax_learning import SMALL
from model_zoo import savax as zoo_savax
from model_zoo.arrays import Image
from model_zoo.imitation import Features
from model_zoo.savax import checkpoint, encoders, tsp
from model_zoo.savax.card import Card, EncoderRecord
from model_zoo.savax.frames import FrameEncoder
from model_zoo.savax.settings import ALIGNED, Settings


@dataclass(frozen=True)
class _OneClip:
    path: Path = Path("noise")
    duration: float = tsp.FRAMES / tsp.FPS

    def frames(self, times: Sequence[float], max_side: int) -> Iterator[Image]:
        return (shot(number)[0] for number in range(len(times)))


def frames(bench: Bench) -> Outputs:
    weights = dino_weights(bench, "small")
    encoder = bench.time("load", lambda: FrameEncoder(weights, str(bench.device)))
    pictures = [shot(number)[0] for number in range(8)]
    rows = bench.time("first 8 frames", lambda: encoder.rows(pictures))
    bench.median("8 frames", lambda *_: encoder.rows(pictures))
    return {"rows": rows}


def clips(bench: Bench) -> Outputs:
    """TSP has no miniature: its files must have the published sizes."""
    weights = bench.checkpoint("tsp.pth", _write_tsp)
    encoder = bench.time("load", lambda: encoders.Tsp(weights, str(bench.device)))
    rows = bench.time("first clip", lambda: encoder.encode(_OneClip(), Settings()).rows)
    if bench.is_timed:
        bench.median("a clip", lambda *_: encoder.encode(_OneClip(), Settings()).rows)
    return {"rows": rows}


def savax(bench: Bench) -> Outputs:
    # Every row is kept, because rounding could decide which one is dropped.
    settings = (SMALL if bench.small else Settings()).model_copy(update={"keep": 1.0})
    weights, outputs = bench.checkpoint("savax", partial(_write_savax, settings=settings)), Outputs()
    detector = bench.time("load", lambda: zoo_savax.load(weights, str(bench.device)))
    shape = 2, settings.max_rows, settings.feature_width
    demonstration, imitation = _noise(shape)
    bench.overhear(detector.network.transformer.decoder[-1], "step queries", outputs)
    bench.overhear(detector.network.captioner.logit, "first word's logits", outputs)
    bench.time("first pair", lambda: detector.predict(demonstration, imitation))
    bench.median("a pair", lambda *_: detector.predict(imitation, demonstration))
    return outputs


def aligned_savax(bench: Bench) -> Outputs:
    weights, outputs = bench.checkpoint("savax", partial(_write_savax, settings=ALIGNED)), Outputs()
    detector = bench.time("load", lambda: zoo_savax.load(weights, str(bench.device)))
    video, _ = _noise((2, 60, ALIGNED.feature_width))
    bench.overhear(detector.network.transformer.decoder[-1], "step queries", outputs)
    bench.time("first pair", lambda: detector.predict(video, video))
    return outputs


def _noise(shape: tuple[int, int, int]) -> list[Features]:
    return [Features(60, {"rows": rows}) for rows in np.random.default_rng(0).standard_normal(shape, np.float32)]


def _write_tsp(path: Path) -> None:
    with torch.device("meta"):
        shapes = {f"features.{name}": tuple(empty.shape) for name, empty in tsp.build().state_dict().items()}
    torch.save({"model": {name: synthetic_tensor(name, shape) for name, shape in shapes.items()}}, path)


def _write_savax(folder: Path, settings: Settings) -> None:
    folder.mkdir()
    torch.manual_seed(0)
    words = [f"word{number}" for number in range(settings.words)]
    card = Card(settings=settings, encoder=EncoderRecord(kind="files"), vocabulary=words)
    checkpoint.write(folder, card, checkpoint.build(settings))
