"""More pairs than DATA/pairs has: two more rooms and two takes, cut from DATA/videos, and harder versions.

`more_pairs.json` holds a box for each object, in thousandths of the picture, and SAM draws the mask from it. The boxes,
names and identities are model-labelled.
"""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import PIL.Image

from app.media import FrameReader, probe
from benchmarks import matching_takes
from benchmarks.pair_sets import Row, Side, read_sets
from model_zoo import sam
from model_zoo.arrays import Image
from model_zoo.sam.encoder import resize

ROOMS: dict[str, Any] = json.loads(Path(__file__).with_suffix(".json").read_bytes())
CROWDED_WIDTH = 640
MADE = "turned", "crowded"
UNSEEN = "droid, unseen scenes"
_UNSEEN_SCENES = {f"droid_new_setup_{number:04}" for number in (2, 3, 5, 6, 9, 11, 13)}
"""Kept out of all fitting and choosing. Their room is not."""


def grouped(data: Path, folder: Path, segmenter: sam.Segmenter) -> list[tuple[str, Row]]:
    """Return every pair, in both directions, with the name of its group. New pictures are written to `folder`."""
    groups: list[tuple[str, Row]] = []
    for name, rows in read_sets(data):
        main, count = Counter(row.room for row in rows).most_common()[0]
        has_main = len(rows) / 2 < count < len(rows)
        for row in rows:
            room = "" if not has_main else ", main room" if row.room == main else ", other rooms"
            groups.append((UNSEEN if row.scene in _UNSEEN_SCENES else name + room, row))
    groups += [(row.room, row) for row in cut_from_videos(data, folder, segmenter)]
    made = list(harder([row for _, row in groups], folder))
    listed = {(row.query, row.target) for _, row in groups}
    one_way = [(group, row) for group, row in groups if (row.target, row.query) not in listed]
    groups += made + [(group, row.reversed()) for group, row in one_way + made]
    groups += matching_takes.cut(data, folder)
    # Pairs that share pictures come together, so that each is encoded once.
    return sorted(groups, key=lambda item: item[1].scene)


def cut_from_videos(data: Path, folder: Path, segmenter: sam.Segmenter) -> Iterator[Row]:
    """Write the pictures, labels and names.json of each room whose videos `data` has, and yield its pairs."""
    reader = FrameReader()
    for room, listed in ROOMS.items():
        pictures = listed["pictures"]
        if not all((data / picture["video"]).is_file() for picture in pictures.values()):
            continue
        names = sorted({name for picture in pictures.values() for name in picture["boxes"]})
        ids = {name: number for number, name in enumerate(names, 1)}
        sides = {}
        for key, picture in pictures.items():
            image = reader.read(probe(data / picture["video"]), picture["frame"])
            scale = np.tile(image.shape[1::-1], 2) / 1000
            masks = {ids[name]: segmenter.box(image, box * scale)[0].mask for name, box in picture["boxes"].items()}
            sides[key] = Side.write(folder / room / key, image, masks)
        (folder / room / "names.json").write_text(json.dumps(dict(enumerate(names, 1))), encoding="utf-8")
        for near, far in listed["pairs"]:
            for direction, query, target in (("ego2exo", near, far), ("exo2ego", far, near)):
                shown = pictures[query]["boxes"]
                both, absent = (
                    [ids[name] for name in pictures[target][key] if name in shown] for key in ("boxes", "absent")
                )
                yield Row(room, direction, sides[query], sides[target], both, absent)
    reader.close()


def harder(rows: list[Row], folder: Path) -> Iterator[tuple[str, Row]]:
    """Take each room's fullest pair. Turn and tint the query; and shrink the target among three other rooms."""
    forwards = sorted((row for row in rows if row.direction != "exo2ego"), key=lambda row: -len(row.objects))
    fullest = [next(row for row in forwards if row.room == room) for room in sorted({row.room for row in rows})]
    for index, row in enumerate(fullest):
        image, labels = (np.rot90(array, 1 + index % 3) for array in _read(row.query))
        tinted = (255 * (image / 255) ** 1.3 * (0.95, 0.88, 0.75)).astype(np.uint8)
        yield "turned", replace(row, query=Side.write(folder / "turned" / row.room, tinted, labels))
        others = [other.target.image() for other in (fullest[index + 1 :] + fullest[:index])[:3]]
        if len(others) == 3:
            crowded = _crowd(*_read(row.target), others, index)
            yield "crowded", replace(row, target=Side.write(folder / "crowded" / row.room, *crowded))


def _crowd(image: Image, labels: Image, others: list[Image], corner: int) -> tuple[Image, Image]:
    size = CROWDED_WIDTH // 2, CROWDED_WIDTH // 2 * image.shape[0] // image.shape[1]
    small = cv2.resize(labels, size, interpolation=cv2.INTER_NEAREST_EXACT)
    quarters = [resize(one, *size) for one in (image, *others)], [small, *[0 * small] * 3]
    shuffled = (np.roll(parts, corner, axis=0) for parts in quarters)
    image, labels = (np.vstack([np.hstack(list(parts[:2])), np.hstack(list(parts[2:]))]) for parts in shuffled)
    return image, labels


def _read(side: Side) -> tuple[Image, Image]:
    return side.image(), np.asarray(PIL.Image.open(side.labels))
