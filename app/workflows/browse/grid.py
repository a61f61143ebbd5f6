"""The project's masks, a page of tiles at a time. No model runs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from app.project import Mark, Place, Reader
from app.project.classes import class_list
from app.project.mask_search import Search, count_fitting, fitting_masks, fitting_objects, typical_mask
from app.project.team import Assignments
from app.workflows.runtime.ids import Id
from app.workflows.runtime.workspace import Workspace
from app.workflows.viewer.close_ups import Box, window_on
from app.workflows.viewer.colours import colours_of
from app.workflows.viewer.questions import reason_of

PAGE = 60
_MARKS = {
    "": (Mark.ACCEPTED, Mark.SUGGESTED, Mark.DOUBTFUL),
    "accepted": (Mark.ACCEPTED,),
    "suggested": (Mark.SUGGESTED, Mark.DOUBTFUL),
    "doubtful": (Mark.DOUBTFUL,),
    "not_visible": (Mark.NOT_VISIBLE, Mark.SUGGESTED_NOT_VISIBLE),
}
Text = Annotated[str, Field(max_length=2000)]


class Filter(BaseModel):
    state: Literal["", "accepted", "suggested", "doubtful", "not_visible"] = ""
    class_id: Id | Literal["none"] | None = Field(None, alias="class")
    name: Text = ""
    person: Text | None = None
    take: Id | None = None
    show: Literal["", "objects", "odd"] = ""
    """Every mask, or one of each object."""

    @property
    def search(self) -> Search:
        class_id = self.class_id if isinstance(self.class_id, int) else None
        return Search(_MARKS[self.state], class_id, self.class_id == "none", self.name.strip(), self.person, self.take)


@dataclass(frozen=True)
class Tile:
    revision: int
    take_id: int
    take: str
    object_id: int
    name: str
    object_class: dict[str, Any] | None
    colour: str
    view_id: int
    view: dict[str, Any]
    frame: int
    time: float
    window: Box
    mark: str
    rle: dict[str, Any] | None
    author: str
    score: float | None
    reason: str | None


def page(workspace: Workspace, wanted: Filter, after: Place | None) -> list[Tile]:
    """Return the tiles that follow a place. Fewer than `PAGE` are the last."""
    found: list[tuple[Place, int]] = []
    search, first = wanted.search, after.object_id + bool(wanted.show) if after else 0
    with workspace.project.read() as reader:
        for object_id in fitting_objects(reader, search, first):
            if wanted.show:
                found += filter(None, [typical_mask(reader, search, object_id)])
            else:
                found += fitting_masks(reader, search, object_id, after, PAGE - len(found))
            if len(found) == PAGE:
                break
        return _tiles(workspace, reader, found)


def of_objects(workspace: Workspace, wanted: Filter, object_ids: Iterable[int]) -> list[Tile]:
    with workspace.project.read() as reader:
        return _tiles(
            workspace, reader, [own for key in object_ids if (own := typical_mask(reader, wanted.search, key))]
        )


def at_places(workspace: Workspace, places: Iterable[Place]) -> list[Tile]:
    """Return what is there now, whatever the filter. A place with no mask, or of a deleted object, has no tile."""
    with workspace.project.read() as reader:
        is_live = cache(lambda object_id: not reader.object(object_id).deleted)
        labels = ((place, reader.annotation(place)) for place in places if is_live(place.object_id))
        return _tiles(workspace, reader, [(place, label.revision or 0) for place, label in labels if label])


def counts(workspace: Workspace, wanted: Filter) -> dict[str, Any]:
    """Count what fits, and list what there is to filter by."""
    with workspace.project.read() as reader:
        masks, objects = count_fitting(reader, wanted.search)
        return {
            "masks": masks,
            "objects": objects,
            "people": sorted(Assignments(reader).decisions()),
            "classes": [{"id": each.id, "name": each.name, "key": each.key} for each in class_list(reader)],
            "take": reader.take(wanted.take).name if wanted.take else None,
        }


def _tiles(workspace: Workspace, reader: Reader, found: Sequence[tuple[Place, int]]) -> list[Tile]:
    labels = reader.revisions([revision for _, revision in found])
    view_of, take_of = cache(reader.view), cache(reader.take)

    @cache
    def objects_in(take_id: int) -> dict[int, tuple[str, dict[str, Any] | None, str]]:
        things = reader.objects(take_id)
        classes = class_list(reader, [thing.class_id for thing in things])
        colours, described = colours_of(things, classes), {}
        for thing in things:
            own = classes.of(thing)
            kind = {"id": own.id, "name": own.name, "suggested": thing.class_suggested} if own else None
            described[thing.id] = thing.name, kind, f"#{bytes(colours[thing.id]).hex()}"
        return described

    tiles = []
    for (object_id, view_id, frame), revision in found:
        view, label = view_of(view_id), labels[revision]
        if label is None or not (thing := objects_in(view.take_id).get(object_id)):
            continue
        whose = view.take_id, take_of(view.take_id).name, object_id, *thing
        shape = {"name": view.name, "width": view.width, "height": view.height}
        where = view_id, shape, frame, workspace.time_of(view, frame), window_on(view, label.rle)
        what = label.mark.name.lower(), label.rle.to_coco() if label.rle else None, label.author, label.score
        tiles.append(Tile(revision, *whose, *where, *what, reason_of(label) if label.doubtful else None))
    return tiles
