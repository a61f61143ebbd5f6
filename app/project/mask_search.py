"""Finds masks across takes. The tallies say which objects to look into, so a page costs the same in any project."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from sqlalchemy import bindparam, exists, func, or_, select, tuple_

from app.project.reader import Reader
from app.project.records import How, Mark, Place, State
from app.project.schema import classes, masks, objects, revisions, takes, tallies, views

_PLACE = masks.c[Place._fields]
_HAS_A_CLASS = exists().where(classes.c.id == objects.c.class_id, ~classes.c.removed)


@dataclass(frozen=True)
class Search:
    marks: tuple[Mark, ...]
    class_id: int | None = None
    unclassed: bool = False
    name: str = ""
    person: str | None = None
    """Who drew or accepted them."""
    take_id: int | None = None


def fitting_objects(reader: Reader, search: Search, first: int = 0) -> Iterator[int]:
    """Yield the ids, from `first` on, of the objects that may have such a mask."""
    has_some = exists().where(tallies.c.object_id == objects.c.id, *_tallied(search))
    query = select(objects.c.id).join(takes).where(*_of_objects(search), has_some, objects.c.id >= first)
    with reader.connection.execute(query.order_by(objects.c.id)) as rows:
        yield from rows.scalars()


def fitting_masks(
    reader: Reader, search: Search, object_id: int, after: Place | None, limit: int
) -> list[tuple[Place, int]]:
    """Return the places of an object's masks that fit, each with its revision."""
    view_id, frame = after[1:] if after and after.object_id == object_id else (-1, -1)
    return [(Place(*row[:3]), row[3]) for row in _rows(reader, search, object_id, view_id, frame, limit)]


def typical_mask(reader: Reader, search: Search, object_id: int) -> tuple[Place, int] | None:
    """Return one from a little way into its first track: at the start, an object is often just coming into view."""
    first = _rows(reader, search, object_id, -1, -1, 30)
    if not (track := [row for row in first if row[1] == first[0][1]]):
        return None
    *place, revision = track[len(track) // 2]
    return Place(*place), revision


def _rows(reader: Reader, search: Search, object_id: int, view_id: int, frame: int, most: int) -> Sequence[Any]:
    """Plain tuples of a place and its revision, since ordering a class reads tens of thousands."""
    after = {"id": object_id, "view": view_id, "after": frame, "most": most}
    with reader.connection.execute(_of_masks(search), after) as result:
        return result.cursor.fetchall()


def count_fitting(reader: Reader, search: Search) -> tuple[int, int]:
    """Count masks and objects. Those of removed views are among them."""
    counts = func.coalesce(func.sum(tallies.c.masks), 0), func.count(objects.c.id.distinct())
    query = select(*counts).select_from(tallies.join(objects).join(takes))
    found, among = reader.connection.execute(query.where(*_of_objects(search), *_tallied(search))).one()
    return found, among


def in_force(reader: Reader, revision_ids: Collection[int]) -> list[Any]:
    """Return the id, the mark, the object and the take of those revisions that are still a live object's masks."""
    same_place = (masks.c[name] == revisions.c[name] for name in Place._fields)
    query = (
        select(revisions.c.id, masks.c.mark, masks.c.object_id, objects.c.take_id)
        .where(revisions.c.id.in_(revision_ids), masks.c.revision_id == revisions.c.id, *same_place)
        .where(objects.c.id == masks.c.object_id, ~objects.c.deleted, masks.c.mark.is_not(None))
        .where(takes.c.id == objects.c.take_id, ~takes.c.removed)
    )
    return list(reader.connection.execute(query))


def _of_objects(search: Search) -> list[Any]:
    conditions = [~objects.c.deleted, ~takes.c.removed]
    if search.class_id is not None:
        conditions.append(objects.c.class_id == search.class_id)
    if search.unclassed:
        conditions.append(~_HAS_A_CLASS)
    if search.name:
        conditions.append(objects.c.name.icontains(search.name, autoescape=True))
    if search.take_id is not None:
        conditions.append(objects.c.take_id == search.take_id)
    return conditions


def _tallied(search: Search) -> list[Any]:
    theirs = [] if search.person is None else [tallies.c.person == search.person]
    return [tallies.c.mark.in_(search.marks), tallies.c.masks > 0, *theirs]


@lru_cache(16)
def _of_masks(search: Search) -> Any:
    """It runs for each object, and building it takes longer than that."""
    is_live = ~exists().where(views.c.id == masks.c.view_id, views.c.removed)
    is_later = tuple_(masks.c.view_id, masks.c.frame) > tuple_(bindparam("view"), bindparam("after"))
    is_marked = or_(*(masks.c.mark == int(mark) for mark in search.marks))
    query = select(*_PLACE, masks.c.revision_id).order_by(*_PLACE).limit(bindparam("most"))
    query = query.where(masks.c.object_id == bindparam("id"), is_later, is_marked, is_live)
    if search.person is None:
        return query
    theirs = revisions.c.author == search.person, revisions.c.state != State.SUGGESTED, revisions.c.how != How.IMPORTED
    return query.where(exists().where(revisions.c.id == masks.c.revision_id, *theirs))
