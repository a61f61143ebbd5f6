"""Propagation into the other view beside matching frame by frame, at every labelled moment of the videos.

Propagation is given one view's first masks. The matcher alone is given that view's true mask at each moment or, where
the object is hidden there, the first one.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from app.masks.rle import mask_to_rle
from app.project import Annotation, How, Place, State
from app.workflows import propagate
from app.workflows.runtime.workspace import Workspace
from benchmarks.simulated import tasks
from benchmarks.simulated.hand import quality
from benchmarks.simulated.page import Page
from benchmarks.simulated.tasks import Key, Task
from model_zoo.arrays import iou


def main(data: Path) -> None:
    with tempfile.TemporaryDirectory() as folder, Workspace(Path(folder)) as workspace:
        report(
            pd.DataFrame(row for task in tasks.videos(data) for view in (0, 1) for row in cases(workspace, task, view))
        )


def report(found: pd.DataFrame) -> None:
    print("| Masks | Cases | Matched alone | With the video | Gain |\n|---|---|---|---|---|")
    shown = found[found["visible"]]
    for name, some in (
        ("Ego to exo, IoU", shown[shown["view"] == 1]),
        ("Exo to ego, IoU", shown[shown["view"] == 0]),
        ("Both, IoU", shown),
        ("Both, first frames only, IoU", shown[shown["time"] == 0]),
        ("Hidden objects called not visible, %", found[~found["visible"]]),
    ):
        alone, video = 100 * some[["alone", "video"]].mean()
        print(f"| {name} | {len(some)} | {alone:.1f} | {video:.1f} | {video - alone:+.1f} |")
    for name, some in (("wrong", found[found["video"] < 0.5]), ("right", found[found["video"] >= 0.5])):
        print(f"Flagged as doubtful: {some['doubtful'].sum()} of {len(some)} {name} answers.")


def cases(workspace: Workspace, task: Task, source: int) -> Iterator[dict[str, object]]:
    page = Page(workspace, task.add_to(workspace))
    first = {key.name: mask for key, mask in task.truth.items() if key[::2] == (0, source) and mask is not None}
    with workspace.project.write() as writer:
        step = writer.begin_step(page.take_id, "benchmark", "labels")
        ids = {name: writer.add_object(step, name) for name in first}
        for name, mask in first.items():
            given = Annotation(State.ACCEPTED, mask_to_rle(mask), How.IMPORTED, "benchmark")
            writer.put(step, [(Place(ids[name], page.views[source].id, 0), given)])
    propagate.start(workspace, page.take_id, list(ids.values()), task.every, end=task.times[-1]).wait()
    for key, truth in task.truth.items():
        if key.view == source or key.name not in ids:
            continue
        beside = task.truth.get(Key(key.time, key.name, source))
        query = (
            (page.picture(source, 0), first[key.name]) if beside is None else (page.picture(source, key.time), beside)
        )
        match = workspace.models.matcher().match(*query, page.picture(key.view, key.time))
        alone = not match.visible if truth is None else match.visible * iou(match.candidates[0].mask, truth)
        found = page.shown(ids[key.name], key.view, key.time)
        assert found
        scores = {"alone": float(alone), "video": quality(found, truth), "doubtful": found.doubtful}
        yield {"take": task.name, **key._asdict(), "visible": truth is not None, **scores}
