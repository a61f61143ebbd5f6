"""The timelines of comparisons, with their revisions."""

import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from pydantic import TypeAdapter
from sqlalchemy import Select, bindparam, delete, func, insert, select, union_all, update

from app.project.procedures import NOW, Procedure, Procedures
from app.project.reader import Reader
from app.project.schema import comparisons, segments, timeline_revisions
from app.project.segments import Segment
from model_zoo.imitation import Pin
from model_zoo.imitation.spans import Span

ANALYSIS, IMPORT, REALIGNMENT = "analysis", "import", "realignment"
"""The labels of the revisions that are not a person's edits. A realignment is undone with the revision before it."""
NEW_PROCEDURE = "change of the procedure"


@dataclass(frozen=True)
class Revision:
    id: int
    author: str
    label: str
    status: str
    selected: int | None
    created: float


@dataclass(frozen=True)
class Hints:
    """What a person has said of a timeline besides its steps."""

    pins: tuple[Pin, ...] = ()
    dismissed: tuple[Span, ...] = ()
    """The stretches of the imitation whose steps were deleted."""


_SEGMENTS, _HINTS = TypeAdapter(list[Segment]), TypeAdapter(Hints)
_revisions = timeline_revisions.c
_REVISIONS = select(*_revisions["id", "author", "label", "status", "selected", "created"])
_ACTIONS = _REVISIONS.where(_revisions.label != REALIGNMENT)
_LAST_DONE = select(func.max(_revisions.id)).where(
    _revisions.comparison_id == bindparam("comparison"),
    _revisions.status == "done",
    _revisions.id <= bindparam("as_of"),
)
_VERSIONS = select(segments.c.content).where(
    segments.c.comparison_id == bindparam("comparison"), segments.c.since <= _LAST_DONE.scalar_subquery()
)
# Two ranges of the index, so that no version is read that was replaced before that revision.
_IN_FORCE = union_all(
    _VERSIONS.where(segments.c.until.is_(None)), _VERSIONS.where(segments.c.until > _LAST_DONE.scalar_subquery())
).subquery()
_TIMELINE_TEXT = select(func.group_concat(_IN_FORCE.c.content))


