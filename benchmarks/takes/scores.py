"""Scores a project's results against the truth.

- IoU is the mean over visible objects. One with no mask counts as 0.
- A mask is on the wrong object if the object is hidden, or if their IoU is under 0.1.
- A miss is a visible object with no mask.
- A result is bad if its IoU is under 0.5 or its visibility is wrong, and else good. A bad mask is such a result with a
  mask. A frame with no result is an unflagged "not visible".
"""

import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from app.masks.rle import rle_to_mask
from app.project import Place
from app.workflows.runtime.workspace import Workspace
from app.workflows.takes import find_take
from benchmarks.takes.truth import FRAME_RATE, Take, Where
from model_zoo.arrays import Mask

WRONG_IOU = 0.1
BAD_IOU = 0.5


class Result(NamedTuple):
    mask: Mask | None
    flagged: bool


def results(project: Path, take: Take) -> dict[Where, Result]:
    # Opening an older project would upgrade it.
    with tempfile.TemporaryDirectory() as folder, Workspace(shutil.copytree(project, Path(folder, "copy"))) as copy:
        described = find_take(copy, take.name)
        views = {view.path.stem: view for view in described.views}
        found = {}
        with copy.project.read() as reader:
            ids = {thing.name: thing.id for thing in reader.objects(described.take.id)}
            for where in take.labels:
                view = views[where.view]
                shown = reader.annotation(Place(ids[where.name], view.id, where.second * FRAME_RATE))
                mask = rle_to_mask(shown.rle, (view.height, view.width)) if shown and shown.rle else None
                found[where] = Result(mask, bool(shown and shown.doubtful))
    return found


def rows(take: Take, found: dict[Where, Result]) -> Iterator[dict[str, object]]:
    for where, (mask, flagged) in found.items():
        label = take.labels[where]
        if label.can_judge(mask):
            place = {"take": take.name, **where._asdict(), "ego": where.view == take.ego}
            seen = {"visible": label.mask is not None, "masked": mask is not None}
            yield place | seen | {"iou": label.overlap(mask), "flagged": flagged}


def report(scored: pd.DataFrame) -> None:
    print("| Take | Views | Code | IoU | Wrong object | Misses | Flagged: bad results | Bad masks | Good results |")
    print("|---|---|---|---|---|---|---|---|---|")
    groups = [(str(name), some) for name, some in scored.groupby("take", sort=False)]
    if len(groups) > 1:
        groups.append(("All", scored))
    for name, take in groups:
        for views, some in (("all", take), ("ego", take[take["ego"]]), ("exo", take[~take["ego"]])):
            for code, own in some.groupby("code", sort=False):
                print(f"| {name} | {views} | {code} | {' | '.join(_figures(own))} |")


def _figures(scored: pd.DataFrame) -> list[str]:
    visible, masked, bad = scored[scored["visible"]], scored[scored["masked"]], scored["iou"] < BAD_IOU
    flagged = scored["flagged"]
    counts = masked["iou"] < WRONG_IOU, ~visible["masked"], flagged[bad], flagged[bad & scored["masked"]], flagged[~bad]
    return [f"{100 * visible['iou'].mean():.1f}", *(f"{some.sum()} of {len(some)}" for some in counts)]
