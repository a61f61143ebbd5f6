"""What the models add after a person's edit: the object in the other views, and its description."""

from dataclasses import dataclass
from time import sleep
from typing import Any, NamedTuple

from app.errors import UserError
from app.masks.rle import Rle, mask_to_rle, rle_to_query
from app.project import Annotation, How, Place, Reader, State, TakeObject, UndoStep, View
from app.workflows.propagate.hints import gather
from app.workflows.runtime.jobs import Job
from app.workflows.runtime.workspace import Workspace
from model_zoo import Candidate, Hints, Match, Matcher
from model_zoo.arrays import Image, Mask
from model_zoo.describer.phrases import to_phrase
from model_zoo.registry import MATCHERS
from model_zoo.runtime.priority import Urgency

ALTERNATIVES = 5
DOUBTFUL_BELOW = 0.5
_WHILE_THE_PAGE_PAINTS = 0.025
"""Seconds. On two cores, a model that starts at once holds up the browser."""
Frames = dict[int, int]
"""The frame of each view, by view id, at one moment."""


class Query(NamedTuple):
    view: View
    frame: int
    rle: Rle

    def arrays(self, workspace: Workspace) -> tuple[Image, Mask]:
        image = workspace.picture(self.view, self.frame)
        return image, rle_to_query(self.rle, image.shape)


@dataclass(frozen=True)
class Opinion:
    matcher: str
    view_id: int
    visible: bool
    score: float
    mask: dict[str, Any]


def match(workspace: Workspace, step: UndoStep, object_id: int, frames: Frames, view_id: int) -> None:
    """Find the object in each view that has no mask of it, or only an earlier match from this view."""

    def work(job: Job) -> None:
        sleep(_WHILE_THE_PAGE_PAINTS)
        source = Place(object_id, view_id, frames[view_id])
        for target_id in frames.keys() - {view_id}:
            place = Place(object_id, target_id, frames[target_id])
            with workspace.project.read() as reader:
                query, thing, target = _query(reader, source), reader.object(object_id), reader.view(target_id)
                if query is None or thing.deleted or not _is_open(reader.annotation(place), view_id):
                    continue
            matcher = workspace.models.matcher()
            picture = workspace.picture(target, place.frame)
            hints = gather(workspace, place, source, picture.shape) if matcher.uses_hints else None
            found = _ask(workspace, matcher, query, thing, picture, hints)
            suggestion = _suggestion(found, matcher, view_id)
            with workspace.project.write() as writer:
                if job.cancelled or _query(writer, source) != query:
                    return
                if _is_open(writer.annotation(place), view_id):
                    writer.put(step, [(place, suggestion)])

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


def describe(workspace: Workspace, step: UndoStep, object_id: int, frames: Frames, view_id: int, anew: bool) -> None:
    """Fill in the name and description that nobody has given. With `anew`, also those that the describer gave."""

    def work(job: Job) -> None:
        sleep(2 * _WHILE_THE_PAGE_PAINTS)
        with workspace.project.read() as reader:
            query = _query(reader, Place(object_id, view_id, frames[view_id]))
        if query is None:
            return
        describer = workspace.models.describer()
        said = describer.describe(*query.arrays(workspace))
        if not said.name or job.cancelled:
            return
        free = (None, describer.name) if anew else (None,)
        with workspace.project.write() as writer:
            thing = writer.object(object_id)
            # A first description is not part of whichever stroke happened to come last.
            first = thing.described_by is None
            own = writer.begin_step(step.take_id, describer.name, "description", undoable=False) if first else step
            if thing.named_by in free:
                writer.edit_object(own, object_id, name=said.name, named_by=describer.name)
            if thing.described_by not in free:
                return
            writer.edit_object(own, object_id, description=said.sentence, described_by=describer.name)
        match_with_new_text(workspace, step, object_id, frames)

    workspace.jobs.start("Describing", work, Urgency.DESCRIBE, ("describe", object_id), step.take_id)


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
        query = None if view_id is None else _query(reader, Place(object_id, view_id, frames[view_id]))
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
            found = _ask(workspace, matcher, query, thing, workspace.picture(view, frames[view.id]))
            best = found.candidates[0]
            rle = mask_to_rle(best.mask).to_coco()
            opinions.append(Opinion(matcher.name, view.id, bool(found.visible), float(best.score), rle))
    return opinions


def with_alternatives(candidates: list[Candidate]) -> tuple[Rle, dict[str, Any]]:
    """Return the best mask, and the `extra` that lets a person pick another."""
    masks = [(mask_to_rle(candidate.mask), float(candidate.score)) for candidate in candidates[:ALTERNATIVES]]
    return masks[0][0], {"alternatives": [rle.to_coco() | {"score": score} for rle, score in masks], "choice": 0}


def _ask(
    workspace: Workspace, matcher: Matcher, query: Query, thing: TakeObject, target: Image, hints: Hints | None = None
) -> Match:
    text = to_phrase(thing.description) if matcher.uses_text else ""
    return matcher.match(*query.arrays(workspace), target, text or None, hints)


def _suggestion(found: Match, matcher: Matcher, view_id: int) -> Annotation:
    candidates = [candidate for candidate in found.candidates if candidate.mask.any()]
    rle, extra = with_alternatives(candidates) if candidates else (None, {})
    score = float(found.candidates[0].score)
    if not found.visible:
        rle, extra = None, extra | {"choice": None}
    doubtful = rle is not None and score < DOUBTFUL_BELOW
    extra |= {"query": view_id}
    return Annotation(State.SUGGESTED, rle, How.MATCHED, matcher.name, matcher.name, score, doubtful, extra)


def _is_open(now: Annotation | None, view_id: int) -> bool:
    return now is None or (now.how == How.MATCHED and now.extra.get("query") == view_id)


def _query(reader: Reader, place: Place) -> Query | None:
    now = reader.annotation(place)
    if now is None or now.rle is None or now.state != State.ACCEPTED:
        return None
    return Query(reader.view(place.view_id), place.frame, now.rle)


def _query_view(reader: Reader, object_id: int, frames: Frames) -> int | None:
    """Return the view that the suggestions came from, or else the first with an accepted mask."""
    places = {view_id: Place(object_id, view_id, frame) for view_id, frame in sorted(frames.items())}
    used = [now.extra.get("query") for place in places.values() if (now := reader.annotation(place))]
    return next((key for key in [*used, *places] if key in places and _query(reader, places[key])), None)
