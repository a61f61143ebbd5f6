"""How far pre-labelling has come in each take."""

import time
from typing import Any, Literal, NamedTuple

from sqlalchemy import select
from sqlalchemy.dialects.sqlite import insert as upsert

from app.project.reader import Reader
from app.project.schema import prelabellings, takes
from app.project.writer import Writer

Stage = Literal["searching", "tracking", "done"]


class Prelabelling(NamedTuple):
    take_id: int
    status: Stage
    request: dict[str, Any]
    remark: str
    """What it made or, if it is not done, why it failed."""
    changed: float


def all_prelabellings(reader: Reader) -> dict[int, Prelabelling]:
    """By take id, the latest first."""
    query = select(prelabellings).join(takes).where(~takes.c.removed).order_by(prelabellings.c.changed.desc())
    return {row.take_id: Prelabelling(*row) for row in reader.connection.execute(query)}


def prelabelling_of(reader: Reader, take_id: int) -> Prelabelling | None:
    row = reader.connection.execute(select(prelabellings).where(prelabellings.c.take_id == take_id)).first()
    return Prelabelling(*row) if row else None


def record(writer: Writer, take_id: int, status: Stage, request: dict[str, Any], remark: str = "") -> None:
    fields = {"status": status, "request": request, "remark": remark, "changed": time.time()}
    new = upsert(prelabellings).values(take_id=take_id, **fields)
    writer.connection.execute(new.on_conflict_do_update(index_elements=["take_id"], set_=fields))
