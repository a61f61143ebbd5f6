"""What people say of a take's labels."""

import time
from dataclasses import dataclass
from typing import Any

from sqlalchemy import bindparam, func, insert, select, update

from app.errors import UserError
from app.project.reader import Reader
from app.project.schema import comments
from app.project.writer import Writer


@dataclass(frozen=True)
class Comment:
    id: int
    take_id: int
    reply_to: int | None
    object_id: int | None
    view_id: int | None
    point: list[float] | None
    """x and y, in the pixels of the view's picture."""
    start: float | None
    end: float | None
    """The take's seconds. A comment on one moment ends where it starts, and one on the whole take has neither."""
    text: str
    author: str
    created: float
    resolved_by: str | None


_KEPT = select(*comments.c[tuple(Comment.__annotations__)]).where(~comments.c.deleted)
_IS_OPEN = ~comments.c.deleted, comments.c.reply_to.is_(None), comments.c.resolved_by.is_(None)
_LAST_CHANGE = select(func.max(comments.c.changed)).where(comments.c.take_id == bindparam("take_id"))


def comments_of(reader: Reader, take_id: int) -> list[Comment]:
    """In the order of the take's time, after those that have none."""
    query = _KEPT.where(comments.c.take_id == take_id).order_by(comments.c.start, comments.c.id)
    return [Comment(*row) for row in reader.connection.execute(query)]


def get_comment(reader: Reader, comment_id: int) -> Comment:
    if (row := reader.connection.execute(_KEPT.where(comments.c.id == comment_id)).first()) is None:
        raise UserError("That comment has been deleted.")
    return Comment(*row)


def open_counts(reader: Reader) -> dict[int, int]:
    """Count the comments that nobody has resolved, by take id."""
    query = select(comments.c.take_id, func.count()).where(*_IS_OPEN).group_by(comments.c.take_id)
    return {row[0]: row[1] for row in reader.connection.execute(query)}


def last_change(reader: Reader, take_id: int) -> float:
    return reader.connection.scalar(_LAST_CHANGE, {"take_id": take_id}) or 0


def add_comment(writer: Writer, take_id: int, token: str, **fields: Any) -> int:
    """One that is sent twice is kept once."""
    if known := writer.connection.scalar(select(comments.c.id).where(comments.c.token == token)):
        return known
    row = {"take_id": take_id, "token": token, "created": time.time(), "deleted": False, **_changed(writer, take_id)}
    return writer.connection.execute(insert(comments), row | fields).lastrowid


def update_comment(writer: Writer, comment: Comment, **fields: Any) -> None:
    fields |= _changed(writer, comment.take_id)
    writer.connection.execute(update(comments).where(comments.c.id == comment.id).values(fields))


def _changed(writer: Writer, take_id: int) -> dict[str, float]:
    writer.edited.add(take_id)
    # It must rise even if the clock was set back.
    return {"changed": max(time.time(), last_change(writer, take_id) + 1e-3)}
