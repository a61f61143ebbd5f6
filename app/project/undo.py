"""Undo and redo. They move each place between its revisions, and leave alone what has changed since."""

from typing import Any

from sqlalchemy import and_, delete, func, or_, select, tuple_, update

from app.project.attributes import AttributeValues
from app.project.reader import Reader
from app.project.records import How, Place, UndoStep
from app.project.schema import masks, object_revisions, objects, revisions, steps
from app.project.writer import SET_HEAD, Writer

BATCH = 2000
"""Revisions to a transaction. Others wait some tens of milliseconds for that many."""


def undo(writer: Writer, step: UndoStep) -> None:
    _replay_whole(writer, step, backwards=True)


def redo(writer: Writer, step: UndoStep) -> None:
    _replay_whole(writer, step, backwards=False)


def replay(writer: Writer, step: UndoStep, backwards: bool, after: int) -> int | None:
    """Undo or redo the step's next revisions after that id. Return the last one's, or None if the step is finished.

    A step counts as undone or redone only at its end, so one that was interrupted can be started again.
    """
    writer.edited.add(step.take_id)
    writer.reopen(step)
    following = select(revisions.c.id).where(revisions.c.step_id == step.id, revisions.c.id > after)
    last = writer.connection.scalar(following.order_by(revisions.c.id).offset(BATCH - 1).limit(1))
    places = _places(step, revisions.c.id > after, *([revisions.c.id <= last] if last else []))
    if backwards:
        _undo_at(writer, step, places)
    else:
        _redo_at(writer, places)
    if last is None:
        _replay_objects(writer, step, backwards)
        AttributeValues(writer).replay(step, backwards)
        status = "undone" if backwards else "done"
        writer.connection.execute(update(steps).where(steps.c.id == step.id).values(status=status))
    return last


def steps_with_token(reader: Reader, token: str, status: str | None = None) -> list[UndoStep]:
    """Return the steps of one action on several takes. Their tokens are its own, a slash, and anything."""
    query = select(*steps.c[tuple(UndoStep.__annotations__)]).where(
        steps.c.token >= f"{token}/", steps.c.token < f"{token}0"
    )
    return [
        UndoStep(*row) for row in reader.connection.execute(query.where(steps.c.status == status) if status else query)
    ]


def size_of(reader: Reader, step: UndoStep) -> int:
    return reader.connection.scalar(select(func.count()).where(revisions.c.step_id == step.id)) or 0


def places_of(reader: Reader, step: UndoStep) -> int:
    """Count the places that it has written to, however often."""
    return reader.connection.scalar(select(func.count()).select_from(_places(step))) or 0


def _replay_whole(writer: Writer, step: UndoStep, backwards: bool) -> None:
    after: int | None = 0
    while after is not None:
        after = replay(writer, step, backwards, after)


def _undo_at(writer: Writer, step: UndoStep, places: Any) -> None:
    head, before = revisions.alias(), revisions.alias()
    rows = (
        select(*places.c[Place._fields], before.c.id.label("revision_id"), before.c.mark)
        .select_from(places.join(revisions, revisions.c.id == places.c.first_id))
        .outerjoin(before, before.c.id == revisions.c.previous_id)
        .where(select(head.c.step_id).where(_is_head(head, places)).scalar_subquery() == step.id)
    )
    # Both statements test which step is in force, so the first leaves the second's places as they were.
    untouched = rows.where(before.c.id.is_(None)).with_only_columns(*places.c[Place._fields])
    writer.connection.execute(delete(masks).where(tuple_(*masks.c[Place._fields]).in_(untouched)))
    _set_heads(writer, rows.where(before.c.id.is_not(None)))


def _redo_at(writer: Writer, places: Any) -> None:
    head, first, last = revisions.alias(), revisions.alias(), revisions.alias()
    by_model = [how.value for how in How if how.by_model]
    in_the_way = select(head.c.id).where(
        _is_head(head, places),
        head.c.id.is_distinct_from(first.c.previous_id),
        head.c.how.is_not(None),
        or_(head.c.how.not_in(by_model), last.c.how.in_(by_model)),
    )
    rows = (
        select(*places.c[Place._fields], last.c.id.label("revision_id"), last.c.mark)
        .select_from(places.join(first, first.c.id == places.c.first_id).join(last, last.c.id == places.c.last_id))
        .where(~in_the_way.correlate(places, first, last).exists())
    )
    _set_heads(writer, rows)


def overtaken_by(reader: Reader, step: UndoStep) -> list[str]:
    """Return the other people whose masks have replaced the step's, and so stay when it is undone."""
    places, head = _places(step), revisions.alias()
    query = select(steps.c.author).where(_is_head(head, places), steps.c.id == head.c.step_id)
    query = query.where(steps.c.author != step.author, head.c.id > places.c.first_id)
    return list(reader.connection.scalars(query.distinct()))


def _places(step: UndoStep, *conditions: Any) -> Any:
    """Return the step's places, with its first and last revision at each."""
    place = revisions.c[Place._fields]
    ends = func.min(revisions.c.id).label("first_id"), func.max(revisions.c.id).label("last_id")
    return select(*place, *ends).where(revisions.c.step_id == step.id, *conditions).group_by(*place).subquery()


def _is_head(head: Any, places: Any) -> Any:
    current = masks.alias()
    return and_(head.c.id == current.c.revision_id, *(current.c[name] == places.c[name] for name in Place._fields))


def _set_heads(writer: Writer, rows: Any) -> None:
    writer.connection.execute(SET_HEAD.from_select([*Place._fields, "revision_id", "mark"], rows))


def _replay_objects(writer: Writer, step: UndoStep, backwards: bool) -> None:
    query = select(object_revisions).where(object_revisions.c.step_id == step.id).order_by(object_revisions.c.id)
    edits = list(writer.connection.execute(query))
    for edit in reversed(edits) if backwards else edits:
        expected, wanted = (edit.after, edit.before) if backwards else (edit.before, edit.after)
        current = writer.object(edit.object_id)
        if backwards and wanted.get("deleted") and writer.others_in_force(edit.object_id, step.author):
            continue  # Unmaking the object would take their masks with it.
        if all(getattr(current, name) == value for name, value in expected.items()):
            writer.connection.execute(update(objects).where(objects.c.id == edit.object_id).values(wanted))
