"""Changes, all within one transaction."""

import json
import time
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, Literal

from sqlalchemy import Connection, Insert, Table, and_, bindparam, case, exists, func, insert, literal, select, update
from sqlalchemy.dialects import sqlite
from sqlalchemy.dialects.sqlite import insert as upsert

from app.project.reader import Reader
from app.project.records import Annotation, Extra, How, Mark, Place, Role, Split, State, TakeObject, UndoStep
from app.project.schema import (
    assignments,
    masks,
    metadata,
    object_revisions,
    objects,
    revisions,
    settings,
    steps,
    takes,
    views,
)

STAND_INS = "stand-ins"
"""A setting: labelled takes that the next take removes, so that they get into nobody's exports, scores or training."""
_BATCH = 500
"""Masks in one statement, which bounds the memory that a long stream of them takes."""
_new_head = upsert(masks)
SET_HEAD = _new_head.on_conflict_do_update(
    index_elements=list(masks.primary_key),
    set_={"revision_id": _new_head.excluded.revision_id, "mark": _new_head.excluded.mark},
)
_PLACES = func.json_each(bindparam("places")).table_valued("value")
_AT_PLACES = (masks.c[name] == func.json_extract(_PLACES.c.value, f"$[{n}]") for n, name in enumerate(Place._fields))
_HEADS = (
    select(*masks.c[Place._fields], revisions.c.id, revisions.c.how)
    .select_from(_PLACES)
    .join(masks, and_(*_AT_PLACES))
    .join(revisions)
)
_INSERTS = {table: insert(table) for table in metadata.tables.values()}
_LAST_OBJECT = select(func.max(objects.c.id))
_STATUS = select(steps.c.status).where(steps.c.id == bindparam("id"))
# These take plain rows, in their table's order. Binding by name would double the time for which others must wait.
_ADD_REVISIONS, _SET_HEADS = (str(each.compile(dialect=sqlite.dialect())) for each in (insert(revisions), SET_HEAD))
_own = steps.alias()
_END_REDO = (
    update(steps)
    .where(steps.c.take_id == bindparam("take"), steps.c.author == bindparam("person"), steps.c.status == "undone")
    .where(steps.c.id < bindparam("step"), exists().where(_own.c.id == bindparam("step"), _own.c.status == "done"))
    .values(status="dropped")
)
_BEGUN = select(steps.c.created).where(steps.c.id == bindparam("step")).scalar_subquery()
_REOPEN = (
    update(assignments)
    .where(assignments.c.take_id == bindparam("take"), assignments.c.status == "reviewed")
    .values(status="in progress", changed_by=bindparam("person"), changed=bindparam("now"))
)
_REOPEN_IF_APPROVED_EARLIER = _REOPEN.where(assignments.c.changed < _BEGUN)
_HEADS_AFTER = SET_HEAD.from_select(
    [*Place._fields, "revision_id", "mark"],
    select(*revisions.c[(*Place._fields, "id", "mark")]).where(revisions.c.id > bindparam("last")),
)


def _successors(**content: Any) -> Insert:
    """Write a revision after each of the `suggestions` that is in force."""
    given = func.json_each(bindparam("suggestions")).table_valued("value")
    place = {name: revisions.c[name] for name in Place._fields}
    fields = (
        {"step_id": bindparam("step"), "previous_id": revisions.c.id, "created": bindparam("now")} | place | content
    )
    in_force = and_(masks.c.revision_id == revisions.c.id, *(masks.c[name] == own for name, own in place.items()))
    rows = select(*fields.values()).select_from(given).join(revisions, revisions.c.id == given.c.value)
    return insert(revisions).from_select(list(fields), rows.join(masks, in_force))


_IS_ABSENCE = revisions.c.height.is_(None)
_CLEAR = _successors()
_ACCEPT = _successors(
    mark=case((_IS_ABSENCE, Mark.NOT_VISIBLE.value), else_=Mark.ACCEPTED.value),
    state=case((_IS_ABSENCE, State.NOT_VISIBLE.value), else_=State.ACCEPTED.value),
    how=literal(How.ACCEPTED_IN_RANGE.value),
    author=bindparam("person"),
    **{name: revisions.c[name] for name in ("model", "score", "height", "width")},
)
_HIDE = _successors(
    mark=literal(Mark.NOT_VISIBLE.value),
    state=literal(State.NOT_VISIBLE.value),
    how=literal(How.DRAWN.value),
    author=bindparam("person"),
)
Verdict = Literal["accept", "clear", "not_visible"]
_DECISIONS: dict[Verdict, Insert] = {"accept": _ACCEPT, "clear": _CLEAR, "not_visible": _HIDE}


