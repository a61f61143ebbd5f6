"""Reads an object's labels as the doubt needs them, with what its views say of each other."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from app.masks.run_lengths import area_and_box
from app.project import How, Mark, Place, Reader, View, flags
from app.workflows.geometry import Rig, Sighting, rig_of, sighting_of
from app.workflows.propagate.lanes import Origin
from app.workflows.runtime.workspace import Workspace
from app.workflows.takes.timeline import moving
from model_zoo import doubt
from model_zoo.doubt import other_views
from model_zoo.doubt.trail import NO_BOX, Flags
from model_zoo.runtime.priority import give_way

_BETWEEN_PAUSES = 1000
"""Labels that are read before more urgent work gets its turn."""


@dataclass(frozen=True)
class ViewTrail:
    view: View
    trail: doubt.Trail
    frames: NDArray[np.int64]
    revisions: NDArray[np.int64]
    weighable: Flags
    """Which are models' suggestions that came with evidence. Any other keeps the flag that it has."""
    flagged: dict[int, object]
    """What is stored with each doubtful one, by revision."""


def read(workspace: Workspace, take_id: int, object_id: int) -> list[ViewTrail]:
    """Return the trail of each video in which the object has labels; none if there is nothing to weigh."""
    rig = rig_of(workspace, take_id)
    with workspace.project.read() as reader:
        if not flags.has_evidence(reader, object_id):
            return []
        found = [_read_view(workspace, reader, object_id, view) for view in moving(reader.views(take_id))]
        if not (found := [each for each in found if len(each.trail)]):
            return []
        trails = [each.trail for each in found]
        trust = [1 - doubt.judge(trail).chances for trail in trails]
        fixed = [each.view.role == "exo" for each in found]
        compared = other_views.compare(trails, trust, fixed, rig and _fits(reader, object_id, found, rig))
    return [replace(each, trail=trail) for each, trail in zip(found, compared, strict=True)]


def _read_view(workspace: Workspace, reader: Reader, object_id: int, view: View) -> ViewTrail:
    frames, revisions, weighable, flagged = [], [], [], {}
    time_of = lru_cache(2)(lambda frame: workspace.time_of(view, frame))

    def steps() -> Iterator[doubt.Step]:
        for label in flags.labels(reader, object_id, view.id):
            if len(frames) % _BETWEEN_PAUSES == 0:
                give_way()
            frames.append(label.frame)
            revisions.append(label.revision)
            weighable.append(label.how.by_model and "evidence" in label.extra)
            if label.mark == Mark.DOUBTFUL:
                flagged[label.revision] = label.extra.get("doubt")
            seed = Origin(*label.extra["origin"]).seed if "origin" in label.extra else label.frame
            extent = _extent(label)
            yield doubt.Step(
                time_of(label.frame), time_of(seed), *extent, _is_answer(label), label.extra.get("evidence", {})
            )

    trail = doubt.Trail.of(steps())
    return ViewTrail(view, trail, np.array(frames), np.array(revisions), np.array(weighable, bool), flagged)


def _extent(label: flags.Label) -> tuple[float, tuple[float, ...]]:
    if label.rle is None:
        return 0, NO_BOX
    area, box = area_and_box(label.rle)
    return area / label.rle.width**2, tuple(length / label.rle.width for length in box)


def _is_answer(label: flags.Label) -> bool:
    """A range takes in sure suggestions unseen, so they cannot vouch for the doubtful ones that it left."""
    unseen = label.how == How.ACCEPTED_IN_RANGE and label.mark != Mark.DOUBTFUL
    return not (label.how.by_model or unseen)


def _fits(reader: Reader, object_id: int, found: list[ViewTrail], rig: Rig) -> other_views.Fits:
    @lru_cache(len(found))
    def sighting(view: int, step: int) -> Sighting | None:
        place = Place(object_id, found[view].view.id, int(found[view].frames[step]))
        label = reader.annotation(place) if rig.knows(place.view_id, place.frame) else None
        return sighting_of(place.view_id, place.frame, label.rle) if label and label.rle else None

    def fits(view: int, step: int, other_view: int, other_step: int) -> float:
        give_way()
        one, other = sighting(view, step), sighting(other_view, other_step)
        if one is None or other is None:
            return 0
        return 1 if rig.misfit([one, other]) <= 1 else -1

    return fits
