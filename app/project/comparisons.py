"""Comparisons of a demonstration with an imitation, and their timelines."""

import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from operator import attrgetter
from typing import Any

from pydantic import TypeAdapter
from sqlalchemy import Row, Select, bindparam, delete, func, insert, select, union_all, update

from app.errors import UserError
from app.project.reader import Reader
from app.project.records import Extra
from app.project.schema import comparisons, detections, segments, takes, timeline_revisions, views
from model_zoo.imitation import Kind, Timeline

Span = tuple[float, float]
"""Seconds from a video's first frame."""
ANALYSIS, IMPORT = "analysis", "import"
"""The labels of the revisions that are not a person's edits."""


@dataclass(frozen=True)
class Comparison:
    id: int
    name: str
    demonstration_id: int
    imitation_id: int
    """Both are views."""
    removed: bool
    extra: Extra

    @property
    def failed_somewhere(self) -> bool:
        """A label file can call an imitation failed without saying where."""
        return bool(self.extra.get("failed_somewhere"))


@dataclass(frozen=True)
class Segment:
    """One step of a procedure, in one video or both."""

    id: int
    kind: Kind
    span: Span | None
    demo_span: Span | None
    text: str
    author: str
    accepted: bool
    model: str | None = None
    error_score: float | None = None
    demo_text: str | None = None
    """Where the demonstration's step has words of its own."""


@dataclass(frozen=True)
class Revision:
    id: int
    author: str
    label: str
    status: str
    selected: int | None
    created: float


_SEGMENTS, _TIMELINE = TypeAdapter(list[Segment]), TypeAdapter(Timeline)
_revisions = timeline_revisions.c
_REVISIONS = select(*_revisions["id", "author", "label", "status", "selected", "created"])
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
_NOW = 2**62


