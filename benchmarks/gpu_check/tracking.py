"""How fast objects are tracked, and how often the host waits for the card meanwhile."""

import statistics
from dataclasses import replace
from functools import partial
from typing import Any
from unittest.mock import patch

import cv2
import numpy as np
import torch

import model_zoo
from benchmarks.gpu_check.bench import Bench, Outputs
from benchmarks.gpu_check.film import Film
from benchmarks.gpu_check.networks import sam_weights
from benchmarks.gpu_check.syncs import count_syncs
from model_zoo.runtime.device_guard import using
from model_zoo.sam.decoder import Decoded, Decoder

WARM_UP, TIMED = 8, 10
"""Frames. After the first, the tracker's memory is full."""
_SURE = 10.0


def objects(bench: Bench, size: str = "large") -> Outputs:
    tracker = model_zoo.load_tracker(sam_weights(bench, size), str(bench.device))
    for count in (1, 4, 16) if bench.is_timed else (2,):
        _follow(bench, tracker, Film(count, 1920, 1080, count) if bench.is_timed else Film(count, 320, 240))
    return {}


def _follow(bench: Bench, tracker: Any, film: Film) -> None:
    """Noise would draw masks all over the picture, so the decoder's logits are replaced by the truth."""
    warm_up, timed = (WARM_UP, TIMED) if bench.is_timed else (0, 1)
    frames = range(warm_up + timed + 2)
    pictures = [film.picture(frame) for frame in frames]
    tracks = [tracker.start(pictures[0], film.mask(number, 0)) for number in range(film.objects)]
    side = tracker._network.side * 4
    shares = [
        [cv2.resize(film.mask(n, f).astype(np.float32), (side, side)) for n in range(film.objects)] for f in frames
    ]
    with using(bench.device, "The check"):
        truths = torch.from_numpy(_SURE * (2 * np.array(shares) - 1)).to(bench.device)
    decode, current = Decoder.__call__, []

    def steered(*arguments: Any) -> Decoded:
        found = decode(*arguments)
        return replace(found, logits=current[-1].expand_as(found.logits))

    def step(frame: int) -> None:
        encoded = tracker.encode(pictures[frame])
        for number, track in enumerate(tracks):
            with using(bench.device, "The check"):
                current.append(truths[frame, number])
            if track.step(encoded).mask is None:
                raise AssertionError("An object was lost.")

    with patch.object(Decoder, "__call__", steered):
        seconds = [bench.timed(partial(step, frame))[1] for frame in frames[1:-1]]
        bench.say(f"{film.objects} at once: frames a second", f"{1 / statistics.median(seconds[warm_up:]):.1f}")
        if bench.device.type == "cuda":
            syncs = count_syncs(partial(step, frames[-1]))
            bench.say("  host syncs a frame", str(syncs.total()))
            print("    " + ", ".join(f"{line} ({count})" for line, count in syncs.most_common()))
