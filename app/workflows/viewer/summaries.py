"""What there is to see of a take: its views, and its objects and masks at one moment."""

from dataclasses import dataclass
from itertools import islice
from typing import Any

from app.formats.names import folded
from app.project import Annotation, Place, Reader, Role, Take, View
from app.project.attributes import AttributeValue
from app.project.classes import class_list, list_version
from app.project.comments import last_change
from app.project.team import Assignments, Status
from app.workflows.runtime.workspace import Workspace
from app.workflows.takes import labels
from app.workflows.team import notices
from app.workflows.viewer import values
from app.workflows.viewer.colours import colours_of
from app.workflows.viewer.questions import reason_of
from app.workflows.viewer.targets import all_targets

LISTED_TAKES = 50
LISTED_VERSIONS = 60


@dataclass(frozen=True)
class ViewSummary:
    id: int
    name: str
    role: Role
    width: int
    height: int
    frame_count: int
    start: float
    end: float


@dataclass(frozen=True)
class TakeSummary:
    id: int
    name: str
    views: list[ViewSummary]
    start: float
    end: float
    previous: int | None
    next: int | None
    layout: str
    first_label: float | None


@dataclass(frozen=True)
class Contents:
    revision: int
    objects: list[dict[str, Any]]
    masks: list[dict[str, Any]]
    undo: str | None
    redo: str | None
    assignee: str | None
    status: Status
    selected: int | None
    """The object that the alternatives and the targets are of."""
    targets: dict[int, dict[str, int | None]]
    """The view that each key would act on, for each view that the pointer may be in."""
    notices: list[str]
    removed: bool
    layout: str
    """The take's summary is out of date unless it has the same."""
    values: list[AttributeValue]
    """The selected object's attribute values that hold at this moment."""
    list_version: int
    """Of the classes and attributes, which the page fetches again when it changes."""
    comments_version: float


def find_takes(workspace: Workspace, containing: str = "") -> list[Take]:
    with workspace.project.read() as reader:
        return reader.takes(containing, LISTED_TAKES)


def open_take(workspace: Workspace, take_id: int | None) -> TakeSummary | None:
    """Return the take or, if it is gone, the nearest one. None if the project has no takes."""
    with workspace.project.read() as reader:
        take = reader.take_beside((take_id or 0) - 1, forwards=True) or reader.take_beside(take_id or 0, False)
        if take is None:
            return None
        views = reader.views(take.id)
        before, after = (other.id if (other := reader.take_beside(take.id, way)) else None for way in (False, True))
    summaries = [_summary(workspace, view) for view in views]
    moving = [view for view in summaries if view.frame_count > 1] or summaries[:1]
    start, end = min((view.start for view in moving), default=0), max((view.end for view in moving), default=0)
    first_label = labels.first(workspace, views)
    return TakeSummary(take.id, take.name, summaries, start, end, before, after, _layout(take, views), first_label)


def contents(workspace: Workspace, take_id: int, frames: dict[int, int], selected: int | None = None) -> Contents:
    """Return the take's objects, and their masks in each view's frame. Only `selected` gets its alternatives."""
    with workspace.project.read() as reader:
        in_force = {view_id: reader.versions_at(take_id, view_id, frame) for view_id, frame in frames.items()}
        masks = [
            {"object_id": object_id, "view_id": view_id, **_shown(version.annotation, object_id == selected)}
            for view_id, versions in in_force.items()
            for object_id, version in sorted(versions.items())
            if version.annotation
        ]
        take, views = reader.take(take_id), reader.views(take_id)
        own = {view.id: in_force[view.id].get(selected or 0) for view in views if view.id in frames}
        steps = reader.step_to_undo(take_id, workspace.author), reader.step_to_redo(take_id, workspace.author)
        undo, redo = (step.label if step else None for step in steps)
        return Contents(
            reader.last_revision(),
            _objects(reader, take_id, selected),
            masks,
            undo,
            redo,
            *Assignments(reader).of(take_id),
            targets=all_targets({view_id: version and version.annotation for view_id, version in own.items()}),
            notices=notices.waiting(reader, workspace.author, take_id),
            removed=take.removed,
            layout=_layout(take, views),
            selected=selected,
            values=values.holding(workspace, reader, views, frames, selected),
            list_version=list_version(reader),
            comments_version=last_change(reader, take_id),
        )


def nearby_masks(
    workspace: Workspace, views: list[View], frames: dict[int, int], own: Contents
) -> list[dict[str, Any]]:
    """Return the masks of frames close by, each with its frame, for the objects that have no label in these."""
    masks, object_ids = [], {thing["id"] for thing in own.objects}
    with workspace.project.read() as reader:
        for view in views:
            lacking = object_ids - {mask["object_id"] for mask in own.masks if mask["view_id"] == view.id}
            if not lacking or view.id not in frames:
                continue
            nearest = labels.nearest_frames(workspace, reader, view, frames[view.id], lacking)
            masks += [
                {"object_id": object_id, "view_id": view.id, "frame": frame, **_shown(version.annotation, False)}
                for frame in set(nearest.values())
                for object_id, version in reader.versions_at(view.take_id, view.id, frame).items()
                if nearest.get(object_id) == frame and version.annotation and version.annotation.rle
            ]
    return masks


def history(workspace: Workspace, place: Place) -> list[dict[str, Any]]:
    """Return the latest versions of a mask, newest first."""
    with workspace.project.read() as reader:
        known = ((version, version.annotation) for version in reader.history(place) if version.annotation)
        return [_shown(each, False) | {"created": version.created} for version, each in islice(known, LISTED_VERSIONS)]


def _objects(reader: Reader, take_id: int, selected: int | None) -> list[dict[str, Any]]:
    things = reader.objects(take_id)
    classes = class_list(reader, [thing.class_id for thing in things])
    colours, shown = colours_of(things, classes), []
    for thing in things:
        row = {field: getattr(thing, field) for field in ("id", "name", "named_by", "description", "described_by")}
        row |= {"colour": f"#{bytes(colours[thing.id]).hex()}", "label": thing.name, "class": None}
        if own := classes.of(thing):
            row["class"] = {"id": own.id, "name": own.name, "by": thing.classed_by, "suggested": thing.class_suggested}
            both = thing.name if folded(thing.name).startswith(folded(own.name)) else f"{thing.name} · {own.name}"
            row["label"] = both + "?" * thing.class_suggested
        if thing.id == selected:
            row["ranking"] = thing.extra.get("class_ranking", [])
        shown.append(row)
    return shown


def _layout(take: Take, views: list[View]) -> str:
    return repr([take.name, *((view.id, view.role, view.offset, view.frame_count) for view in views)])


def _summary(workspace: Workspace, view: View) -> ViewSummary:
    start, end = (float(time) + view.offset for time in workspace.clip(view).times[[0, -1]])
    return ViewSummary(view.id, view.name, view.role, view.width, view.height, view.frame_count, start, end)


def _shown(annotation: Annotation, with_alternatives: bool) -> dict[str, Any]:
    shown = {field: getattr(annotation, field) for field in ("revision", "how", "author", "model", "score")}
    shown |= {"mark": annotation.mark.name.lower(), "rle": annotation.rle and annotation.rle.to_coco()}
    if annotation.doubtful:
        shown["reason"] = reason_of(annotation)
    if with_alternatives:
        shown |= {key: annotation.extra[key] for key in ("alternatives", "choice") if key in annotation.extra}
    return shown
