"""`timed_tracking.py CLIP.npz MASKS.npz` follows a clip's first masks, saves the rest, and prints the seconds as JSON.

It also runs in the release's checkout, so it uses only what both have.
"""

import json
import sys
import time
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from model_zoo import load_tracker


def run(clip: str, out: str) -> None:
    pictures, masks = np.load(clip).values()
    tracker = load_tracker()
    # Upside down, so that warming up leaves no encoding that the clip could use.
    list(_follow(tracker, pictures[:2, ::-1].copy(), masks[:, ::-1].copy()))
    wall, processor = time.perf_counter(), time.process_time()
    found = list(_follow(tracker, pictures, masks))
    print(json.dumps({"seconds": time.perf_counter() - wall, "processor": time.process_time() - processor}))
    np.savez(out, masks=np.array([[masks[0] & False if mask is None else mask for mask in some] for some in found]))


def _follow(tracker: Any, pictures: NDArray[np.uint8], masks: NDArray[np.bool_]) -> Iterator[list[Any]]:
    tracks = [tracker.start(pictures[0], mask) for mask in masks]
    for picture in pictures[1:]:
        frame = tracker.encode(picture)
        steps = tracker.step_all(tracks, frame) if hasattr(tracker, "step_all") else [one.step(frame) for one in tracks]
        yield [step.mask for step in steps]


if __name__ == "__main__":
    run(*sys.argv[1:])
