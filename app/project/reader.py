"""Queries, all within one snapshot of the project."""

import json
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, Row, Select, Table, bindparam, exists, func, or_, select

from app.errors import UserError
from app.masks.rle import Rle
from app.project.records import (
    SUGGESTIONS,
    Annotation,
    How,
    Mark,
    MaskColumns,
    Place,
    State,
    Take,
    TakeObject,
    UndoStep,
    Version,
    View,
)
from app.project.schema import (
    masks,
    object_revisions,
    objects,
    revisions,
    settings,
    steps,
    takes,
    value_revisions,
    views,
)


def _given(*columns: Any) -> list[Any]:
    return [column == bindparam(column.name) for column in columns]


_VIEWS = select(*(column for column in views.c if column.name not in ("frame_index", "removed")))
_STEPS = select(*steps.c["id", "take_id", "author", "label", "object_id", "view_id", "frame"])
_accepted = revisions.alias("accepted")
_SHARED = select(_accepted.c.counts).where(_accepted.c.id == revisions.c.previous_id, revisions.c.height.is_not(None))
_COUNTS = func.coalesce(revisions.c.counts, _SHARED.correlate(revisions).scalar_subquery())
_MADE = revisions.c["id", "mark", "state", "how", "author", "model", "score"]
_CONTENT = *_MADE, revisions.c.height, revisions.c.width, _COUNTS, revisions.c.extra
_PLACE = masks.c["object_id", "view_id", "frame"]
_IN_FORCE = select(*_PLACE, *_CONTENT).join(revisions, revisions.c.id == masks.c.revision_id)
_BY_PERSON = revisions.c.how.in_([how.value for how in How if not how.by_model])

# Each edit or imported take runs these, and building a query takes longer than running it.
_SETTING = select(settings.c.value).where(*_given(settings.c.key))
_BY_ORIGIN = select(takes).where(*_given(takes.c.origin))
_VIEWS_OF_TAKE = _VIEWS.where(*_given(views.c.take_id, views.c.removed)).order_by(views.c.role, views.c.id)
_OBJECTS = select(objects).where(*_given(objects.c.take_id, objects.c.deleted)).order_by(objects.c.id)
_BY_TOKEN = _STEPS.where(*_given(steps.c.token))
_WRITTEN = revisions, object_revisions, value_revisions
_HAS_WRITTEN = or_(*(exists().where(table.c.step_id == steps.c.id) for table in _WRITTEN))
_OWN_STEPS = _STEPS.where(*_given(steps.c.take_id, steps.c.author), _HAS_WRITTEN).limit(1)
_TO_UNDO = _OWN_STEPS.where(steps.c.status == "done").order_by(steps.c.id.desc())
_TO_REDO = _OWN_STEPS.where(steps.c.status == "undone").order_by(steps.c.id)
_LAST_REVISION = select(func.max(revisions.c.id))
_AT_PLACE = _IN_FORCE.where(*_given(*_PLACE))
_HEAD = select(masks.c.revision_id).where(*_given(*_PLACE))
_VERSIONS = select(*_CONTENT, *revisions.c["previous_id", "object_id", "created"], steps.c.author.label("by")).join(
    steps, steps.c.id == revisions.c.step_id
)
_LIVE = select(objects.c.id).where(objects.c.take_id == bindparam("take_id"), ~objects.c.deleted)
_REMOVED_VIEWS = select(views.c.id).where(views.c.take_id == bindparam("take_id"), views.c.removed)
_IN_FRAME = _VERSIONS.join(masks, masks.c.revision_id == revisions.c.id).where(
    masks.c.object_id.in_(_LIVE), *_given(masks.c.view_id, masks.c.frame)
)
_IDS = select(func.json_each(bindparam("ids")).table_valued("value"))
_MASK_COLUMNS = (
    _IN_FORCE.with_only_columns(*_PLACE, *revisions.c["state", "author", "model", "score", "height", "width"], _COUNTS)
    .where(masks.c.object_id.in_(_LIVE.where(or_(bindparam("ids").is_(None), objects.c.id.in_(_IDS)))))
    .where(or_(bindparam("view").is_(None), masks.c.view_id == bindparam("view")))
    .where(masks.c.view_id.not_in(_REMOVED_VIEWS))
    .where(bindparam("marks").bitwise_rshift(masks.c.mark).bitwise_and(1) == 1)
    .order_by(*_PLACE)
)


