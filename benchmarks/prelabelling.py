"""Pre-labelling of whole takes of people, from a list of 20 classes: what it finds, what it costs and what it saves.

`takes/handled.json` is model-labelled. It has ego boxes, at one or two moments, of the handled objects and of the
plainest others of those classes. An object is found if a suggested mask's box has an IoU of 0.5 with one of its boxes.
Every further new object is false: a second find of one thing too. The actions are `take_effort`'s, within a pixel.
"""

import json
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from app.project import Place, Reader, View
from app.project.seeds import model_seeds
from app.workflows import classes, prelabel, propagate
from app.workflows.prelabel.boxes import box_ious, box_of
from app.workflows.runtime.workspace import Workspace
from app.workflows.takes import find_take
from benchmarks import take_effort
from benchmarks.simulated.reviewer import review
from benchmarks.takes.truth import FRAME_RATE, NAMES, Take

_TRUTH: dict[str, Any] = json.loads((Path(__file__).parent / "takes/handled.json").read_bytes())
_FOUND_IOU = 0.5


def main(data: Path, names: Sequence[str] = NAMES) -> None:
    print("| Take | Handled found | True objects | In the right class | False | Seconds | Of propagation | Actions |")
    print("|---|---|---|---|---|---|---|---|")
    for take in (Take(data, name) for name in names):
        with tempfile.TemporaryDirectory() as folder:
            print(f"| {take.name} | {' | '.join(map(str, measure(take, Path(folder))))} |", flush=True)
    for take in (Take(data, name) for name in names):
        actions = take_effort.effort(take, "Crossview", forgiving=True).actions.total()
        print(f"{take.name} takes {actions} actions without pre-labelling.", flush=True)


def measure(take: Take, folder: Path) -> list[object]:
    with take_effort.unlabelled(take, folder / "first") as workspace:
        listed = find_take(workspace, take.name)
        take_id, ego = listed.take.id, listed.views[0]
        classes.add(workspace, _TRUTH["classes"])
        seconds = _timed(workspace, lambda: prelabel.start(workspace, [take_id], prelabel.Options(), prelabel.Report()))
        with workspace.project.read() as reader:
            counts = _counts(reader, ego, _TRUTH[take.name])
            places = [
                Place(each.id, ego.id, n)
                for each in reader.objects(take_id)
                for n in model_seeds(reader, each.id, ego.id)
            ]
            seeds = [(place, reader.annotation(place)) for place in places]
        effort = review(workspace, take_id, take, "Crossview", forgiving=True)
    with take_effort.unlabelled(take, folder / "second") as workspace:
        with workspace.project.write() as writer:
            step = writer.begin_step(take_id, "benchmark", "seeds")
            ids = [writer.add_object(step, "object") for _ in seeds]
            writer.put(
                step, [(place._replace(object_id=key), seed) for key, (place, seed) in zip(ids, seeds, strict=True)]
            )
        alone = _timed(workspace, lambda: propagate.start(workspace, take_id, ids, 1)) if ids else float("nan")
    causes = ", ".join(f"{cause} {count}" for cause, count in effort.causes.most_common())
    return [*counts, f"{seconds:.0f}", f"{seconds / alone:.2f}x", f"{effort.actions.total()}: {causes}"]


def _timed(workspace: Workspace, start: Callable[[], Any]) -> float:
    """Return the processor's seconds. Those of pre-labelling include loading the finder and embedding the names."""
    workspace.models.tracker()
    workspace.models.matcher()
    before = time.process_time()
    start().wait()
    return time.process_time() - before


def _counts(reader: Reader, ego: View, truth: list[dict[str, Any]]) -> list[object]:
    things = reader.objects(ego.take_id)
    left, found, rightly = list(things), [], 0
    for own in truth:
        fits = [_fit(reader, Place(thing.id, ego.id, 0), own["boxes"]) for thing in left]
        if max(fits, default=0) >= _FOUND_IOU:
            found.append(own)
            rightly += left.pop(int(np.argmax(fits))).name == own["class"]
    handled = [sum(own.get("handled", False) for own in some) for some in (found, truth)]
    return ["{} of {}".format(*handled), len(found), rightly, len(left)]


def _fit(reader: Reader, lane: Place, boxes: dict[str, list[int]]) -> float:
    labels = ((reader.annotation(lane._replace(frame=int(second) * FRAME_RATE)), box) for second, box in boxes.items())
    return max(
        (float(box_ious(box_of(own.rle), np.array([box]))[0]) for own, box in labels if own and own.rle), default=0
    )
