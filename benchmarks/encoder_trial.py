"""`encoder_trial.py FOLDER ANSWERS.npz` times the models on the pairs in FOLDER, and prints the seconds as JSON.

It also runs in the release's checkout, so it uses only what both have.
"""

import json
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np

import model_zoo

_LARGE = 1280, 704
"""At this size the matcher shares the segmenter's encoding, so that preparing it leaves only DINOv2 to time."""


def run(folder: str, out: str) -> None:
    segmenter = model_zoo.load_segmenter(device="cpu")
    matcher = model_zoo.load_matcher("zeroshot", device="cpu")
    describer = model_zoo.load_describer(device="cpu")
    times, names, answers = [], [], {}
    seen: set[bytes] = set()

    def timed(work: str, call: Callable[[], Any]) -> Any:
        wall, busy = time.perf_counter(), time.process_time()
        result = call()
        times.append({"work": work, "wall": time.perf_counter() - wall, "busy": time.process_time() - busy})
        return result

    for path in sorted(Path(folder).glob("*.npz")):
        with np.load(path) as pair:
            query, target, masks, boxes = (pair[name] for name in ("query", "target", "masks", "boxes"))
        pictures = {query.tobytes(), target.tobytes()}
        if seen.isdisjoint(pictures):
            timed("new pair", partial(matcher.match, query, masks[0], target))
        seen |= pictures
        answers[f"match {path.stem}"] = np.stack([matcher.match(query, m, target).candidates[0].mask for m in masks])
        answers[f"box {path.stem}"] = np.stack([segmenter.box(target, box)[0].mask for box in boxes.tolist()])
        names.append(timed("SigLIP", partial(describer.describe, query, masks[0])).name)
    unseen = cv2.resize(target, _LARGE)
    timed("SAM", partial(segmenter.prepare, unseen))
    timed("DINOv2", partial(matcher.prepare, unseen))
    np.savez(out, allow_pickle=False, names=names, **answers)
    print(json.dumps(times))


if __name__ == "__main__":
    run(*sys.argv[1:])