class Reader:
    def __init__(self, connection: Connection, folder: Path) -> None:
        self.connection = connection
        self.folder = folder

    def setting(self, key: str, default: Any = None) -> Any:
        row = self.connection.execute(_SETTING, {"key": key}).first()
        return row.value if row else default

    def takes(self, containing: str = "", limit: int | None = None, removed: bool = False) -> list[Take]:
        """Return the takes whose name contains the text, oldest first."""
        query = select(takes).where(takes.c.removed == removed, takes.c.name.icontains(containing, autoescape=True))
        return [Take(**row._mapping) for row in self.connection.execute(query.order_by(takes.c.id).limit(limit))]

    def take(self, take_id: int) -> Take:
        return Take(**self._one(select(takes), takes, take_id, "take")._mapping)

    def live_take(self, take_id: int) -> Take:
        """Return a take that may be worked on."""
        if (take := self.take(take_id)).removed:
            raise UserError(f"“{take.name}” has been removed from the project. Restore it in the Takes tab first.")
        return take

    def take_by_origin(self, origin: str) -> Take | None:
        row = self.connection.execute(_BY_ORIGIN, {"origin": origin}).first()
        return Take(**row._mapping) if row else None

    def take_beside(self, take_id: int, forwards: bool) -> Take | None:
        """Return the next or the previous take."""
        side, order = (takes.c.id > take_id, takes.c.id) if forwards else (takes.c.id < take_id, takes.c.id.desc())
        row = self.connection.execute(select(takes).where(side, ~takes.c.removed).order_by(order).limit(1)).first()
        return Take(**row._mapping) if row else None

    def views(self, take_id: int, removed: bool = False) -> list[View]:
        """Return the take's views, ego first."""
        rows = self.connection.execute(_VIEWS_OF_TAKE, {"take_id": take_id, "removed": removed})
        return [self._view(row) for row in rows]

    def all_views(self) -> list[View]:
        """Return every take's views, removed ones too, ego first."""
        query = _VIEWS.order_by(views.c.role, views.c.id)
        return [self._view(row) for row in self.connection.execute(query)]

    def view(self, view_id: int) -> View:
        return self._view(self._one(_VIEWS, views, view_id, "view"))

    def frame_index(self, view_id: int) -> bytes:
        return self._one(select(views.c.frame_index), views, view_id, "view").frame_index

    def objects(self, take_id: int, deleted: bool = False) -> list[TakeObject]:
        return [TakeObject(*row) for row in self.connection.execute(_OBJECTS, {"take_id": take_id, "deleted": deleted})]

    def object(self, object_id: int) -> TakeObject:
        return TakeObject(**self._one(select(objects), objects, object_id, "object")._mapping)

    def annotation(self, place: Place) -> Annotation | None:
        """Return None where nobody has looked."""
        row = self.connection.execute(_AT_PLACE, _keys(place)).first()
        return _annotation(*row[3:]) if row else None

    def annotations(
        self,
        take_id: int,
        object_id: int | list[int] | None = None,
        view_id: int | None = None,
        frames: tuple[int, int] | None = None,
        marks: Collection[Mark] | None = None,
        by_person: bool = False,
    ) -> Iterator[tuple[Place, Annotation]]:
        """Stream a take's annotations in the order of `Place`. `frames` is the first and the last."""
        query = self._within(_IN_FORCE, take_id, object_id, view_id, frames).order_by(*_PLACE)
        if marks is not None:
            query = query.where(masks.c.mark.in_(marks))
        if by_person:
            query = query.where(_BY_PERSON)
        return self._annotations(query)

    def mask_columns(
        self, take_id: int, object_ids: list[int] | None, view_id: int | None, marks: Collection[Mark]
    ) -> MaskColumns:
        """Like `annotations`, but several times quicker: no object is made for a row."""
        wanted = {"marks": sum(1 << mark for mark in marks), "ids": object_ids and json.dumps(object_ids)}
        with self.connection.execute(_MASK_COLUMNS, {"take_id": take_id, "view": view_id, **wanted}) as result:
            rows = result.cursor.fetchall()
        return MaskColumns(*(zip(*rows, strict=True) if rows else [()] * len(MaskColumns._fields)))

    def marks(
        self,
        take_id: int,
        object_id: int | list[int] | None = None,
        view_id: int | None = None,
        frames: tuple[int, int] | None = None,
    ) -> dict[tuple[int, int], tuple[NDArray[np.int64], NDArray[np.int64]]]:
        """Return, for each object id and view id, the annotated frames in order and the `Mark` of each."""
        # One string for each track is several times quicker than one row for each frame.
        packed = select(masks.c.object_id, masks.c.view_id, func.group_concat(masks.c.frame * 8 + masks.c.mark))
        query = self._within(packed, take_id, object_id, view_id, frames).where(masks.c.mark.is_not(None))
        return {
            (row[0], row[1]): np.divmod(np.sort(np.fromstring(row[2], np.int64, sep=",")), 8)
            for row in self.connection.execute(query.group_by(masks.c.object_id, masks.c.view_id))
        }

    def suggestions(
        self, take_id: int, object_id: int | None, view_id: int, frames: tuple[int, int], seen: int, author: str
    ) -> Iterator[tuple[int, Mark, NDArray[np.int64]]]:
        """Yield an object id, a mark, and the revisions that have it: those up to `seen`, and `author`'s own picks."""
        own = exists().where(revisions.c.id == masks.c.revision_id, revisions.c.author == author, _BY_PERSON)
        packed = select(masks.c.object_id, masks.c.mark, func.group_concat(masks.c.revision_id))
        query = self._within(packed, take_id, object_id, view_id, frames).group_by(masks.c.object_id, masks.c.mark)
        query = query.where(masks.c.mark.in_(SUGGESTIONS), or_(masks.c.revision_id <= seen, own))
        for row in self.connection.execute(query):
            yield row[0], Mark(row[1]), np.fromstring(row[2], np.int64, sep=",")

    def mask_sizes(
        self, take_id: int, object_ids: list[int] | None, view_id: int, marks: Collection[Mark]
    ) -> list[tuple[int, int]]:
        """Return the heights and widths of a view's masks."""
        size = revisions.c["height", "width"]
        query = self._within(_IN_FORCE.with_only_columns(*size), take_id, object_ids, view_id)
        query = query.where(masks.c.mark.in_(marks), revisions.c.height.is_not(None))
        return [tuple(row) for row in self.connection.execute(query.distinct())]

    def versions_at(self, take_id: int, view_id: int, frame: int) -> dict[int, Version]:
        """Return what is in force in one frame, clearings too, by object id."""
        rows = self.connection.execute(_IN_FRAME, {"take_id": take_id, "view_id": view_id, "frame": frame})
        return {row.object_id: _version(row) for row in rows}

    def history(self, place: Place) -> Iterator[Version]:
        """Yield what is in force at `place` and then what it replaced, back to the first."""
        revision = self.connection.scalar(_HEAD, _keys(place))
        while revision is not None:
            row = self._one(_VERSIONS, revisions, revision, "revision")
            revision = row.previous_id
            yield _version(row)

    def others_in_force(self, object_id: int, author: str) -> list[str]:
        """Return who else has drawn, accepted or imported a mask that the object still has."""
        query = _VERSIONS.with_only_columns(steps.c.author).join(masks, masks.c.revision_id == revisions.c.id)
        theirs = masks.c.object_id == object_id, steps.c.author != author, _BY_PERSON
        return list(self.connection.scalars(query.where(*theirs).distinct()))

    def revision(self, revision_id: int) -> Annotation | None:
        return self.revisions([revision_id])[revision_id]

    def revisions(self, ids: Collection[int]) -> dict[int, Annotation | None]:
        """Return what these revisions held, whether or not they are in force."""
        rows = self.connection.execute(select(*_CONTENT).where(revisions.c.id.in_(ids)))
        return {row.id: _annotation(*row) for row in rows}

    def last_revision(self) -> int:
        """Revisions are numbered in the order they were written."""
        return self.connection.scalar(_LAST_REVISION) or 0

    def step_by_token(self, token: str) -> UndoStep | None:
        return self._step(_BY_TOKEN, token=token)

    def step_to_undo(self, take_id: int, author: str) -> UndoStep | None:
        """A step that has changed nothing is passed over."""
        return self._step(_TO_UNDO, take_id=take_id, author=author)

    def step_to_redo(self, take_id: int, author: str) -> UndoStep | None:
        return self._step(_TO_REDO, take_id=take_id, author=author)

    def _step(self, query: Select[Any], **values: Any) -> UndoStep | None:
        row = self.connection.execute(query, values).first()
        return UndoStep(**row._mapping) if row else None

    def _within(
        self,
        query: Any,
        take_id: int,
        object_id: int | list[int] | None,
        view_id: int | None,
        frames: tuple[int, int] | None = None,
    ) -> Any:
        if frames:
            query = query.where(masks.c.frame.between(*frames))
        live = select(objects.c.id).where(objects.c.take_id == take_id, ~objects.c.deleted)
        if object_id is not None:
            live = live.where(objects.c.id.in_(object_id) if isinstance(object_id, list) else objects.c.id == object_id)
        query = query.where(masks.c.object_id.in_(live))
        if view_id is not None:
            return query.where(masks.c.view_id == view_id)
        return query.where(masks.c.view_id.not_in(_REMOVED_VIEWS.params(take_id=take_id)))

    def _annotations(self, query: Any) -> Iterator[tuple[Place, Annotation]]:
        with self.connection.execute(query) as rows:
            for row in rows:
                if annotation := _annotation(*row[3:]):
                    yield Place(*row[:3]), annotation

    def _view(self, row: Row[Any]) -> View:
        return View(**{**row._mapping, "path": self.folder / row.path})

    def _one(self, query: Any, table: Table, row_id: int, noun: str) -> Row[Any]:
        row = self.connection.execute(query.where(table.c.id == row_id)).first()
        if row is None:
            raise UserError(f"This project has no {noun} {row_id}.")
        return row


def _keys(place: Place) -> dict[str, int]:
    """SQLite would take NumPy's integers for bytes."""
    return {name: int(value) for name, value in place._asdict().items()}


def _version(row: Any) -> Version:
    return Version(row.id, row.by, row.created, _annotation(*row[: len(_CONTENT)]))


def _annotation(*content: Any) -> Annotation | None:
    revision, mark, state, how, author, model, score, height, width, counts, extra = content
    if state is None:
        return None
    rle = None if counts is None else Rle(height, width, counts)
    return Annotation(State(state), rle, How(how), author, model, score, mark == Mark.DOUBTFUL, extra or {}, revision)
