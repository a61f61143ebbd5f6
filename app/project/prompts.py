"""Imported boxes and points, which wait for SAM to outline them."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from sqlalchemy import func, select, tuple_, update
from sqlalchemy.dialects.sqlite import insert as upsert

from app.project.reader import Reader
from app.project.records import Place
from app.project.schema import objects, prompts, takes, views
from app.project.writer import Writer

_PLACE = prompts.c[Place._fields]
_LIVE = prompts.join(objects).join(takes).join(views, views.c.id == prompts.c.view_id)
_WAITING = ~prompts.c.outlined, ~objects.c.deleted, ~takes.c.removed, ~views.c.removed


@dataclass(frozen=True)
class Prompt:
    """In fractions of the upright picture's width and height, so that it holds at any resolution."""

    box: list[float] | None
    """x0, y0, x1, y1."""
    points: list[list[float]]
    """x and y of each, all on the object."""
    author: str
    """The imported file."""


def put_prompts(writer: Writer, given: Mapping[Place, Prompt]) -> int:
    """Return how many are new or changed. Only those wait again."""
    new = upsert(prompts)
    differs = prompts.c.box.is_distinct_from(new.excluded.box) | (prompts.c.points != new.excluded.points)
    changes = {name: new.excluded[name] for name in ("box", "points", "author", "outlined")}
    statement = new.on_conflict_do_update(index_elements=list(_PLACE), set_=changes, where=differs)
    rows = [place._asdict() | vars(prompt) | {"outlined": False} for place, prompt in given.items()]
    return writer.connection.execute(statement, rows).rowcount if rows else 0


def waiting_prompts(reader: Reader, take_id: int) -> dict[Place, Prompt]:
    """In the order of views and frames."""
    query = select(*_PLACE, *prompts.c["box", "points", "author"]).select_from(_LIVE)
    query = query.where(*_WAITING, takes.c.id == take_id).order_by(prompts.c.view_id, prompts.c.frame)
    return {Place(*row[:3]): Prompt(*row[3:]) for row in reader.connection.execute(query)}


def count_waiting(reader: Reader) -> dict[int, int]:
    """By take id."""
    query = select(takes.c.id, func.count()).select_from(_LIVE).where(*_WAITING).group_by(takes.c.id)
    return {row[0]: row[1] for row in reader.connection.execute(query)}


def prompted_objects(reader: Reader, take_id: int) -> list[int]:
    """Return the take's objects that came with a box or points, outlined or not."""
    query = select(prompts.c.object_id).join(objects).where(objects.c.take_id == take_id, ~objects.c.deleted)
    return list(reader.connection.scalars(query.distinct()))


def mark_outlined(writer: Writer, places: Collection[Place]) -> None:
    writer.connection.execute(update(prompts).where(tuple_(*_PLACE).in_(places)).values(outlined=True))
