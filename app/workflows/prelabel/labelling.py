"""Pre-labels one take: outlines its boxes, finds its objects, and tracks them in every view, all as suggestions."""

from typing import Any

import numpy as np
from pydantic import BaseModel, ConfigDict

from app.project import Place, Reader, UndoStep, View
from app.project.prelabellings import prelabelling_of, record
from app.project.prompts import prompted_objects
from app.project.records import PRELABELLED
from app.workflows import describe, propagate
from app.workflows.describe import examples
from app.workflows.describe.examples import Chooser
from app.workflows.prelabel.outlines import outline_prompts
from app.workflows.prelabel.search import Find, Search
from app.workflows.prelabel.wanted import Wanted
from app.workflows.propagate import Schedule
from app.workflows.runtime.progress import Progress
from app.workflows.runtime.workspace import Workspace

_PERIOD_FRAMES, _BETWEEN_LOOKS = 30, 1.0
_SEARCH_SHARE = 0.4
"""About how much of a take's time goes on finding its objects."""


class Request(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    class_ids: tuple[int, ...] | None = None
    """None is the project's whole list or, if it has none, whatever is handled."""
    every: float | None = 1.0
    """Seconds between labelled frames. None labels every frame."""
    most: int = 8
    """How many objects are found in each half minute of a take, the handled ones first."""
    find: bool | None = None
    """Whether to look for objects. None does, but in a take that came with boxes or points."""
    listed: str = ""
    """Stands for the project's list, so that a take is searched again when that has changed."""

    def looks_for_objects(self, reader: Reader, take_id: int) -> bool:
        return not prompted_objects(reader, take_id) if self.find is None else self.find

    @property
    def stored(self) -> dict[str, Any]:
        return self.model_dump(mode="json")


def label_take(
    workspace: Workspace, step: UndoStep, request: Request, chooser: Chooser | None, progress: Progress
) -> None:
    """Work on the calling thread. `progress` may raise to stop it, and another call goes on from there."""
    take_id = step.take_id
    with workspace.project.read() as reader:
        reader.live_take(take_id)
        views, prompted = reader.views(take_id), prompted_objects(reader, take_id)
        before = prelabelling_of(reader, take_id)
        has_searched = before is not None and (before.status, before.request) == ("tracking", request.stored)
        searches = request.looks_for_objects(reader, take_id) and not has_searched
    outlined = _SEARCH_SHARE * (bool(prompted) / (1 + searches))
    outline_prompts(workspace, step, _part(progress, 0, outlined))
    if searches:
        wanted = Wanted.of(workspace, chooser, request.class_ids)
        _search(workspace, step, request, wanted, views[0], _part(progress, outlined, _SEARCH_SHARE))
    with workspace.project.write() as writer:
        record(writer, take_id, "tracking", request.stored)
        found = [thing.id for thing in writer.objects(take_id) if PRELABELLED in thing.extra]
    if len(views) > 1 or views[0].frame_count > 1:
        propagate.run(workspace, step, [*prompted, *found], Schedule(request.every), _part(progress, _SEARCH_SHARE, 1))


def _search(
    workspace: Workspace, step: UndoStep, request: Request, wanted: Wanted, view: View, progress: Progress
) -> None:
    """Things are largest in an ego view, so the search is made there. The other views get them by matching."""
    periods = _periods(workspace, view, request.every)
    for number, frames in enumerate(periods):
        share = _part(progress, number / len(periods), (number + 1) / len(periods))
        for find in Search(workspace, wanted, view, frames).run(request.most, share):
            _add_object(workspace, step, wanted, view, find)


def _periods(workspace: Workspace, view: View, every: float | None) -> list[list[int]]:
    """Return the frames to look at, about a second apart. They are among those to be labelled."""
    every = _BETWEEN_LOOKS if every is None else every * max(round(_BETWEEN_LOOKS / every), 1)
    frames = Schedule(every).due(workspace, view)
    frames = frames if len(frames) else workspace.clip(view).frames[:1]
    return [part.tolist() for part in np.array_split(frames, max(round(len(frames) / _PERIOD_FRAMES), 1))]


def _add_object(workspace: Workspace, step: UndoStep, wanted: Wanted, view: View, find: Find) -> None:
    classifier, ranking = wanted.classifier, find.verdict.ranking
    noun = wanted.chooser.class_of(ranking[0][0]).name if wanted.chooser else None
    said = classifier.describe(*find.sights[0], find.sights[1:], noun)
    drawn_by = f"{workspace.models.segmenter().name}, from a box by {wanted.finder.name}"
    with workspace.project.write() as writer:
        object_id = writer.add_object(step, said.name, classifier.name, {PRELABELLED: True})
        writer.edit_object(step, object_id, description=said.sentence, described_by=classifier.name)
        if ranking:
            describe.suggest_class(writer, step, writer.object(object_id), ranking, classifier.name)
        seed = propagate.seed(find.trial.start.rle, drawn_by, find.verdict.chance)
        writer.put(step, [(Place(object_id, view.id, find.trial.start.frame), seed)])
    examples.looks_of(workspace, classifier.name).put({str(object_id): find.look})


def _part(progress: Progress, start: float, end: float) -> Progress:
    return lambda done, total: progress(start + (end - start) * done / (total or 1), 1)
