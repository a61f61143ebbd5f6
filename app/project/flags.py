"""Which suggestions are doubtful, and why.

A flag is worked out from the labels in force, and is nobody's edit. So it is kept up to date on its suggestion, with no
revision of its own.
"""

import json
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from sqlalchemy import and_, bindparam, case, delete, func, insert, select, update

from app.masks.rle import Rle
from app.project.reader import Reader
from app.project.records import SUGGESTIONS, Extra, How, Mark, Place, UndoStep
from app.project.schema import masks, revisions
from app.project.writer import Writer

_before = revisions.alias("before")
_COUNTS = func.coalesce(revisions.c.counts, case((revisions.c.height.is_not(None), _before.c.counts)))
_WAS_ACCEPTED = and_(
    _before.c.id == revisions.c.previous_id,
    revisions.c.how.in_([How.ACCEPTED.value, How.ACCEPTED_IN_RANGE.value]),
    func.coalesce(revisions.c.counts, _before.c.counts).is_not_distinct_from(_before.c.counts),
)
_LANE = masks.c.object_id == bindparam("object"), masks.c.view_id == bindparam("view")
_LABELS = (
    select(masks.c.frame, *revisions.c["id", "how", "height", "width"], _COUNTS)
    .add_columns(func.coalesce(_before.c.mark, masks.c.mark), func.coalesce(_before.c.extra, revisions.c.extra))
    .select_from(masks.join(revisions).outerjoin(_before, _WAS_ACCEPTED))
    .where(*_LANE, masks.c.mark.is_not(None))
    .order_by(masks.c.frame)
)
_FLAGGED = (
    select(*(func.json_extract(revisions.c.extra, f"$.doubt.{field}") for field in ("settles", "reason")))
    .select_from(masks.join(revisions))
    .where(*_LANE, masks.c.mark == Mark.DOUBTFUL)
    .order_by(masks.c.frame)
)
_AT_PLACE = (masks.c[name] == bindparam(name) for name in Place._fields)
_DROP_HEAD = delete(masks).where(*_AT_PLACE, masks.c.revision_id == bindparam("revision_id"))
_FLAG = (
    update(revisions)
    .where(revisions.c.id == bindparam("revision_id"))
    .values(mark=bindparam("flag"), extra=func.json_patch(revisions.c.extra, bindparam("patch")))
)
_GIVEN = func.json_each(bindparam("ids")).table_valued("value")
_IN_FORCE = (
    select(*masks.c[(*Place._fields, "revision_id")])
    .select_from(_GIVEN.join(revisions, revisions.c.id == _GIVEN.c.value))
    .join(masks, and_(*(masks.c[name] == revisions.c[name] for name in Place._fields)))
    .where(masks.c.revision_id == revisions.c.id)
)


class Label(NamedTuple):
    """A label in force. An accepted suggestion has the mark and the extra that it had before."""

    frame: int
    revision: int
    how: How
    rle: Rle | None
    mark: Mark
    extra: Extra


class Flag(NamedTuple):
    mark: Mark
    patch: Extra
    """Merged into its extra. A value of None removes its key."""


def labels(reader: Reader, object_id: int, view_id: int) -> Iterator[Label]:
    with reader.connection.execute(_LABELS, {"object": object_id, "view": view_id}) as rows:
        for frame, revision, how, height, width, counts, mark, extra in rows:
            rle = None if counts is None else Rle(height, width, counts)
            yield Label(frame, revision, How(how), rle, Mark(mark), extra or {})


def has_evidence(reader: Reader, object_id: int) -> bool:
    """Say whether any of the object's suggestions came with evidence."""
    own = masks.c.object_id == object_id, masks.c.mark.in_(SUGGESTIONS)
    evidence = func.json_extract(revisions.c.extra, "$.evidence")
    return bool(
        reader.connection.scalar(select(select(masks).join(revisions).where(*own, evidence.is_not(None)).exists()))
    )


def flagged(reader: Reader, object_id: int, view_id: int) -> list[tuple[float | None, str | None]]:
    """Return, for each doubtful frame in order, how many bad masks an answer there settles, and the reason."""
    return [tuple(row) for row in reader.connection.execute(_FLAGGED, {"object": object_id, "view": view_id})]


def objects_of(reader: Reader, step: UndoStep) -> list[int]:
    """Return the objects whose flags may depend on the step."""
    return list(
        reader.connection.scalars(select(revisions.c.object_id).where(revisions.c.step_id == step.id).distinct())
    )


def set_flags(writer: Writer, take_id: int, flags: Mapping[int, Flag]) -> None:
    """Flag models' suggestions, by revision. Those that are no longer in force are left alone."""
    writer.edited.add(take_id)
    rows = writer.connection.execute(_IN_FORCE, {"ids": json.dumps(list(flags))})
    heads = [(row._asdict(), flags[row.revision_id]) for row in rows]
    if not heads:
        return
    changes = [
        {"revision_id": head["revision_id"], "flag": flag.mark, "patch": json.dumps(flag.patch)} for head, flag in heads
    ]
    # The tallies' triggers read a head's mark from its revision, so the head must be away while that changes.
    writer.connection.execute(_DROP_HEAD, [head for head, _ in heads])
    writer.connection.execute(_FLAG, changes)
    writer.connection.execute(insert(masks), [head | {"mark": flag.mark} for head, flag in heads])
