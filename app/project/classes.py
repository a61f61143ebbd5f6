"""A project's list of classes. The rules for changing it are in `app.workflows.classes`."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import asdict, dataclass, field
from typing import Any

from sqlalchemy import func, insert, select, update

from app.project.reader import Reader
from app.project.records import Extra, TakeObject
from app.project.schema import classes, objects, takes
from app.project.writer import Writer

FORMER_NAMES = "crossview/former_names"
"""In a class's `extra`: what it was called, so that a file which uses such a name still finds it."""
_VERSION = "classes/version"
_LISTED = select(classes).where(~classes.c.removed).order_by(classes.c.id)


@dataclass(frozen=True)
class ObjectClass:
    id: int
    """As in COCO exports. It never changes, and may be 0."""
    name: str
    supercategory: str
    colour: str
    """#rrggbb."""
    key: str | None = None
    """The digit that gives the selected object this class."""
    removed: bool = False
    extra: Extra = field(default_factory=dict)
    """An imported category's other fields, which go out again with it."""

    @property
    def coco_fields(self) -> Extra:
        return {key: value for key, value in self.extra.items() if key != FORMER_NAMES}


class ClassList:
    """Classes in the order of their ids. It is false if there are none."""

    def __init__(self, listed: Iterable[ObjectClass]) -> None:
        self.by_id = {each.id: each for each in listed}

    def __iter__(self) -> Iterator[ObjectClass]:
        return iter(self.by_id.values())

    def __len__(self) -> int:
        return len(self.by_id)

    def of(self, thing: TakeObject) -> ObjectClass | None:
        """Return the object's class, accepted or suggested."""
        return None if thing.class_id is None else self.by_id.get(thing.class_id)


def class_list(reader: Reader, among: Collection[int | None] | None = None) -> ClassList:
    """Return all classes or, at a cost that does not grow with the list, those with these ids."""
    query = _LISTED if among is None else _LISTED.where(classes.c.id.in_(set(among) - {None}))
    return ClassList(ObjectClass(*row) for row in reader.connection.execute(query))


def has_classes(reader: Reader) -> bool:
    return reader.connection.execute(_LISTED.limit(1)).first() is not None


def removed_classes(reader: Reader) -> list[ObjectClass]:
    query = select(classes).where(classes.c.removed).order_by(classes.c.id)
    return [ObjectClass(*row) for row in reader.connection.execute(query)]


def objects_by_class(reader: Reader) -> dict[int, int]:
    """Count the objects of each class, suggested or accepted."""
    query = select(objects.c.class_id, func.count()).join(takes).where(~objects.c.deleted, ~takes.c.removed)
    return {row[0]: row[1] for row in reader.connection.execute(query.group_by(objects.c.class_id))}


def list_version(reader: Reader) -> int:
    """Return a number that rises whenever a class or an attribute's definition changes."""
    return reader.setting(_VERSION, 0)


def note_change(writer: Writer) -> None:
    writer.set_setting(_VERSION, list_version(writer) + 1)


def add_classes(writer: Writer, new: Collection[ObjectClass]) -> None:
    if new:
        writer.connection.execute(insert(classes), [asdict(each) for each in new])
        note_change(writer)


def update_class(writer: Writer, class_id: int, **fields: Any) -> None:
    writer.connection.execute(update(classes).where(classes.c.id == class_id).values(fields))
    note_change(writer)
