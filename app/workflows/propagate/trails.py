"""Reads an object's labels as the doubt needs them, with what its views say of each other."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache, partial

import numpy as np
from numpy.typing import NDArray
from scipy.special import logit

from app.masks.run_lengths import area_and_box
from app.project import How, Mark, Place, Reader, View, flags
from app.workflows.geometry import Rig, rig_of, sighting_of
from app.workflows.propagate import agreement
from app.workflows.propagate.agreement import Offer, Option
from app.workflows.propagate.inquiry import BELIEVED
from app.workflows.propagate.origins import Origin
from app.workflows.runtime.workspace import Workspace
from app.workflows.takes.timeline import moving
from model_zoo import doubt
from model_zoo.doubt import other_views
from model_zoo.doubt.other_views import Say
from model_zoo.doubt.trail import Flags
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
        fixed = [each.view.role == "exo" for each in found]
        place = partial(_place, reader, object_id, found, rig) if rig else None
        compared = other_views.compare([each.trail for each in found], fixed, place)
    return [replace(each, trail=trail) for each, trail in zip(found, compared, strict=True)]


def _read_view(workspace: Workspace, reader: Reader, object_id: int, view: View) -> ViewTrail:
    frames: list[int] = []
    revisions, weighable, flagged, recorder = [], [], {}, doubt.Recorder()
    time_of = lru_cache(2)(lambda frame: workspace.time_of(view, frame))
    for label in flags.labels(reader, object_id, view.id):
        if len(frames) % _BETWEEN_PAUSES == 0:
            give_way()
        frames.append(label.frame)
        revisions.append(label.revision)
        weighable.append(label.how.by_model and "evidence" in label.extra)
        if label.mark == Mark.DOUBTFUL:
            flagged[label.revision] = label.extra.get("doubt")
        seed = Origin(*label.extra["origin"]).seed if "origin" in label.extra else label.frame
        evidence = label.extra.get("evidence", {})
        extent = doubt.Extent.of(*area_and_box(label.rle), label.rle.width) if label.rle else doubt.Extent()
        recorder.add(doubt.Step(time_of(label.frame), time_of(seed), extent, _is_answer(label), evidence))
    return ViewTrail(view, recorder.trail(), np.array(frames), np.array(revisions), np.array(weighable, bool), flagged)


def _is_answer(label: flags.Label) -> bool:
    """A range takes in sure suggestions unseen, so they cannot vouch for the doubtful ones that it left."""
    unseen = label.how == How.ACCEPTED_IN_RANGE and label.mark != Mark.DOUBTFUL
    return not (label.how.by_model or unseen)


def _place(
    reader: Reader, object_id: int, found: list[ViewTrail], rig: Rig, says: Mapping[int, Say]
) -> dict[int, float]:
    """A mask is borne out as far as the other views raise its odds; an absence, if they put the object out of view."""
    give_way()
    places = {
        view: Place(object_id, found[view].view.id, int(found[view].frames[say.step])) for view, say in says.items()
    }
    options = {
        view: Option(sighting_of(place.view_id, place.frame, label.rle), says[view].trust)
        for view, place in places.items()
        if says[view].trust and (label := reader.annotation(place)) and label.rle
    }
    chances = agreement.weigh([Offer([option], 0) for option in options.values()], rig)
    support, believed = {}, []
    for (view, option), (chance,) in zip(options.items(), chances, strict=True):
        support[view] = float(np.tanh((logit(min(chance, 1)) - logit(option.chance)) / 2))
        believed += [option.sighting] if chance > BELIEVED else []
    for view in places.keys() - options.keys():
        expected = rig.expect(believed, places[view].view_id, places[view].frame)
        support[view] = float(expected is not None and expected.kind == "out_of_view")
    return support