class Timelines:
    """Works within the transaction of the reader or writer that it is given."""

    def __init__(self, reader: Reader) -> None:
        self._reader, self._run = reader, reader.connection.execute

    def procedures(self, comparison_id: int) -> Procedures:
        query = select(comparisons.c.demonstration_id).where(comparisons.c.id == comparison_id)
        return Procedures(self._reader, self._run(query).scalar() or 0)

    def procedure(self, comparison_id: int) -> Procedure:
        return self.procedures(comparison_id).get()

    def segments(self, comparison_id: int, as_of: int | None = None) -> list[Segment]:
        """Return the timeline in force, or as it was at that revision."""
        as_of = NOW if as_of is None else as_of
        return self.procedures(comparison_id).get(as_of).applied_to(self._stored(comparison_id, as_of))

    def hints(self, comparison_id: int) -> Hints:
        query = select(_revisions.hints).where(*self._in(comparison_id, "done"), _revisions.hints.is_not(None))
        return _HINTS.validate_python(self._run(query.order_by(_revisions.id.desc()).limit(1)).scalar() or {})

    def new_id(self, comparison_id: int) -> int:
        """No segment in the history has had it, so an id on a page that is out of date is not another step's."""
        query = select(func.max(segments.c.id)).where(segments.c.comparison_id == comparison_id)
        return (self._run(query).scalar() or 0) + 1

    def history(self, comparison_id: int, limit: int | None) -> list[Revision]:
        """Return the revisions that are done, or can be redone, newest first."""
        query = _ACTIONS.where(*self._in(comparison_id, "done", "undone")).order_by(_revisions.id.desc())
        return [Revision(*row) for row in self._run(query.limit(limit))]

    def by_token(self, token: str) -> Revision | None:
        return self._revision(_REVISIONS.where(_revisions.token == token))

    def in_force(self, comparison_id: int) -> Revision | None:
        return self._revision(_REVISIONS.where(*self._in(comparison_id, "done")).order_by(_revisions.id.desc()))

    def to_undo(self, comparison_id: int) -> Revision | None:
        """An import, and the analysis that a timeline began with, are what undo goes back to."""
        done = _ACTIONS.where(*self._in(comparison_id, "done"))
        last, first = (self._revision(done.order_by(order)) for order in (_revisions.id.desc(), _revisions.id))
        return None if last is None or last.label == IMPORT or (last.label == ANALYSIS and last == first) else last

    def to_redo(self, comparison_id: int) -> Revision | None:
        return self._revision(_ACTIONS.where(*self._in(comparison_id, "undone")).order_by(_revisions.id))

    def revise(
        self,
        comparison_id: int,
        timeline: Sequence[Segment],
        author: str,
        label: str,
        token: str | None = None,
        selected: int | None = None,
        hints: Hints | None = None,
    ) -> int:
        """Make this the timeline, and return the revision's id. Only what differs is stored."""
        self._drop_undone(comparison_id)
        before, after = ({each.id: each for each in whole} for whole in (self._stored(comparison_id, NOW), timeline))
        new_hints = asdict(hints) if hints and hints != self.hints(comparison_id) else None
        revision_id = self._insert(comparison_id, "done", author, label, token, selected, hints=new_hints)
        if ended := [{"key": key} for key, each in before.items() if each != after.get(key)]:
            latest = segments.c.comparison_id == comparison_id, segments.c.until.is_(None)
            self._run(
                update(segments).where(*latest, segments.c.id == bindparam("key")).values(until=revision_id), ended
            )
        if begun := [each for key, each in after.items() if each != before.get(key)]:
            rows = [{"id": each["id"], "content": each} for each in _SEGMENTS.dump_python(begun, exclude_defaults=True)]
            self._run(insert(segments).values(comparison_id=comparison_id, since=revision_id), rows)
        return revision_id

    def travel(self, comparison_id: int, revision: Revision, author: str, token: str) -> None:
        """Undo a revision that is done, or redo one that is undone, with the realignments that followed it."""
        label, status = ("undo", "undone") if revision.status == "done" else ("redo", "done")
        alike = self._in(comparison_id, revision.status)
        following = self._revision(_ACTIONS.where(*alike, _revisions.id > revision.id).order_by(_revisions.id))
        own = _revisions.id >= revision.id, _revisions.id < (following.id if following else NOW)
        self._run(update(timeline_revisions).where(*alike, *own).values(status=status))
        self._insert(comparison_id, "note", author, label, token, revision.selected)

    def _stored(self, comparison_id: int, as_of: int) -> list[Segment]:
        text = self._run(_TIMELINE_TEXT, {"comparison": comparison_id, "as_of": as_of})
        return _SEGMENTS.validate_json(f"[{text.scalar() or ''}]")

    def _drop_undone(self, comparison_id: int) -> None:
        if first := self.to_redo(comparison_id):
            own = segments.c.comparison_id == comparison_id
            self._run(delete(segments).where(own, segments.c.since >= first.id))
            self._run(update(segments).where(own, segments.c.until >= first.id).values(until=None))
            self._run(update(timeline_revisions).where(*self._in(comparison_id, "undone")).values(status="dropped"))

    def _insert(
        self,
        comparison_id: int,
        status: str,
        author: str,
        label: str,
        token: str | None,
        selected: int | None,
        **more: Any,
    ) -> int:
        row = {"comparison_id": comparison_id, "status": status, "author": author, "label": label, "token": token}
        row |= {"selected": selected, "created": time.time(), **more}
        return self._run(insert(timeline_revisions), row).lastrowid

    def _in(self, comparison_id: int, *statuses: str) -> tuple[Any, Any]:
        return _revisions.comparison_id == comparison_id, _revisions.status.in_(statuses)

    def _revision(self, query: Select[Any]) -> Revision | None:
        row = self._run(query.limit(1)).first()
        return Revision(**row._mapping) if row else None
