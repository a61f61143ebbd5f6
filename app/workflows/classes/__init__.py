"""Edits the project's list of classes. An id never changes, and a removed class can come back with its objects."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from sqlalchemy import select, update

from app.errors import UserError
from app.formats.class_lists import read_class_list
from app.formats.manifest import ClassInfo
from app.formats.names import folded, on_one_line
from app.formats.words import counted
from app.project import Reader, Writer
from app.project.classes import FORMER_NAMES, ObjectClass, class_list, objects_by_class, removed_classes, update_class
from app.project.schema import objects
from app.workflows.classes import attributes
from app.workflows.classes.additions import KEYS, Added, by_name, join, require_distinct
from app.workflows.runtime.workspace import Workspace
from app.workflows.takes import checked_name

_A_NAME = "A class's name"


def add(workspace: Workspace, names: Sequence[str], supercategory: str = "", class_id: int | None = None) -> Added:
    """Add all or none. The name of a removed class brings that back."""
    if not names:
        raise UserError("Give the name of a class to add.")
    if class_id is not None and (len(names) > 1 or not 0 <= class_id < 1 << 53):
        raise UserError("An id is a whole number from 0, and is for one class.")
    group = supercategory.strip() and checked_name(supercategory, "A supercategory")
    given = [ClassInfo(id=class_id, name=checked_name(name, _A_NAME), supercategory=group) for name in names]
    require_distinct(given, "That list")
    with workspace.project.write() as writer:
        every = _every(writer)
        if holder := next((each for each in every if each.id == class_id), None):
            raise UserError(f"The id {class_id} is that of the {'removed ' * holder.removed}class “{holder.name}”.")
        wanted = {folded(each.name) for each in given}
        for each in every:
            if folded(each.name) in wanted and not each.removed:
                raise UserError(f"The list already has the class “{each.name}”.")
            _forget_former_names(writer, each, wanted)
        return _add_or_restore(writer, given)


def import_list(workspace: Workspace, path: Path) -> Added:
    """Classes that the project has keep their ids, colours and keys."""
    workspace.require_admin("import")
    listed = read_class_list(path)
    require_distinct(listed.classes, path)
    with workspace.project.write() as writer:
        added = _add_or_restore(writer, listed.classes)
        attributes.join(writer, listed.attributes)
    return added


def find(reader: Reader, name_or_id: str | int, removed: bool = False) -> ObjectClass:
    """A name comes before an id."""
    return find_all(reader, [name_or_id], removed)[0]


def find_all(reader: Reader, wanted: Iterable[str | int], removed: bool = False) -> list[ObjectClass]:
    listed = list(removed_classes(reader) if removed else class_list(reader))
    known: dict[str | int, ObjectClass] = {key: each for each in listed for key in (each.id, str(each.id))}
    known |= {folded(each.name): each for each in listed}
    found = []
    for each in wanted:
        if (own := known.get(folded(on_one_line(each)) if isinstance(each, str) else each)) is None:
            raise UserError(f"This project has no {'removed ' * removed}class “{each}”.")
        found.append(own)
    return found


def edit(
    workspace: Workspace,
    which: str | int,
    name: str | None = None,
    supercategory: str | None = None,
    colour: str | None = None,
    key: str | None = None,
) -> None:
    """None leaves a field as it is. An empty `key` is none, and one that another class has is taken from it."""
    fields: dict[str, Any] = {}
    if supercategory is not None:
        fields["supercategory"] = supercategory.strip() and checked_name(supercategory, "A supercategory")
    if colour is not None:
        if not re.fullmatch("#?[0-9a-fA-F]{6}", colour):
            raise UserError(f"A colour is written like #e69f00, not {colour}.")
        fields["colour"] = f"#{colour[-6:].lower()}"
    if key is not None:
        if key not in ("", *KEYS):
            raise UserError(f"A class's key is one digit, not {key}.")
        fields["key"] = key or None
    with workspace.project.write() as writer:
        own = find(writer, which)
        for other in class_list(writer) if key else ():
            if other.key == key:
                update_class(writer, other.id, key=None)
        if name is not None:
            fields |= _renamed(writer, own, checked_name(name, _A_NAME))
        if fields:
            update_class(writer, own.id, **fields)


def remove(workspace: Workspace, which: str | int, move_to: str | int | None = None, unclass: bool = False) -> None:
    """A class that is in use needs a choice: its objects `move_to` another, or have none until it is restored."""
    workspace.require_admin("remove or restore a class")
    with workspace.project.write() as writer:
        own = find(writer, which)
        if move_to is not None:
            _move_objects(writer, own, find(writer, move_to), workspace.author)
        elif not unclass and (count := objects_by_class(writer).get(own.id)):
            raise UserError(
                f"“{own.name}” is the class of {counted(count, 'object')}. "
                "Move them to another class (--move-to), or leave them with none (--unclass)."
            )
        update_class(writer, own.id, removed=True, key=None)


def restore(workspace: Workspace, which: str | int) -> None:
    workspace.require_admin("remove or restore a class")
    with workspace.project.write() as writer:
        update_class(writer, find(writer, which, removed=True).id, removed=False)


def _every(reader: Reader) -> list[ObjectClass]:
    return [*class_list(reader), *removed_classes(reader)]


def _add_or_restore(writer: Writer, given: Sequence[ClassInfo]) -> Added:
    known = by_name(writer)
    back = [own for each in given if (own := known.get(folded(each.name))) and own.removed]
    for own in back:
        update_class(writer, own.id, removed=False)
    added = join(writer, given)
    added.new += back
    added.known -= len(back)
    return added


def _forget_former_names(writer: Writer, own: ObjectClass, names: set[str]) -> None:
    former = own.extra.get(FORMER_NAMES, [])
    if (kept := [name for name in former if folded(name) not in names]) != former:
        update_class(writer, own.id, extra=own.extra | {FORMER_NAMES: kept})


def _renamed(writer: Writer, own: ObjectClass, name: str) -> dict[str, Any]:
    """Objects that are called after their class follow it."""
    if other := next((each for each in _every(writer) if folded(each.name) == folded(name) and each != own), None):
        raise UserError(f"The list already has the {'removed ' * other.removed}class “{other.name}”.")
    namesakes = objects.c.class_id == own.id, objects.c.name == own.name
    writer.connection.execute(update(objects).where(*namesakes).values(name=name))
    return {"name": name, "extra": own.extra | {FORMER_NAMES: [*own.extra.get(FORMER_NAMES, ()), own.name]}}


def _move_objects(writer: Writer, own: ObjectClass, other: ObjectClass, author: str) -> None:
    if own == other:
        raise UserError(f"Choose another class than “{own.name}” for its objects.")
    query = select(*objects.c["id", "take_id", "name"]).where(objects.c.class_id == own.id).order_by(objects.c.take_id)
    step = None
    for object_id, take_id, name in writer.connection.execute(query).all():
        if step is None or step.take_id != take_id:
            step = writer.begin_step(take_id, author, "change of class", undoable=False)
        writer.edit_object(step, object_id, class_id=other.id, name=other.name if name == own.name else name)
    # Every page has a new list, not only those of these takes.
    writer.edited.clear()
