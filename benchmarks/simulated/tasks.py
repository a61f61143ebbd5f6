"""Takes whose every mask is known: the picture pairs in DATA/pairs, and the videos that `videos.json` labels.

The videos' truth is model-labelled: SAM 2.1 tiny drew each mask from a box, and a model looked them over, corrected
some boxes and left out 15 unclear masks. The robot episodes' later boxes came from the tracker, so this truth favours
SAM and its tracking. The footage is from Ctrl-World (MIT) and Robo-Dopamine (Apache-2.0).
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from app.masks.rle import Rle, rle_to_mask
from app.workflows.runtime.workspace import Workspace
from app.workflows.takes import create_take
from benchmarks.pair_sets import read_sets
from model_zoo.arrays import Mask


class Key(NamedTuple):
    time: float
    name: str
    view: int


@dataclass(frozen=True)
class Task:
    name: str
    paths: list[Path]
    truth: dict[Key, Mask | None]
    """In the order of work. None is not visible."""
    every: float = 1

    @property
    def times(self) -> list[float]:
        return sorted({key.time for key in self.truth})

    def add_to(self, workspace: Workspace) -> int:
        return create_take(workspace, self.name, self.paths[0], self.paths[1:], copy=False)


def pairs(data: Path) -> Iterator[tuple[str, list[Task]]]:
    """Yield each set's pairs. The person begins in a row's query."""
    for name, rows in read_sets(data):
        tasks = []
        for row in rows:
            numbers = row.objects + row.absent
            truth = {
                Key(0, str(number), view): mask if view == 0 or number in row.objects else None
                for number, *masks in zip(numbers, row.query.masks(numbers), row.target.masks(numbers), strict=True)
                for view, mask in enumerate(masks)
            }
            tasks.append(Task(row.scene, [row.query.picture, row.target.picture], truth))
        yield name, tasks


def videos(data: Path) -> Iterator[Task]:
    """An object's masks are listed by view and then by moment. A "?" stands where the picture leaves it unclear."""
    for name, take in json.loads(Path(__file__).with_name("videos.json").read_bytes()).items():
        height, width = take["size"]
        truth = {
            Key(moment * take["every"], thing, view): rle_to_mask(Rle(height, width, counts)) if counts else None
            for thing, views in take["objects"].items()
            for view, masks in enumerate(views)
            for moment, counts in enumerate(masks)
            if counts != "?"
        }
        in_order = dict(sorted(truth.items(), key=lambda entry: entry[0].time))
        yield Task(name, [data / path for path in take["videos"]], in_order, take["every"])
