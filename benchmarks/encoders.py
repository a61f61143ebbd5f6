"""A new pair, and each image encoder, in this checkout and in the release, on this processor and as on lesser ones.

A new pair is a whole `match` on two pictures that no model has seen. Answers are compared with the labels, and with
this checkout's in float32. For options, run `python -m benchmarks.encoders --help`.
"""

import argparse
import json
import os
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from unittest.mock import patch

import cv2
import numpy as np
import pandas as pd

from benchmarks import release
from benchmarks.pair_sets import Row, read_sets
from model_zoo.arrays import Mask, iou

_AVX2 = {"ATEN_CPU_CAPABILITY": "avx2", "MKL_ENABLE_INSTRUCTIONS": "AVX2"}
PROCESSORS = {
    "float32": {"CROSSVIEW_FLOAT32": "1"},
    "own": {},
    "avx512-vnni": {"ONEDNN_MAX_CPU_ISA": "AVX512_CORE_VNNI"},
    "avx2-vnni": _AVX2 | {"ONEDNN_MAX_CPU_ISA": "AVX2_VNNI"},
    "avx2": _AVX2 | {"ONEDNN_MAX_CPU_ISA": "AVX2"},
}
"""The settings that hold an x86 processor to those instructions."""
_USUAL, _PAIRS = ("float32", "own"), 3
_SCRIPT = Path(__file__).with_name("encoder_trial.py")

Answers = dict[str, Any]


def main(data: Path, processors: Sequence[str] = _USUAL, pairs: int = _PAIRS, released: bool = True) -> None:
    with tempfile.TemporaryDirectory() as scratch, release.checkout() as old:
        folder = Path(scratch)
        truths = _write_pairs(_choose(data, pairs), folder)
        codes = {"checkout": release.HERE} | ({"release": old} if released else {})
        runs = {(name, code): _run(codes[code], _settings(name, code), folder) for name in processors for code in codes}
    times = pd.concat({key: spent for key, (spent, _) in runs.items()}, names=["processor", "code"])
    for clock, title in (("wall", "Median seconds"), ("busy", "Median seconds of processor")):
        table = times[clock].unstack("work")
        if released:
            table["times faster"] = table["new pair"].xs("release", level="code") / table["new pair"]
        print(f"{title}\n{table.round(2)}\n")
    _, exact = runs.get(("float32", "checkout"), (None, None))
    scores = {key: _scores(answers, truths, exact) for key, (_, answers) in runs.items()}
    print(f"{len(truths)} pairs, {sum(map(len, truths.values()))} objects")
    print((100 * pd.DataFrame(scores).T).round(1).to_string())


def _settings(processor: str, code: str) -> dict[str, str]:
    """The release ignores oneDNN's limit, and would emulate bfloat16 far slower than it runs on a real such CPU."""
    limited = code == "release" and "ONEDNN_MAX_CPU_ISA" in PROCESSORS[processor]
    return PROCESSORS[processor] | (PROCESSORS["float32"] if limited else {})


def _choose(data: Path, count: int) -> list[Row]:
    """People come first, and a pair's other direction last."""
    sets = sorted(read_sets(data), key=lambda named: named[0] != "people")
    rows = [row for _, rows in sets for row in sorted(rows, key=lambda row: row.direction)]
    return [row for row in rows if row.objects][:count]


def _write_pairs(rows: list[Row], folder: Path) -> dict[str, list[Mask]]:
    """Return each pair's masks in the target."""
    truths = {}
    for index, row in enumerate(rows):
        masks, found = zip(*((mask, truth) for _, mask, truth in row.cases() if truth.any()), strict=True)
        boxes = [(x, y, x + w, y + h) for x, y, w, h in (cv2.boundingRect(each.view(np.uint8)) for each in found)]
        name = f"{index:04}"
        np.savez(folder / name, query=row.query.image(), target=row.target.image(), masks=masks, boxes=boxes)
        truths[name] = list(found)
    return truths


def _run(code: Path, settings: dict[str, str], folder: Path) -> tuple[pd.DataFrame, Answers]:
    with tempfile.TemporaryDirectory() as scratch, patch.dict(os.environ, settings):
        printed = release.python(code, _SCRIPT, folder, out := Path(scratch, "answers.npz"))
        with np.load(out) as answers:
            return pd.DataFrame(json.loads(printed.splitlines()[-1])).groupby("work").median(), dict(answers)


def _scores(answers: Answers, truths: dict[str, list[Mask]], exact: Answers | None) -> dict[str, float]:
    scores = {}
    for kind in ("match", "box"):
        found = [mask for name in truths for mask in answers[f"{kind} {name}"]]
        scores[f"{kind} IoU"] = _mean_iou(found, [mask for masks in truths.values() for mask in masks])
        if exact:
            scores[f"{kind} with float32"] = _mean_iou(found, [m for name in truths for m in exact[f"{kind} {name}"]])
    if exact:
        scores["names as in float32"] = np.mean(answers["names"] == exact["names"])
    return scores


def _mean_iou(found: list[Mask], wanted: list[Mask]) -> float:
    return float(np.mean([iou(*masks) for masks in zip(found, wanted, strict=True)]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--processors", nargs="+", choices=PROCESSORS, default=_USUAL)
    parser.add_argument("--pairs", type=int, default=_PAIRS)
    parser.add_argument("--no-release", action="store_true")
    options = parser.parse_args()
    main(options.data, options.processors, options.pairs, not options.no_release)
