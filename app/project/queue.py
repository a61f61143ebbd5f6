"""Finds the objects that have suggestions. Their tallies tell, unless a view has been removed."""

from typing import NamedTuple

from sqlalchemy import and_, exists, func, or_, select

from app.project.reader import Reader
from app.project.records import PRELABELLED, SUGGESTIONS
from app.project.schema import assignments, classes, masks, objects, takes, tallies, views
from app.project.team import UNFINISHED, Accounts

_IS_TALLIED = exists().where(tallies.c.object_id == objects.c.id, tallies.c.mark.in_(SUGGESTIONS), tallies.c.masks > 0)
_IN_A_LIVE_VIEW = or_(
    ~exists().where(views.c.take_id == objects.c.take_id, views.c.removed),
    exists().where(
        masks.c.object_id == objects.c.id,
        masks.c.mark.in_(SUGGESTIONS),
        masks.c.view_id == views.c.id,
        ~views.c.removed,
    ),
)
_HAS_SUGGESTED_MASKS = and_(_IS_TALLIED, _IN_A_LIVE_VIEW)
_HAS_SUGGESTED_CLASS = and_(
    objects.c.class_suggested, exists().where(classes.c.id == objects.c.class_id, ~classes.c.removed)
)
_WAITING = (
    select(objects.c.take_id, objects.c.id, func.json_extract(objects.c.extra, f"$.{PRELABELLED}").is_not(None))
    .select_from(objects.join(takes).outerjoin(assignments))
    .where(~objects.c.deleted, ~takes.c.removed, or_(_HAS_SUGGESTED_MASKS, _HAS_SUGGESTED_CLASS))
    .where(func.coalesce(assignments.c.status, "to do").in_(UNFINISHED))
    .order_by(assignments.c.assignee.is_(None), objects.c.take_id, objects.c.id)
)


class Waiting(NamedTuple):
    take_id: int
    object_id: int
    prelabelled: bool


def waiting_objects(reader: Reader, person: str) -> list[Waiting]:
    """In the person's unfinished takes, and then in nobody's."""
    is_open_to_them = func.coalesce(assignments.c.assignee, person) == person
    query = _WAITING.where(is_open_to_them) if Accounts(reader).exist() else _WAITING
    return [Waiting(*row) for row in reader.connection.execute(query)]