class Comparisons:
    """Works within the transaction of the reader or writer that it is given."""

    def __init__(self, reader: Reader) -> None:
        self._run = reader.connection.execute

    def all(self, containing: str = "", limit: int | None = None, removed: bool = False) -> list[Comparison]:
        named = comparisons.c.name.icontains(containing, autoescape=True)
        query = select(comparisons).where(comparisons.c.removed == removed, named)
        return self._list(query.order_by("id").limit(limit))

    def videos(self, containing: str, limit: int) -> Sequence[Row[int, str, str]]:
        """Return the id, take's name and name of the views that could be compared, the newest takes' first."""
        named = (takes.c.name + " " + views.c.name).icontains(containing, autoescape=True)
        query = select(views.c.id, takes.c.name, views.c.name).join(takes)
        query = query.where(~takes.c.removed, views.c.frame_count > 1, named)
        return self._run(query.order_by(takes.c.id.desc(), views.c.role, views.c.id).limit(limit)).all()

    def get(self, comparison_id: int) -> Comparison:
        for found in self._list(select(comparisons).where(comparisons.c.id == comparison_id)):
            return found
        raise UserError(f"This project has no comparison {comparison_id}.")

    def beside(self, comparison_id: int, forwards: bool) -> Comparison | None:
        key = comparisons.c.id
        side, order = (key > comparison_id, key) if forwards else (key < comparison_id, key.desc())
        query = select(comparisons).where(side, ~comparisons.c.removed).order_by(order).limit(1)
        return next(iter(self._list(query)), None)

    def of_demonstration(self, view_id: int) -> list[Comparison]:
        """Return them newest first, with the removed ones."""
        query = select(comparisons).where(comparisons.c.demonstration_id == view_id)
        return self._list(query.order_by(comparisons.c.id.desc()))

    def add(self, name: str, demonstration_id: int, imitation_id: int, extra: Extra | None = None) -> int:
        views = {"demonstration_id": demonstration_id, "imitation_id": imitation_id}
        return self._run(insert(comparisons), {"name": name, "removed": False, "extra": extra or {}, **views}).lastrowid

    def update(self, comparison_id: int, **fields: Any) -> None:
        self._run(update(comparisons).where(comparisons.c.id == comparison_id).values(fields))

    def segments(self, comparison_id: int, as_of: int | None = None) -> list[Segment]:
        """Return the timeline in force, or as it was at that revision."""
        text = self._run(_TIMELINE_TEXT, {"comparison": comparison_id, "as_of": _NOW if as_of is None else as_of})
        return sorted(_SEGMENTS.validate_json(f"[{text.scalar() or ''}]"), key=attrgetter("id"))

    def history(self, comparison_id: int, limit: int | None) -> list[Revision]:
        """Return the revisions that are done, or can be redone, newest first."""
        query = _REVISIONS.where(*self._in(comparison_id, "done", "undone")).order_by(_revisions.id.desc())
        return [Revision(*row) for row in self._run(query.limit(limit))]

    def by_token(self, token: str) -> Revision | None:
        return self._revision(_REVISIONS.where(_revisions.token == token))

    def in_force(self, comparison_id: int) -> Revision | None:
        return self._revision(_REVISIONS.where(*self._in(comparison_id, "done")).order_by(_revisions.id.desc()))

    def to_undo(self, comparison_id: int) -> Revision | None:
        """An import, and the analysis that a timeline began with, are what undo goes back to."""
        last = self.in_force(comparison_id)
        first = self._revision(_REVISIONS.where(*self._in(comparison_id, "done")).order_by(_revisions.id))
        return None if last is None or last.label == IMPORT or (last.label == ANALYSIS and last == first) else last

    def to_redo(self, comparison_id: int) -> Revision | None:
        return self._revision(_REVISIONS.where(*self._in(comparison_id, "undone")).order_by(_revisions.id))

    def revise(
        self,
        comparison_id: int,
        timeline: Sequence[Segment],
        author: str,
        label: str,
        token: str | None = None,
        selected: int | None = None,
    ) -> None:
        """Make this the timeline. Only the segments that differ are stored."""
        self._drop_undone(comparison_id)
        before, after = ({each.id: each for each in whole} for whole in (self.segments(comparison_id), timeline))
        revision_id = self._insert(comparison_id, "done", author, label, token, selected)
        if ended := [{"key": key} for key, each in before.items() if each != after.get(key)]:
            latest = segments.c.comparison_id == comparison_id, segments.c.until.is_(None)
            self._run(
                update(segments).where(*latest, segments.c.id == bindparam("key")).values(until=revision_id), ended
            )
        if begun := [{"id": key, "content": asdict(each)} for key, each in after.items() if each != before.get(key)]:
            self._run(insert(segments).values(comparison_id=comparison_id, since=revision_id), begun)

    def travel(self, comparison_id: int, revision: Revision, author: str, token: str) -> None:
        """Undo a revision that is done, or redo one that is undone."""
        label, status = ("undo", "undone") if revision.status == "done" else ("redo", "done")
        self._run(update(timeline_revisions).where(_revisions.id == revision.id).values(status=status))
        self._insert(comparison_id, "note", author, label, token, revision.selected)

    def detection(self, comparison_id: int) -> Timeline | None:
        """Return the last answer of any detector."""
        return self._detection(detections.c.comparison_id == comparison_id)

    def unguided_detection(self, comparison_id: int, detector: str) -> Timeline | None:
        """Return that detector's last answer for which it was given no steps."""
        own = detections.c.comparison_id == comparison_id, detections.c.detector == detector
        return self._detection(*own, ~detections.c.guided)

    def guided(self, detector: str) -> set[int]:
        """Return the comparisons that the detector has judged with a person's steps."""
        query = select(detections.c.comparison_id).where(detections.c.detector == detector, detections.c.guided)
        return set(self._run(query).scalars())

    def detectors(self) -> list[str]:
        return list(self._run(select(detections.c.detector).distinct().order_by("detector")).scalars())

    def put_detection(self, comparison_id: int, timeline: Timeline, guided: bool) -> None:
        row = {"comparison_id": comparison_id, "detector": timeline.detector, "guided": guided, "created": time.time()}
        self._run(insert(detections).prefix_with("OR REPLACE"), row | {"result": asdict(timeline)})

    def _detection(self, *conditions: Any) -> Timeline | None:
        query = select(detections.c.result).where(*conditions).order_by(detections.c.created.desc())
        result = self._run(query.limit(1)).scalar()
        return _TIMELINE.validate_python(result) if result else None

    def _drop_undone(self, comparison_id: int) -> None:
        if first := self.to_redo(comparison_id):
            own = segments.c.comparison_id == comparison_id
            self._run(delete(segments).where(own, segments.c.since >= first.id))
            self._run(update(segments).where(own, segments.c.until >= first.id).values(until=None))
            self._run(update(timeline_revisions).where(*self._in(comparison_id, "undone")).values(status="dropped"))

    def _insert(
        self, comparison_id: int, status: str, author: str, label: str, token: str | None, selected: int | None
    ) -> int:
        row = {"comparison_id": comparison_id, "status": status, "author": author, "label": label, "token": token}
        return self._run(insert(timeline_revisions), row | {"selected": selected, "created": time.time()}).lastrowid

    def _in(self, comparison_id: int, *statuses: str) -> tuple[Any, Any]:
        return _revisions.comparison_id == comparison_id, _revisions.status.in_(statuses)

    def _list(self, query: Select[Any]) -> list[Comparison]:
        return [Comparison(**row._mapping) for row in self._run(query)]

    def _revision(self, query: Select[Any]) -> Revision | None:
        row = self._run(query.limit(1)).first()
        return Revision(**row._mapping) if row else None
