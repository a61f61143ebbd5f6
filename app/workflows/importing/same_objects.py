"""Tells which of a take's objects a file means, when its ids may be numbered anew each time that it is saved."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

import numpy as np
import xxhash
from pycocotools import mask as coco

from app.masks.rle import Rle
from app.masks.run_lengths import resample
from app.project import Place, TakeObject

_SAME_FROM = 0.25
"""The mean IoU from which a mask is a correction of another, and not its neighbour."""
_KEY = re.compile(r"(.*) (#\w+|track .*)")


def first_key(category: str, frame: int, outline: str) -> str:
    """Name a new object by its first outline, which unlike its place in a list means the same in every project."""
    return f"{category} #{xxhash.xxh3_64_hexdigest(outline.encode(), frame)}"


def category_of(key: str) -> str | None:
    return found[1] if (found := _KEY.fullmatch(key)) else None


def same_objects(
    given: Mapping[tuple[int, int], Mapping[str, Rle]], stored: Mapping[Place, Rle], things: Iterable[TakeObject]
) -> dict[str, TakeObject]:
    """Pair each key with the object of its category that it overlaps most. `given` is by view id and frame."""
    by_id = {thing.id: thing for thing in things}
    frames: dict[tuple[int, int], dict[int, Rle]] = defaultdict(dict)
    for place, rle in stored.items():
        frames[place.view_id, place.frame][place.object_id] = rle
    sums: dict[tuple[str, int], float] = defaultdict(float)
    shown: dict[object, set[tuple[int, int]]] = defaultdict(set)
    for where in given.keys() & frames.keys():
        keys, ids = list(given[where]), list(frames[where])
        ious = _ious(list(given[where].values()), list(frames[where].values()))
        for row, column in np.argwhere(ious > 0):
            sums[keys[row], ids[column]] += ious[row, column]
        for each in (*keys, *ids):
            shown[each].add(where)
    means = Counter({(key, id_): total / len(shown[key] & shown[id_]) for (key, id_), total in sums.items()})
    paired: dict[str, TakeObject] = {}
    for (key, id_), mean in means.most_common():
        if mean >= _SAME_FROM and key not in paired and id_ in by_id and _is_a(by_id[id_], category_of(key)):
            paired[key] = by_id.pop(id_)
    return paired


def _ious(rows: list[Rle], columns: list[Rle]) -> np.ndarray:
    size = rows[0].height, rows[0].width
    first, second = ([resample(rle, *size).to_coco() for rle in rles] for rles in (rows, columns))
    return coco.iou(first, second, [False] * len(second))


def _is_a(thing: TakeObject, category: str | None) -> bool:
    return category in (thing.name, category_of(thing.extra.get("key", "")))
