"""What a light head, fitted on about 100 corrections, gains on scenes that it has not seen."""

import time
from functools import partial
from pathlib import Path
from statistics import fmean

from benchmarks.pair_sets import Row, read_sets
from model_zoo import zeroshot
from model_zoo.pairs import Pair, Shot
from model_zoo.zeroshot import training

CORRECTIONS = 100
"""Masks that a person accepted. An object that is paired between two views takes two."""


def _pair(row: Row) -> Pair:
    query, target = (Shot(side.image, partial(side.masks, row.objects)) for side in (row.query, row.target))
    return Pair(row.scene, "ego2exo", query, target, ("",) * len(row.objects))


def compare(plain: zeroshot.ZeroShot, seen: list[Row], unseen: list[Row]) -> None:
    masks: set[tuple[Path, int]] = set()
    pairs = []
    for row in seen:
        if len(masks) < CORRECTIONS:
            masks |= {(side.picture, number) for side in (row.query, row.target) for number in row.objects}
            pairs.append(_pair(row))
            for side in (row.query, row.target):
                plain.backbone.embed(side.image())
    start = time.perf_counter()
    challenger = plain.with_head(training.fit(plain.backbone, pairs), "benchmark")
    seconds = time.perf_counter() - start
    print(f"Fitted on {len(masks)} masks of {len({pair.take for pair in pairs})} scenes in {seconds:.1f} s")
    print(f"{'unseen scene':<24} cases  without   with")
    before: list[float] = []
    after: list[float] = []
    for scene in sorted({row.scene for row in unseen}):
        own = [_pair(row) for row in unseen if row.scene == scene]
        old, new = ([value for pair in own for value in training.ious(one, pair)] for one in (plain, challenger))
        print(f"{scene:<24}{len(old):>6}{100 * fmean(old):>9.1f}{100 * fmean(new):>7.1f}", flush=True)
        before, after = before + old, after + new
    print(f"{'all':<24}{len(before):>6}{100 * fmean(before):>9.1f}{100 * fmean(after):>7.1f}")


def main(data: Path) -> None:
    plain = zeroshot.load()
    for name, rows in read_sets(data):
        rows = [row for row in rows if row.direction == "ego2exo" and row.objects]
        scenes = sorted({row.scene for row in rows})
        if len(scenes) > 1:
            print(name)
            held = scenes[::2]
            compare(plain, [row for row in rows if row.scene not in held], [row for row in rows if row.scene in held])
