"""Masks a second through import and export, the memory that takes, and browsing among a million masks."""

import multiprocessing
import shutil
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import psutil
from PIL import Image

from app.formats import json_stream
from app.formats.png import read_labels, read_masks, read_objects, write_labels
from app.masks.rle import Rle, mask_to_rle
from app.media import probe
from app.project import Annotation, How, Place, State
from app.workflows.exporting import export
from app.workflows.importing import Importer
from app.workflows.runtime.workspace import Workspace
from app.workflows.takes import add_view
from app.workflows.viewer import bars, summaries

OBJECTS, FRAMES = 5, 100
"""With two views, a take has 1,000 masks."""
FOR_TRAINERS = {
    "coco polygons": ("coco", True),
    "yolo": ("yolo", True),
    "davis": ("davis", False),
}
SIZES = ((960, 540), (3840, 2160))


def main(data: Path) -> None:
    with tempfile.TemporaryDirectory() as temporary:
        print("Masks a second, over 3,000 masks, without pictures")
        for size in SIZES:
            print(f"\n{size[0]}x{size[1]:<14} export  import")
            for name, exported, imported in speeds(Path(temporary, f"speed{size[0]}"), shapes(data, size), takes=3):
                print(f"{name:<18}{exported:>8,.0f}" + (f"{imported:>8,.0f}" if imported else ""))
        masks = shapes(data, SIZES[0])
        print(
            f"\nOne COCO picture for every 7 masks: {single_pictures(Path(temporary, 'single'), masks):,.0f} a second"
        )
        for mode, seconds in id_maps(Path(temporary, "map.png"), data).items():
            print(f"Reading a 4K map of ids, mode {mode}: {1000 * seconds:.0f} ms")
        print("\nPeak memory of the process, MB     10,000 masks  100,000 masks")
        small, large = (memory(Path(temporary, f"memory{takes}"), masks, takes) for takes in (10, 100))
        for name in small:
            print(f"{name:<34}{small[name]:>13.0f}{large[name]:>15.0f}")
        print("\nMedian ms             10 takes  1,000 takes  ratio")
        for name, (few, many) in browsing(Path(temporary, "browse"), masks).items():
            print(f"{name:<20}{few:>10.2f}{many:>13.2f}{many / few:>7.2f}")


def shapes(data: Path, size: tuple[int, int]) -> list[Rle]:
    """Return the masks of the real pairs, smoothly enlarged."""
    files = sorted(data.glob("pairs/*/*/*.png"))[::2]
    masks = (mask.astype(np.uint8) * 255 for file in files for mask in read_masks(file).values())
    return [mask_to_rle(cv2.resize(mask, size, interpolation=cv2.INTER_CUBIC) > 127) for mask in masks]


def fill(folder: Path, masks: list[Rle], takes: int) -> Path:
    """Make a project whose takes share two folders of blank frames, and return it."""
    picture = cv2.imencode(".jpg", np.zeros((540, 960, 3), np.uint8))[1].tobytes()
    clips = {}
    for camera in ("aria01", "cam01"):
        (folder / "footage" / camera).mkdir(parents=True)
        for frame in range(FRAMES):
            (folder / "footage" / camera / f"{frame * 30}.jpg").write_bytes(picture)
        clips[camera] = probe(folder / "footage" / camera)
    labels = cycle([Annotation(State.ACCEPTED, rle, How.IMPORTED, "benchmark") for rle in masks])
    with Workspace(folder / "project") as workspace:
        for number in range(takes):
            with workspace.project.write() as writer:
                take = writer.add_take(f"take {number}", "train", f"uid{number}")
                step = writer.begin_step(take, "benchmark", "Import")
                objects = [writer.add_object(step, f"object {index}") for index in range(OBJECTS)]
                for role, (camera, clip) in zip(("ego", "exo"), clips.items(), strict=True):
                    view = add_view(writer, take, camera, role, clip)  # type: ignore[arg-type]
                    places = (Place(thing, view, frame * 30) for thing in objects for frame in range(FRAMES))
                    writer.put(step, zip(places, labels, strict=False))
            (folder / "footage" / f"uid{number}").symlink_to(".")
    return folder / "project"


def speeds(folder: Path, masks: list[Rle], takes: int) -> Iterator[tuple[str, float, float | None]]:
    project = fill(folder, masks, takes)
    count = takes * 2 * OBJECTS * FRAMES
    for format in ("coco", "png", "egoexo4d", "challenge", "objectrelator"):
        exported = count / _export(project, folder / format, format)[0]
        for name, path in _inputs(folder / format, format).items():
            yield name, exported, count / _import(path, folder, count)[0] if path else None
    for name, (format, polygons) in FOR_TRAINERS.items():
        yield name, count / _export(project, folder / name, format, polygons)[0], None


