"""The takes that fit a filter, each with what is labelled in it and where its work stands."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import BaseModel, Field
from sqlalchemy import exists, func, select

from app.formats.names import folded
from app.project import Reader, Take
from app.project.classes import class_list
from app.project.comments import open_counts
from app.project.schema import assignments, objects, takes
from app.project.team import Accounts, Assignments, Status
from app.workflows.geometry import status_of
from app.workflows.runtime.ids import Id
from app.workflows.runtime.workspace import Workspace
from app.workflows.takes import checked_split, describe_take
from app.workflows.team.assignments import STATUSES, mask_counts, progress

PAGE = 50
_THUMBNAIL_SIDE = 160
Text = Annotated[str, Field(max_length=2000)]


class Filter(BaseModel):
    containing: Text = ""
    assignee: Text | None = None
    """Empty is nobody."""
    status: Status | None = None
    split: Text | None = None
    class_id: Id | None = None
    commented: bool = False
    removed: bool = False


@dataclass(frozen=True)
class Table:
    rows: list[dict[str, Any]]
    start: int
    page: int
    found: list[int]
    """The id of each take that fits the filter, listed or not."""
    people: list[dict[str, Any]]
    assignable: list[str]
    statuses: tuple[Status, ...]
    classes: list[tuple[int, str]]


def table(workspace: Workspace, wanted: Filter, start: int) -> Table:
    """A `start` past the end gives the last page."""
    with workspace.project.read() as reader:
        comments, classes = open_counts(reader), class_list(reader)
        found = _fitting(reader, wanted, comments)
        start = min(start, max(len(found) - 1, 0) // PAGE * PAGE)
        listed = found[start : start + PAGE]
        masks = mask_counts(reader, listed)
        rows = [_row(reader, reader.take(key)) | masks[key] | {"comments": comments.get(key, 0)} for key in listed]
        assignable = Accounts(reader).names() or [workspace.author]
    people = progress(workspace, with_takes=False).people
    return Table(rows, start, PAGE, found, people, assignable, STATUSES, [(each.id, each.name) for each in classes])


def details(workspace: Workspace, take_id: int) -> dict[str, Any]:
    """Return what can be changed of a take."""
    listed = describe_take(workspace, take_id)
    with workspace.project.read() as reader:
        removed = [view.name for view in reader.views(take_id, removed=True)]
    views = [
        {name: getattr(view, name) for name in ("id", "name", "role", "width", "height", "frame_count")}
        | {"offset": round(view.offset, 6), "path": str(view.path), "missing": view in listed.missing}
        for view in listed.views
    ]
    about = {name: getattr(listed.take, name) for name in ("id", "name", "split", "removed")}
    return about | {"views": views, "removed_views": removed, "cameras": status_of(workspace, take_id).lines}


def thumbnail(workspace: Workspace, view_id: int) -> bytes:
    """Its first frame, which no video has to be sought for."""
    with workspace.project.read() as reader:
        clip = workspace.clip(reader.view(view_id))
    return workspace.frames.preview(clip, int(clip.frames[0]), _THUMBNAIL_SIDE, rough=True)


def _fitting(reader: Reader, wanted: Filter, commented: Collection[int]) -> list[int]:
    query = select(*takes.c["id", "name"]).outerjoin(assignments).where(takes.c.removed == wanted.removed)
    if wanted.assignee is not None:
        query = query.where(func.coalesce(assignments.c.assignee, "") == wanted.assignee)
    if wanted.status:
        query = query.where(func.coalesce(assignments.c.status, "to do") == wanted.status)
    if wanted.split:
        query = query.where(takes.c.split == checked_split(wanted.split))
    if wanted.class_id is not None:
        of_class = objects.c.take_id == takes.c.id, objects.c.class_id == wanted.class_id, ~objects.c.deleted
        query = query.where(exists().where(*of_class))
    words = folded(wanted.containing).split()
    return [
        take_id
        for take_id, name in reader.connection.execute(query.order_by(takes.c.id))
        if (take_id in commented or not wanted.commented) and all(word in folded(name) for word in words)
    ]


def _row(reader: Reader, take: Take) -> dict[str, Any]:
    """An object with no class counts under its name."""
    views, things = reader.views(take.id), reader.objects(take.id)
    classes = class_list(reader, [thing.class_id for thing in things])
    kinds = Counter((own.name, own.colour) if (own := classes.of(thing)) else (thing.name, None) for thing in things)
    assignee, status = Assignments(reader).of(take.id)
    return {
        "id": take.id,
        "name": take.name,
        "split": take.split,
        "assignee": assignee,
        "status": status,
        "views": len(views),
        "missing": sum(not view.path.exists() for view in views),
        "frames": max((view.frame_count for view in views), default=0),
        "first_view": views[0].id if views else None,
        "classes": [{"name": name, "colour": colour, "count": count} for (name, colour), count in kinds.most_common()],
    }
