"""How fast objects are tracked, and how often the host waits for the card meanwhile."""

import itertools
import statistics
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any
from unittest.mock import patch

import cv2
import numpy as np

import model_zoo
from benchmarks.gpu_check.bench import Bench, Outputs
from benchmarks.gpu_check.film import CROWDS, SIZE, TIMED, WARM_UP, Film
from benchmarks.gpu_check.networks import sam_weights
from benchmarks.gpu_check.syncs import count_syncs
from model_zoo.arrays import Image, Mask
from model_zoo.tracking import Track, Tracker
from model_zoo.tracking.bank import Bank
from model_zoo.tracking.looks import Look, Looker
from model_zoo.tracking.readings import Readings

_SURE = 10.0


def objects(bench: Bench, size: str = "large") -> Outputs:
    tracker = model_zoo.load_tracker(sam_weights(bench, size), str(bench.device))
    for count in CROWDS if bench.is_timed else (2,):
        _follow(bench, tracker, Film(count, *SIZE, count) if bench.is_timed else Film(count, 320, 240))
    return {}


@contextmanager
def following(tracker: Any, film: Film) -> Iterator[Iterator[Callable[[], None]]]:
    """Give a step for each further frame.

    Noise would draw masks all over the picture, so the truth replaces the logits once they are on the host.
    """
    tracks = [tracker.start(film.picture(0), film.mask(number, 0)) for number in range(film.objects)]
    look_for_real, truths = Looker.__call__, dict[Bank, Mask]()

    def steered(looker: Looker, looks: Sequence[Look]) -> list[Readings]:
        found = look_for_real(looker, looks)
        return [_corrected(seen, truths[look.bank]) for look, seen in zip(looks, found, strict=True)]

    def step_into(frame: int) -> Callable[[], None]:
        truths.update({track._bank: film.mask(number, frame) for number, track in enumerate(tracks)})
        return partial(_step, tracker, tracks, film.picture(frame))

    with patch.object(Looker, "__call__", steered):
        yield map(step_into, itertools.count(1))


def _follow(bench: Bench, tracker: Tracker, film: Film) -> None:
    warm_up, timed = (WARM_UP, TIMED) if bench.is_timed else (0, 1)
    with following(tracker, film) as steps:
        seconds = [bench.timed(next(steps))[1] for _ in range(warm_up + timed)]
        bench.say(f"{film.objects} at once: frames a second", f"{1 / statistics.median(seconds[warm_up:]):.1f}")
        if bench.device.type == "cuda":
            syncs = count_syncs(next(steps))
            bench.say("  host syncs a frame", str(syncs.total()))
            print("    " + ", ".join(f"{line} ({count})" for line, count in syncs.most_common()))


def _step(tracker: Tracker, tracks: Sequence[Track], picture: Image) -> None:
    if any(found.mask is None for found in tracker.step_all(tracks, tracker.encode(picture))):
        raise AssertionError("An object was lost.")


def _corrected(seen: Readings, truth: Mask) -> Readings:
    inside = cv2.resize(truth[seen.crop.window.slices].view(np.uint8), seen.logits.shape[::-1]) > 0
    logits = np.where(inside, _SURE, -_SURE).astype(np.float32)
    return replace(seen, all_logits=np.broadcast_to(logits, seen.all_logits.shape))