class StepUndone(Exception):
    """Work arrived for a step that its author has since undone."""


class Writer(Reader):
    def __init__(self, connection: Connection, folder: Path) -> None:
        super().__init__(connection, folder)
        self.edited: set[int] = set()
        """The takes whose steps it has written to."""
        self._unasked: set[int] = set()

    def set_setting(self, key: str, value: Any) -> None:
        statement = upsert(settings).values(key=key, value=value)
        self.connection.execute(statement.on_conflict_do_update(index_elements=["key"], set_={"value": value}))

    def add_take(
        self, name: str, split: Split | None = None, origin: str | None = None, extra: Extra | None = None
    ) -> int:
        if stand_ins := self.setting(STAND_INS):
            self.connection.execute(update(takes).where(takes.c.id.in_(stand_ins)).values(removed=True))
            self.set_setting(STAND_INS, [])
        return self._insert(takes, name=name, split=split, origin=origin, removed=False, extra=extra or {})

    def update_take(self, take_id: int, **fields: Any) -> None:
        self._update(takes, take_id, fields)

    def add_view(
        self,
        take_id: int,
        name: str,
        role: Role,
        *,
        path: Path,
        width: int,
        height: int,
        frame_count: int,
        frame_index: bytes,
        offset: float = 0.0,
        extra: Extra | None = None,
    ) -> int:
        """`frame_index` is kept so that frames can be counted and timed without their files."""
        size = {"width": width, "height": height, "frame_count": frame_count, "frame_index": frame_index}
        place = {"take_id": take_id, "path": self._stored(path), "offset": offset}
        return self._insert(views, name=name, role=role, extra=extra or {}, **size, **place)

    def update_view(self, view_id: int, **fields: Any) -> None:
        if "path" in fields:
            fields["path"] = self._stored(fields["path"])
        self._update(views, view_id, fields)

    def begin_step(
        self,
        take_id: int,
        author: str,
        label: str,
        *,
        object_id: int | None = None,
        view_id: int | None = None,
        frame: int | None = None,
        token: str | None = None,
        undoable: bool = True,
    ) -> UndoStep:
        """Start an action. `token` lets a request that is sent twice be recognised."""
        self.edited.add(take_id)
        fields: dict[str, Any] = {"take_id": take_id, "author": author, "label": label}
        fields |= {"object_id": object_id, "view_id": view_id, "frame": frame}
        status = "done" if undoable else "final"
        return UndoStep(self._insert(steps, status=status, token=token, created=time.time(), **fields), **fields)

    def begin_unasked_step(self, take_id: int, model: str, label: str) -> UndoStep:
        """Start what a model does of its own accord, in this transaction. An approved take stays approved."""
        step = self.begin_step(take_id, model, label, undoable=False)
        self._unasked.add(step.id)
        return step

    def reopen(self, step: UndoStep) -> None:
        """Withdraw the approval of the step's take, if it has one."""
        self.connection.execute(_REOPEN, {"take": step.take_id, "person": step.author, "now": time.time()})

    def drop_step(self, step: UndoStep) -> None:
        """Withdraw a step that has written nothing yet."""
        self._update(steps, step.id, {"status": "dropped"})

    def add_object(self, step: UndoStep, name: str, named_by: str | None = None, extra: Extra | None = None) -> int:
        fields = {"name": name, "named_by": named_by, "description": "", "extra": extra or {}}
        object_id = self._insert(objects, take_id=step.take_id, deleted=True, **fields)
        self.edit_object(step, object_id, deleted=False)
        if step.object_id is None:
            self._update(steps, step.id, {"object_id": object_id})
        return object_id

    def add_objects(self, take_id: int, rows: list[dict[str, Any]]) -> list[int]:
        """Add objects with no history, as an import does."""
        first = (self.connection.scalar(_LAST_OBJECT) or 0) + 1
        shared = {"take_id": take_id, "deleted": False}
        self.connection.execute(_INSERTS[objects], [{"id": n, **shared, **row} for n, row in enumerate(rows, first)])
        return list(range(first, first + len(rows)))

    def edit_object(self, step: UndoStep, object_id: int, **fields: Any) -> None:
        """Set fields of a `TakeObject`. They are undone together."""
        self.extend(step)
        current: TakeObject = self.object(object_id)
        before = {name: getattr(current, name) for name in fields}
        self._insert(object_revisions, step_id=step.id, object_id=object_id, before=before, after=fields)
        self._update(objects, object_id, fields)

    def note_on_object(self, object_id: int, facts: Extra) -> None:
        """Add to its `extra`, with no history."""
        self._update(objects, object_id, {"extra": self.object(object_id).extra | facts})

    def extend(self, step: UndoStep) -> None:
        """Call it before a change that the step records other than in masks."""
        self._require_live(step)
        self._note_change(step)

    def put(self, step: UndoStep, changes: Iterable[tuple[Place, Annotation | None]]) -> int:
        """Write a revision at each place (None clears it), and return how many were written.

        What a model made is left out wherever a person or an imported file has labelled the frame.
        """
        self._require_live(step)
        written, changes = 0, iter(changes)
        while batch := list(islice(changes, _BATCH)):
            written += self._put_batch(step, batch)
        if written:
            self._note_change(step)
        return written

    def decide(self, step: UndoStep, suggestions: Sequence[int], verdict: Verdict) -> int:
        """Decide those of these revisions that are still in force, and return how many. No pixels are read."""
        self._require_live(step)
        last = self.last_revision()
        values = {"step": step.id, "person": step.author, "now": time.time(), "suggestions": json.dumps(suggestions)}
        written = self.connection.execute(_DECISIONS[verdict], values).rowcount
        self.connection.execute(_HEADS_AFTER, {"last": last})
        if written:
            self._note_change(step)
        return written

    def _put_batch(self, step: UndoStep, batch: list[tuple[Place, Annotation | None]]) -> int:
        batch = [(Place(*map(int, place)), annotation) for place, annotation in batch]
        found = self.connection.execute(_HEADS, {"places": json.dumps([place for place, _ in batch])})
        heads = {Place(*row[:3]): (row.id, row.how) for row in found}
        revision_id, now = self.last_revision(), time.time()
        new_revisions, new_heads = [], []
        for place, annotation in batch:
            previous_id, previous_how = heads.get(place, (None, None))
            if annotation and annotation.how.by_model and previous_how and not How(previous_how).by_model:
                continue
            revision_id += 1
            mark = annotation and int(annotation.mark)
            new_revisions.append((revision_id, step.id, *place, previous_id, now, mark, *_content(annotation)))
            new_heads.append((*place, revision_id, mark))
            heads[place] = revision_id, annotation and annotation.how
        if new_revisions:
            self.connection.exec_driver_sql(_ADD_REVISIONS, new_revisions)
            self.connection.exec_driver_sql(_SET_HEADS, new_heads)
        return len(new_revisions)

    def _require_live(self, step: UndoStep) -> None:
        self.edited.add(step.take_id)
        if self.connection.scalar(_STATUS, {"id": step.id}) not in ("done", "final"):
            raise StepUndone

    def _note_change(self, step: UndoStep) -> None:
        """Once a step has changed something, what was undone before it cannot be redone, and an approval is void.

        What models add to a step that is older than the approval does not void it.
        """
        about = {"step": step.id, "take": step.take_id, "person": step.author}
        self.connection.execute(_END_REDO, about)
        if step.id not in self._unasked:
            self.connection.execute(_REOPEN_IF_APPROVED_EARLIER, about | {"now": time.time()})

    def _stored(self, path: Path) -> str:
        """Files inside the project are stored relative to it, so that the folder can move."""
        path = path.absolute()
        return path.relative_to(self.folder).as_posix() if path.is_relative_to(self.folder) else str(path)

    def _insert(self, table: Table, **values: Any) -> int:
        return self.connection.execute(_INSERTS[table], values).lastrowid

    def _update(self, table: Table, row_id: int, fields: dict[str, Any]) -> None:
        self.connection.execute(update(table).where(table.c.id == row_id).values(fields))


def _content(annotation: Annotation | None) -> tuple[Any, ...]:
    """Return the columns of `revisions` from `state` on."""
    if annotation is None:
        return (None,) * 9
    rle, score, extra = annotation.rle, annotation.score, annotation.extra
    made = annotation.state.value, annotation.how.value, annotation.author, annotation.model
    pixels = (int(rle.height), int(rle.width), rle.counts) if rle else (None, None, None)
    return *made, None if score is None else float(score), *pixels, json.dumps(extra) if extra else None
