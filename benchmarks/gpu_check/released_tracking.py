"""The `tracking` trial for the release's tracker, on a CUDA card. Given weights, it is running in that checkout."""

import shutil
import statistics
import sys
import time
from dataclasses import replace
from pathlib import Path
from typing import Any
from unittest.mock import patch

import cv2
import numpy as np
import torch

import model_zoo
from benchmarks.gpu_check.film import CROWDS, SIZE, TIMED, WARM_UP, Film
from benchmarks.gpu_check.syncs import count_syncs
from model_zoo.sam.decoder import Decoded, Decoder

_SURE = 10


def main() -> None:
    # These do not import in the release's checkout.
    from benchmarks import release
    from benchmarks.gpu_check.networks import write_sam

    with release.checkout() as code:
        shutil.copytree(Path(__file__).parent, code / "benchmarks/gpu_check")
        write_sam(code / "weights", "large")
        print(release.python(code, "-m", "benchmarks.gpu_check.released_tracking", code / "weights"), end="")


def measure(tracker: Any, film: Film) -> str:
    """This tracker reads its logits on the card, so the truth replaces them there."""
    tracks = [tracker.start(film.picture(0), film.mask(number, 0)) for number in range(film.objects)]
    grid, decode, seconds = (4 * tracker._network.side,) * 2, Decoder.__call__, []

    def steered(*arguments: Any) -> Decoded:
        found = decode(*arguments)
        return replace(found, logits=truths[-1].expand_as(found.logits))

    def step() -> None:
        encoded = tracker.encode(picture)
        for track in reversed(tracks):
            if track.step(encoded).mask is None:
                raise AssertionError("An object was lost.")
            truths.pop()

    with patch.object(Decoder, "__call__", steered):
        for frame in range(1, WARM_UP + TIMED + 2):
            picture = film.picture(frame)
            shares = [cv2.resize(film.mask(number, frame).astype(np.float32), grid) for number in range(film.objects)]
            truths = [torch.from_numpy(_SURE * (2 * share - 1)).cuda() for share in shares]
            if frame > WARM_UP + TIMED:
                syncs = count_syncs(step).total()
            else:
                began = time.perf_counter()
                step()
                torch.cuda.synchronize()
                seconds.append(time.perf_counter() - began)
    return f"{film.objects} at once: {1 / statistics.median(seconds[WARM_UP:]):.1f} frames a second, {syncs} host syncs"


if __name__ == "__main__":
    if weights := sys.argv[1:]:
        released = model_zoo.load_tracker(weights[0], "cuda")
        print(*(measure(released, Film(count, *SIZE, count)) for count in CROWDS), sep="\n")
    else:
        main()
