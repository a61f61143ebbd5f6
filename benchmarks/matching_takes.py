"""Pairs of people, cut from the model-labelled takes: whole pictures, and the crops that propagation searches."""

import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.pair_sets import Row, Side
from benchmarks.takes.truth import Take
from model_zoo import Hints
from model_zoo.arrays import Mask
from model_zoo.sam.crops import corners_of
from model_zoo.windows import Window

WHOLE, CROPS = "takes, whole", "takes, crops"
TAKES = "cooking", "bike_repair"
"""The third take is kept for judging propagation."""
MOMENTS = 0, 3, 4
"""Of each take's six. A fixed camera's others add little."""
CROP_HINTS = Hints(side=512, query_side=768)
CROP_SHARE = 0.45
"""A crop's side, as a share of the picture's height."""

Shown = dict[int, Mask]
"""By id. A hidden object has an empty mask, and one that cannot be judged has none."""


def cut(data: Path, folder: Path) -> Iterator[tuple[str, Row]]:
    """Write the pictures and labels to `folder`, and yield the pairs with their groups."""
    for name in TAKES:
        take = Take(data, name)
        if take.videos:
            yield from _pairs(take, folder / name)


def _pairs(take: Take, folder: Path) -> Iterator[tuple[str, Row]]:
    # Two right masks of an open object may hardly overlap.
    ids = {name: number for number, name in enumerate(take.objects, 1) if name not in take.open_objects}
    given = {ids[name]: mask for name, mask in take.given.items() if name in ids}
    start = Side.write(folder / "start", take.pictures[take.start, take.ego], given), given
    random = np.random.default_rng(0)
    for second in (take.moments[index] for index in MOMENTS):
        views = {}
        for view in take.videos:
            shown = _shown(take, ids, second, view)
            views[view] = Side.write(folder / f"{view}_{second}", take.pictures[second, view], shown), shown
        ego = views.pop(take.ego)
        yield WHOLE, _row(take, "ego2ego", start, ego)
        for view, exo in views.items():
            yield WHOLE, _row(take, "ego2exo", ego, exo)
            yield WHOLE, _row(take, "exo2ego", exo, ego)
            picture, shown = take.pictures[second, view], exo[1]
            for number in (number for number, mask in shown.items() if mask.any()):
                side = math.ceil(CROP_SHARE * len(picture))
                centre = corners_of(shown[number]).mean(0) + random.uniform(-side / 4, side / 4, 2)
                crop = Window.around(centre, side, picture.shape).slices
                inside = {other: mask[crop] for other, mask in shown.items() if _is_uncut(mask[crop], mask)}
                part = Side.write(folder / f"{view}_{second}_{number}", picture[crop], inside), inside
                yield CROPS, replace(_row(take, "ego2exo", start, part), hints=CROP_HINTS)


def _shown(take: Take, ids: dict[str, int], second: int, view: str) -> Shown:
    nothing = np.zeros(take.pictures[second, view].shape[:2], bool)
    return {
        ids[where.name]: nothing if label.mask is None else label.mask
        for where, label in take.labels.items()
        if (where.second, where.view) == (second, view) and where.name in ids and label.glimpse is None
    }


def _is_uncut(part: Mask, mask: Mask) -> bool:
    """Say whether a crop holds nearly all of an object, or none of it."""
    return not part.any() or part.sum() > 0.8 * mask.sum()


def _row(take: Take, direction: str, query: tuple[Side, Shown], target: tuple[Side, Shown]) -> Row:
    asked = [number for number, mask in query[1].items() if mask.any() and number in target[1]]
    both, absent = ([number for number in asked if target[1][number].any() == seen] for seen in (True, False))
    return Row(take.name, direction, query[0], target[0], both, absent)
