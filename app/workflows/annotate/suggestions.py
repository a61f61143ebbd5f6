"""What the models add after a person's edit: the object in the other views, and its description."""

from dataclasses import dataclass
from time import sleep
from typing import Any

from app.errors import UserError
from app.masks.rle import mask_to_rle
from app.project import Place, Reader, UndoStep, View
from app.workflows import describe as describing
from app.workflows.annotate.matching import Frames, Matching, Query, ask, query_at
from app.workflows.geometry import estimates
from app.workflows.runtime.jobs import Job
from app.workflows.runtime.workspace import Workspace
from model_zoo import Candidate
from model_zoo.arrays import Image
from model_zoo.registry import MATCHERS
from model_zoo.runtime.priority import Urgency, give_way

_WHILE_THE_PAGE_PAINTS = 0.025
"""Seconds. On two cores, a model that starts at once holds up the browser."""


@dataclass(frozen=True)
class Opinion:
    matcher: str
    view_id: int
    visible: bool
    score: float
    mask: dict[str, Any]


def match(workspace: Workspace, step: UndoStep, object_id: int, frames: Frames, view_id: int) -> None:
    """Find the object in each view that has no mask of it, or only an earlier match from this view.

    Where the cameras are known, the matches in all views are then made to agree with the accepted masks and each other.
    """

    def work(job: Job) -> None:
        sleep(_WHILE_THE_PAGE_PAINTS)
        Matching(workspace, step, Place(object_id, view_id, frames[view_id]), frames, job).run()
        estimates.start_if_due(workspace, step.take_id)

    workspace.jobs.start("Matching", work, Urgency.MATCH, ("match", object_id, view_id, frames[view_id]), step.take_id)


def match_with_new_text(workspace: Workspace, step: UndoStep, object_id: int, frames: Frames) -> None:
    def work(_: Job) -> None:
        with workspace.project.read() as reader:
            view_id = _query_view(reader, object_id, frames)
        if view_id is not None and workspace.models.matcher().uses_text:
            match(workspace, step, object_id, frames, view_id)

    workspace.jobs.start("Matching", work, Urgency.MATCH, take_id=step.take_id)


def match_at(workspace: Workspace, query: Query, target: Image, point: tuple[int, int]) -> list[Candidate]:
    """Return masks at a point where the person says the object is, the one most like the query first."""
    kind = MATCHERS.find(workspace.models.matcher_in_use()[0])
    if kind and kind.ranks_clicks:
        return workspace.models.matcher(kind.name).match_at(*query.arrays(workspace), target, point)
    return workspace.models.segmenter().click(target, point)


def describe(workspace: Workspace, step: UndoStep, object_id: int, frames: Frames, anew: bool) -> None:
    """Fill in the class, name and description that nobody has given, once the matches are there to help."""

    def work(_: Job) -> None:
        sleep(2 * _WHILE_THE_PAGE_PAINTS)
        give_way()
        if describing.describe(workspace, object_id, frames, step if anew else None):
            match_with_new_text(workspace, step, object_id, frames)

    with workspace.project.read() as reader:
        if not (anew or describing.may_add_to(reader, reader.object(object_id))):
            return
    # A stroke that only touches the mask up must not cancel the job that is to describe it anew.
    workspace.jobs.start("Describing", work, Urgency.DESCRIBE, ("describe", object_id, anew), step.take_id)


def resume(workspace: Workspace, step: UndoStep, views: list[View]) -> None:
    """Match from the mask that `step` drew, if a view still has none."""
    source = next((view for view in views if view.id == step.view_id), None)
    if source is None or step.object_id is None or step.frame is None:
        return
    time = workspace.time_of(source, step.frame)
    frames = {view.id: frame for view in views if (frame := workspace.frame_at(view, time)) is not None}
    with workspace.project.read() as reader:
        empty = {key: at for key, at in frames.items() if reader.annotation(Place(step.object_id, key, at)) is None}
    if empty:
        match(workspace, step, step.object_id, empty | {source.id: step.frame}, source.id)


def compare(workspace: Workspace, object_id: int, frames: Frames) -> list[Opinion]:
    """Ask the matcher in use and the next one about one query. Nothing is stored."""
    with workspace.project.read() as reader:
        thing, view_id = reader.object(object_id), _query_view(reader, object_id, frames)
        query = None if view_id is None else query_at(reader, Place(object_id, view_id, frames[view_id]))
        targets = [view for view in reader.views(thing.take_id) if view.id in frames and view.id != view_id]
    if query is None:
        raise UserError("The object needs an accepted mask in one view, to be matched from.")
    models = workspace.models
    # The default comes last whichever is in use, so that it keeps its colour.
    names = sorted([models.matcher_in_use()[0], models.next_matcher()], key=lambda name: name == MATCHERS.default.name)
    for name in names:
        models.require(name)
    opinions = []
    for matcher in [models.matcher(name) for name in names]:
        for view in targets:
            found = ask(workspace, matcher, query, thing, workspace.picture(view, frames[view.id]))
            best = found.candidates[0]
            rle = mask_to_rle(best.mask).to_coco()
            opinions.append(Opinion(matcher.name, view.id, bool(found.visible), float(best.score), rle))
    return opinions


def _query_view(reader: Reader, object_id: int, frames: Frames) -> int | None:
    """Return the view that the suggestions came from, or else the first with an accepted mask."""
    places = {view_id: Place(object_id, view_id, frame) for view_id, frame in sorted(frames.items())}
    used = [now.extra.get("query") for place in places.values() if (now := reader.annotation(place))]
    return next((key for key in [*used, *places] if key in places and query_at(reader, places[key])), None)