def single_pictures(folder: Path, masks: list[Rle], pictures: int = 500) -> float:
    """COCO as other tools write it, where each picture becomes a take."""
    (folder / "set").mkdir(parents=True)
    noise = np.random.default_rng(0).integers(0, 256, (68, 120, 3), np.uint8)
    picture = cv2.imencode(".jpg", cv2.resize(noise, SIZES[0], interpolation=cv2.INTER_CUBIC))[1].tobytes()
    for number in range(pictures):
        (folder / "set" / f"{number}.jpg").write_bytes(picture)
    images = [{"id": number, "file_name": f"{number}.jpg"} for number in range(pictures)]
    rows = [
        {"image_id": number // 7, "category_id": 1, "segmentation": masks[number % len(masks)].to_coco()}
        for number in range(7 * pictures)
    ]
    json_stream.save(folder / "set/coco.json", {"images": images, "annotations": rows})
    (folder / "footage").mkdir()
    return len(rows) / _import(folder / "set", folder, len(rows))[0]


def id_maps(file: Path, data: Path) -> dict[str, float]:
    """Return the median seconds to read a real picture's objects from one PNG, with a palette and in colour."""
    times: dict[str, list[float]] = {"P": [], "RGB": []}
    for source in sorted(data.glob("pairs/*/*/*.png"))[::8]:
        write_labels(file, cv2.resize(read_labels(source), SIZES[1], interpolation=cv2.INTER_NEAREST))
        for mode in times:
            Image.open(file).convert(mode).save(file, compress_level=1)
            start = time.perf_counter()
            read_objects(file)
            times[mode].append(time.perf_counter() - start)
    return {mode: statistics.median(own) for mode, own in times.items()}


def memory(folder: Path, masks: list[Rle], takes: int) -> dict[str, float]:
    project, peaks = fill(folder, masks, takes), {}
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as fresh:
        for format in ("coco", "egoexo4d"):
            peaks[f"export {format}"] = fresh.submit(_export, project, folder / format, format).result()[1]
            name, path = next(iter(_inputs(folder / format, format).items()))
            assert path
            peaks[f"import {name}"] = fresh.submit(_import, path, folder, takes * 1000).result()[1]
        for name, choices in FOR_TRAINERS.items():
            peaks[f"export {name}"] = fresh.submit(_export, project, folder / name, *choices).result()[1]
    shutil.rmtree(folder)
    return peaks


def browsing(folder: Path, masks: list[Rle]) -> dict[str, list[float]]:
    """Each round opens the project afresh and visits a random take. The two projects take turns."""
    projects = {takes: fill(folder / str(takes), masks, takes) for takes in (10, 1000)}
    rng = np.random.default_rng(0)
    times: dict[str, dict[int, list[float]]] = {}

    def timed(name: str, takes: int, action: Callable[[], Any]) -> Any:
        start = time.perf_counter()
        result = action()
        times.setdefault(name, {}).setdefault(takes, []).append(1000 * (time.perf_counter() - start))
        return result

    for _ in range(40):
        for takes, project in projects.items():
            with timed("open the project", takes, partial(Workspace, project)) as workspace:
                timed("list takes", takes, partial(summaries.find_takes, workspace))
                timed("search takes", takes, partial(summaries.find_takes, workspace, f"take {takes - 1}"))
                take = timed(
                    "open a take", takes, partial(summaries.open_take, workspace, int(rng.integers(takes)) + 1)
                )
                frames = dict.fromkeys((view.id for view in take.views), 30 * int(rng.integers(FRAMES)))
                timed("a frame's masks", takes, partial(summaries.contents, workspace, take.id, frames))
                timed("the timeline", takes, partial(bars.tracks, workspace, take.id, take.start, take.end, 1200))
    return {name: [statistics.median(own) for own in both.values()] for name, both in times.items()}


def _inputs(out: Path, format: str) -> dict[str, Path | None]:
    if format == "egoexo4d":
        return {"egoexo4d raw": out / "annotations/relations_train.json", "egoexo4d processed": out}
    return {format: None if format == "objectrelator" else next(out.glob("*.json"))}


class _Meter:
    def __init__(self) -> None:
        self._process, self._peak, self._start = psutil.Process(), 0, time.perf_counter()

    def sample(self, *_: object) -> None:
        self._peak = max(self._peak, self._process.memory_info().rss)

    def read(self) -> tuple[float, float]:
        """Return seconds and megabytes."""
        return time.perf_counter() - self._start, self._peak / 1e6


def _export(project: Path, out: Path, format: str, polygons: bool = False) -> tuple[float, float]:
    with Workspace(project) as workspace:
        meter = _Meter()
        export(workspace, out, format, pictures=False, progress=meter.sample, polygons=polygons)
        return meter.read()


def _import(path: Path, folder: Path, masks: int) -> tuple[float, float]:
    """Into a new project, so the time includes finding and indexing the footage."""
    with Workspace(Path(tempfile.mkdtemp(dir=folder))) as workspace:
        meter = _Meter()
        report = Importer(workspace, media=folder / "footage").from_path(path, meter.sample)
        assert report.masks == masks, report.lines()
        return meter.read()
