"""Defines the project's attributes. A removed one keeps its values, and can come back with them."""

from collections.abc import Iterable, Sequence
from typing import Any, get_args

from sqlalchemy import func, select

from app.errors import UserError
from app.formats.manifest import AttributeInfo
from app.formats.names import folded, on_one_line, tidy
from app.formats.words import counted, some_of
from app.project import Reader, Writer
from app.project.attributes import Attribute, Kind, Value, add_attribute, attributes_of, update_attribute
from app.project.schema import attribute_values, objects
from app.workflows.classes.additions import by_name
from app.workflows.runtime.workspace import Workspace
from app.workflows.takes import MAX_NAME, checked_name

MAX_ATTRIBUTES, MAX_CHOICES = 500, 2000
_RESERVED = ("track_id", "keyframe")
"""CVAT keeps these among an annotation's attributes, and they say nothing of the object."""


def add(workspace: Workspace, name: str, kind: str, choices: Sequence[str] = (), class_ids: Sequence[int] = ()) -> None:
    if (own_kind := next((each for each in get_args(Kind) if each == kind), None)) is None:
        raise UserError(f"An attribute is a choice, a flag or text, not {kind}.")
    with workspace.project.write() as writer:
        _require_room(writer, 1)
        add_attribute(writer, _free_name(writer, name), own_kind, _checked_choices(own_kind, choices), class_ids)


def edit(
    workspace: Workspace,
    which: str | int,
    name: str | None = None,
    choices: Sequence[str] | None = None,
    class_ids: Sequence[int] | None = None,
) -> None:
    """None leaves a field as it is. A choice that some object has cannot be dropped."""
    with workspace.project.write() as writer:
        own, fields = find(writer, which), dict[str, Any]()
        if name is not None:
            fields["name"] = _free_name(writer, name, own)
        if choices is not None:
            fields["choices"] = _checked_choices(own.kind, choices)
            _require_unused(writer, own, set(own.choices) - set(fields["choices"]))
        if class_ids is not None:
            fields["class_ids"] = list(class_ids)
        if fields:
            update_attribute(writer, own.id, **fields)


def set_removed(workspace: Workspace, which: str | int, removed: bool) -> None:
    workspace.require_admin("remove or restore an attribute")
    with workspace.project.write() as writer:
        update_attribute(writer, find(writer, which, not removed).id, removed=removed)


def find(reader: Reader, name_or_id: str | int, removed: bool = False) -> Attribute:
    wanted = folded(on_one_line(name_or_id)) if isinstance(name_or_id, str) else name_or_id
    for each in attributes_of(reader, removed):
        if wanted in (each.id, folded(each.name)):
            return each
    raise UserError(f"This project has no {'removed ' * removed}attribute “{name_or_id}”.")


def checked_value(attribute: Attribute, value: Value) -> Value:
    if attribute.kind == "flag" and not isinstance(value, bool):
        raise UserError(f"“{attribute.name}” is a flag: yes or no.")
    if attribute.kind == "choice" and value not in attribute.choices:
        raise UserError(f"“{attribute.name}” is one of {some_of(attribute.choices)}.")
    if attribute.kind == "text" and not (isinstance(value, str) and value.strip()):
        raise UserError(f"Type a text for “{attribute.name}”.")
    return value


def is_attribute(name: str) -> bool:
    return bool(tidy(name)) and folded(name) not in _RESERVED


def join(writer: Writer, given: Iterable[AttributeInfo]) -> dict[str, Attribute]:
    """Add a file's attributes, and its choices to those that the project has. Return each by the file's name for it."""
    known, wanted = _by_name(writer), {info.name: info for info in given}
    keys = {name: folded(tidy(name)[:MAX_NAME]) for name in wanted}
    if new := {key: name for name, key in keys.items() if key not in known}:
        _require_room(writer, len(new))
        classes = by_name(writer)
        for info in map(wanted.__getitem__, new.values()):
            class_ids = [classes[folded(name)].id for name in info.classes if folded(name) in classes]
            add_attribute(writer, tidy(info.name)[:MAX_NAME], info.kind, [], class_ids)
        known = _by_name(writer)
    for name, key in keys.items():
        own = known[key]
        if own.kind == "choice" and (choices := list(dict.fromkeys(own.choices + wanted[name].choices))) != own.choices:
            update_attribute(writer, own.id, choices=choices)
    return {name: known[key] for name, key in keys.items()}


def _by_name(reader: Reader) -> dict[str, Attribute]:
    return {folded(each.name): each for removed in (True, False) for each in attributes_of(reader, removed)}


def _require_room(reader: Reader, more: int) -> None:
    if len(_by_name(reader)) + more > MAX_ATTRIBUTES:
        raise UserError(f"A project can have at most {MAX_ATTRIBUTES} attributes.")


def _free_name(reader: Reader, name: str, own: Attribute | None = None) -> str:
    name = checked_name(name, "An attribute's name")
    if not is_attribute(name):
        raise UserError(f"COCO files use “{name}” for something else. Choose another name.")
    if (other := _by_name(reader).get(folded(name), own)) and other != own:
        raise UserError(f"The project already has the {'removed ' * other.removed}attribute “{other.name}”.")
    return name


def _checked_choices(kind: Kind, choices: Sequence[str]) -> list[str]:
    given = list(dict.fromkeys(checked_name(choice, "A choice") for choice in choices if choice.strip()))
    if kind != "choice" and given:
        raise UserError(f"An attribute of the kind {kind} has no choices.")
    if kind == "choice" and not 0 < len(given) <= MAX_CHOICES:
        raise UserError(f"Give from 1 to {MAX_CHOICES:,} choices.")
    return given


def _require_unused(reader: Reader, attribute: Attribute, dropped: set[str]) -> None:
    live = attribute_values.c.attribute_id == attribute.id, ~attribute_values.c.deleted, ~objects.c.deleted
    query = select(attribute_values.c.value, func.count()).join(objects).where(*live)
    for value, count in reader.connection.execute(query.group_by(attribute_values.c.value)) if dropped else ():
        if isinstance(value, str) and value in dropped:
            raise UserError(f"“{value}” is in use, in {counted(count, 'value')}. Change those before you drop it.")
