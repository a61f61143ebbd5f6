"""Finds the object of one mask in the other views of its moment."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from operator import eq
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.masks.rle import Rle, mask_to_rle, rle_to_query
from app.media.proxies import is_slow
from app.project import Annotation, How, Place, Reader, State, TakeObject, UndoStep, View
from app.workflows import geometry
from app.workflows.annotate.placement import DOUBTFUL_BELOW, Placement
from app.workflows.geometry import Rig
from app.workflows.propagate.hints import gather
from app.workflows.propagate.moment import Moment
from app.workflows.runtime.jobs import Job
from app.workflows.runtime.workspace import Workspace
from app.workflows.takes.timeline import moving
from model_zoo import Candidate, Hints, Match, Matcher
from model_zoo.arrays import Image, Mask
from model_zoo.describer.phrases import to_phrase
from model_zoo.reach import Reach

ALTERNATIVES = 5
Frames = dict[int, int]
"""The frame of each view, by view id, at one moment."""


class Query(NamedTuple):
    view: View
    frame: int
    rle: Rle

    def arrays(self, workspace: Workspace) -> tuple[Image, Mask]:
        image = workspace.picture(self.view, self.frame)
        return image, rle_to_query(self.rle, image.shape)


class _Outdated(Exception):
    """The query has changed, or its job was cancelled."""


@dataclass(frozen=True)
class Matching:
    workspace: Workspace
    step: UndoStep
    source: Place
    frames: Frames
    job: Job

    def run(self) -> None:
        rig = geometry.rig_of(self.workspace, self.step.take_id)
        with suppress(_Outdated):
            for view_id in self.frames.keys() - {self.source.view_id}:
                place = Place(self.source.object_id, view_id, self.frames[view_id])
                self._look(place, self._placement(rig).where(place) if rig else None, self._is_open)
            if rig:
                self._weigh(rig)
                if self._look_again(rig):
                    self._weigh(rig)

    def _is_open(self, now: Annotation | None) -> bool:
        return now is None or (now.how == How.MATCHED and now.extra.get("query") == self.source.view_id)

    def _look_again(self, rig: Rig) -> bool:
        """Where a view has no sure match, look where the others put the object. Say whether that was anywhere new."""
        placement, looked = self._placement(rig), False
        for place, unsure in placement.unsure.items():
            where, first = placement.where(place, by_matches=True), placement.where(place)
            if where is None or not self.workspace.models.matcher().uses_hints:
                continue
            if first is None or not self._is_open(unsure) or not np.array_equal(where, first):
                self._look(place, where, partial(eq, unsure))
                looked = True
        return looked

    def _look(
        self, place: Place, where: NDArray[np.float32] | None, is_open: Callable[[Annotation | None], bool]
    ) -> None:
        workspace = self.workspace
        with workspace.project.read() as reader:
            query, thing = query_at(reader, self.source), reader.object(place.object_id)
            target = reader.view(place.view_id)
            if query is None or thing.deleted or not is_open(reader.annotation(place)):
                return
        matcher = workspace.models.matcher()
        picture = workspace.picture(target, place.frame)
        hints = None
        if matcher.uses_hints:
            hints = replace(gather(workspace, place, self.source, picture.shape), where=where)
        suggestion = _suggestion(ask(workspace, matcher, query, thing, picture, hints), matcher, self.source.view_id)
        with workspace.project.write() as writer:
            if self.job.cancelled or query_at(writer, self.source) != query:
                raise _Outdated
            if is_open(writer.annotation(place)):
                writer.put(self.step, [(place, suggestion)])

    def _weigh(self, rig: Rig) -> None:
        placement = self._placement(rig)
        if changes := placement.weighed(self._reaches):
            with self.workspace.project.write() as writer:
                if self.job.cancelled:
                    raise _Outdated
                untouched = [place for place in changes if writer.annotation(place) == placement.matched[place]]
                writer.put(self.step, [(place, changes[place]) for place in untouched])

    @cached_property
    def _reaches(self) -> dict[int, Reach | None]:
        """What the wearer sees is often at the wearer's hands. Videos that are slow to seek in are left out."""
        workspace, frames = self.workspace, self.frames
        with workspace.project.read() as reader:
            source, views = reader.view(self.source.view_id), reader.views(self.step.take_id)
        if source.role != "ego":
            return {}
        moment = Moment(workspace, source.take_id, workspace.time_of(source, self.source.frame), None)
        clips = [(view, workspace.clip(view)) for view in moving(views) if view.id in frames]
        return {
            view.id: moment.reach(view)
            for view, clip in clips
            if not is_slow(clip) or workspace.frames.reduced(clip, frames[view.id])
        }

    def _placement(self, rig: Rig) -> Placement:
        with self.workspace.project.read() as reader:
            return Placement(reader, rig, self.source.object_id, self.frames)


def with_alternatives(candidates: list[Candidate]) -> tuple[Rle, dict[str, Any]]:
    """Return the best mask, and the `extra` that lets a person pick another."""
    masks = [(mask_to_rle(candidate.mask), float(candidate.score)) for candidate in candidates[:ALTERNATIVES]]
    return masks[0][0], {"alternatives": [rle.to_coco() | {"score": score} for rle, score in masks], "choice": 0}


def ask(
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


def query_at(reader: Reader, place: Place) -> Query | None:
    now = reader.annotation(place)
    if now is None or now.rle is None or now.state != State.ACCEPTED:
        return None
    return Query(reader.view(place.view_id), place.frame, now.rle)
