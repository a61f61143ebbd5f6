"""Joins classes from a person or a file to the project's list. A class is known by its name, in any case."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from sqlalchemy import bindparam, select, update

from app.errors import UserError
from app.formats.manifest import ClassInfo
from app.formats.names import folded, tidy
from app.formats.words import counted, some_of
from app.project import Reader, Writer
from app.project.classes import FORMER_NAMES, ObjectClass, add_classes, class_list, removed_classes
from app.project.schema import objects, steps
from app.workflows.classes.palette import class_colour
from app.workflows.takes import MAX_NAME, categories
from model_zoo import catalog

MAX_CLASSES = 25_000
KEYS = "1234567890"
_UNCLASSED = select(*objects.c["id", "name", "named_by"]).where(
    objects.c.class_id.is_(None), objects.c.classed_by.is_(None), objects.c.named_by.is_not(None)
)
_DESCRIBERS = select(steps.c.author).where(steps.c.label == "description", steps.c.status == "final").distinct()


@dataclass
class Added:
    new: list[ObjectClass] = field(default_factory=list)
    known: int = 0
    renumbered: list[str] = field(default_factory=list)
    """The names of those whose id here is not the one that was given."""
    objects: int = 0
    """How many objects had the name of a new class, and now have that class."""

    def lines(self) -> list[str]:
        new = f"{len(self.new):,} class{'es' * (len(self.new) != 1)}"
        lines = [f"Added {new}." + f" The list already had {self.known:,}." * bool(self.known)]
        if self.renumbered:
            lines.append(f"This project numbers its classes otherwise, so {some_of(self.renumbered)} got other ids.")
        if self.objects:
            lines.append(f"Gave {counted(self.objects, 'object')} the class of the same name.")
        return lines


def by_name(reader: Reader) -> dict[str, ObjectClass]:
    """Return every class, removed ones too, by its folded name, and by its former names where those are free."""
    every = [*removed_classes(reader), *class_list(reader)]
    former = {folded(name): each for each in every for name in each.extra.get(FORMER_NAMES, ())}
    return former | {folded(each.name): each for each in every}


def require_distinct(given: Sequence[ClassInfo], where: object) -> None:
    names: dict[str, ClassInfo] = {}
    ids: dict[int, ClassInfo] = {}
    for each in given:
        if not each.name:
            raise UserError(f"{where} has no name for the class {each.id}.")
        if (first := names.setdefault(folded(each.name), each)) is not each:
            raise UserError(f"{where} has two classes called “{first.name}”. Rename or remove one.")
        if each.id is not None and (first := ids.setdefault(each.id, each)) is not each:
            raise UserError(f"{where} gives the id {each.id} to both “{first.name}” and “{each.name}”. Change one.")


def join(writer: Writer, given: Iterable[ClassInfo]) -> Added:
    """Add those whose name is new. Each keeps its id if that is free, or else takes the one that exports gave it."""
    known, added, fresh = by_name(writer), Added(), dict[str, ClassInfo]()
    for info in given:
        name = tidy(info.name)[:MAX_NAME]
        if own := known.get(folded(name)):
            added.known += 1
            added.renumbered += [name] * (info.id not in (None, own.id))
        elif name:
            fresh.setdefault(folded(name), info.model_copy(update={"name": name}))
    if not fresh:
        return added
    taken = {each.id for each in known.values()}
    if len(taken) + len(fresh) > MAX_CLASSES:
        raise UserError(f"A project can have at most {MAX_CLASSES:,} classes.")
    position, ids = len(taken), _ids(writer, fresh, taken)
    keys = _keys(writer, fresh)
    for number, (key, info) in enumerate(fresh.items(), position):
        colour = (info.colour or class_colour(number)).lower()
        added.new.append(ObjectClass(ids[key], info.name, info.supercategory, colour, keys.get(key), extra=info.extra))
        added.renumbered += [info.name] * (info.id not in (None, ids[key]))
    add_classes(writer, added.new)
    added.objects = _class_namesakes(writer, ids)
    return added


def _ids(reader: Reader, fresh: dict[str, ClassInfo], taken: set[int]) -> dict[str, int]:
    exported = {folded(name): number for name, number in categories.numbers(reader).items()}
    ids, taken = dict[str, int](), set(taken)
    for wishes in ({key: info.id for key, info in fresh.items()}, exported):
        for key, number in wishes.items():
            if key in fresh and key not in ids and number is not None and number not in taken:
                ids[key] = number
                taken.add(number)
    first_free = max([0, *taken, *exported.values()]) + 1
    return ids | {key: number for number, key in enumerate((key for key in fresh if key not in ids), first_free)}


def _keys(reader: Reader, fresh: dict[str, ClassInfo]) -> dict[str, str]:
    """A file's own keys count where they are free. Without any, the free digits are dealt out in order."""
    used = {each.key for each in class_list(reader)}
    if wished := {info.key: name for name, info in fresh.items() if info.key}:
        return {name: key for key, name in wished.items() if key not in used}
    return dict(zip(fresh, (key for key in KEYS if key not in used), strict=False))


def _class_namesakes(writer: Writer, ids: dict[str, int]) -> int:
    """Where a model chose the object's name, the class is a suggestion."""
    run = writer.connection.execute
    if not (found := [row for row in run(_UNCLASSED) if folded(row.name) in ids]):
        return 0
    models = {*writer.connection.scalars(_DESCRIBERS), *(entry.source for entry in catalog.MODELS)}
    rows = [
        {"row": key, "class_id": ids[folded(name)], "classed_by": by, "class_suggested": by in models}
        for key, name, by in found
    ]
    run(update(objects).where(objects.c.id == bindparam("row")), rows)
    return len(rows)
