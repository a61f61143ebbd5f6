"""Masks read a second through `import crossview`, beside pycocotools on the project's COCO export; and the start.

The shapes are the labels in DATA/pairs/people, at several sizes. Each side opens its files and decodes every mask to a
full array. It does so again with a use of every pixel, since memory that is never touched costs nothing.
"""

import io
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout
from itertools import cycle
from pathlib import Path

import numpy as np
import PIL.Image
from pycocotools.coco import COCO

import crossview
from app.masks.rle import mask_to_rle, resize_mask
from app.project import Annotation, How, Place, State
from app.workflows.runtime.workspace import Workspace
from app.workflows.takes import create_take, describe_take
from model_zoo.arrays import Mask

CASES = [((256, 256), 1, 500), ((360, 640), 1, 300), ((2160, 3840), 1, 20), ((480, 640), 200, 1)]
"""A height and width, the number of takes, and the frames of each. The last is a set of photos."""
_LABELS = "query_labels", "target_labels"
_OBJECTS = 10
_ROUNDS = 5
_START = """import sys, time
began = time.perf_counter()
import crossview
crossview.open(sys.argv[1]).takes()
print(time.perf_counter() - began, time.process_time())"""


def through_crossview(folder: Path) -> Iterator[np.ndarray]:
    with crossview.open(folder / "project") as project:
        for take in project.takes():
            for mask in take.masks():
                yield mask.array


def through_pycocotools(folder: Path) -> Iterator[np.ndarray]:
    with redirect_stdout(io.StringIO()):
        coco = COCO(folder / "coco.json")
    return map(coco.annToMask, coco.anns.values())


def build(folder: Path, shapes: list[Mask], size: tuple[int, int], takes: int, frame_count: int) -> None:
    """Make a project with an accepted mask of each object on each frame, and its export."""
    (frames := folder / "frames").mkdir()
    PIL.Image.new("RGB", size[::-1]).save(frames / "0.jpg")
    for frame in range(1, frame_count):
        (frames / f"{frame}.jpg").hardlink_to(frames / "0.jpg")
    rles = [mask_to_rle(mask) for shape in shapes if (mask := resize_mask(shape, size)).any()]
    labels = cycle(Annotation(State.ACCEPTED, rle, How.IMPORTED, "benchmark") for rle in rles)
    with Workspace(folder / "project") as workspace:
        for take in range(takes):
            (view,) = describe_take(workspace, create_take(workspace, f"take {take}", frames, [], copy=False)).views
            with workspace.project.write() as writer:
                step = writer.begin_step(view.take_id, "benchmark", "import")
                ids = [writer.add_object(step, f"object {number}") for number in range(_OBJECTS)]
                places = [Place(object_id, view.id, frame) for object_id in ids for frame in range(frame_count)]
                writer.put(step, zip(places, labels, strict=False))
    with crossview.open(folder / "project") as project:
        project.export(folder / "coco.json", "coco")


def rates(folder: Path, use: Callable[[np.ndarray], int]) -> list[float]:
    """Return each side's masks for a second of processor time: the median of rounds in which they take turns."""
    rounds = []
    for _ in range(_ROUNDS):
        results, row = [], []
        for read in (through_crossview, through_pycocotools):
            began = time.process_time()
            results.append(sorted(map(use, read(folder))))
            row.append(len(results[-1]) / (time.process_time() - began))
        if results[0] != results[1]:
            sys.exit("The two sides read different masks.")
        rounds.append(row)
    return np.median(rounds, axis=0).tolist()


def start(project: Path) -> str:
    runs = [subprocess.check_output([sys.executable, "-c", _START, project]).split() for _ in range(_ROUNDS)]
    wall, processor = (statistics.median(map(float, column)) for column in zip(*runs, strict=True))
    return f"Importing, opening and listing the takes: {wall:.2f} s ({processor:.2f} s of processor time)"


def main(data: Path) -> None:
    people = data / "pairs" / "people"
    names = {row[side] for row in json.loads((people / "pairs.json").read_bytes()) for side in _LABELS}
    maps = [np.asarray(PIL.Image.open(people / name)) for name in sorted(names)]
    shapes = [labels == number for labels in maps for number in np.unique(labels)[1:]]
    print(f"{len(shapes)} shapes, whose median covers {np.median([shape.mean() for shape in shapes]):.2%} of a picture")
    print(f"{'Size':<11}{'Takes':>6}{'Masks':>7}  {'Use':<14}{'crossview':>10}{'pycocotools':>13}{'Ratio':>7}")
    with tempfile.TemporaryDirectory() as name:
        for number, (size, takes, frames) in enumerate(CASES):
            (folder := Path(name, str(number))).mkdir()
            build(folder, shapes, size, takes, frames)
            case = f"{f'{size[1]}x{size[0]}':<11}{takes:>6}{takes * frames * _OBJECTS:>7,}"
            for label, use in (("decode", len), ("count pixels", np.count_nonzero)):
                ours, theirs = rates(folder, use)
                print(f"{case}  {label:<14}{ours:>10,.0f}{theirs:>13,.0f}{ours / theirs:>7.1f}", flush=True)
        print(start(folder / "project"))
