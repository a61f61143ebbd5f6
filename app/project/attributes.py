"""The attributes that a project defines, and their values on objects."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from sqlalchemy import insert, select, update

from app.errors import UserError
from app.project.classes import note_change
from app.project.reader import Reader
from app.project.records import UndoStep
from app.project.schema import attribute_values, attributes, objects, steps, value_revisions
from app.project.writer import Writer

Kind = Literal["choice", "flag", "text"]
Value = Any
"""A bool for a flag, and else a str. An imported value of another JSON type is kept as it came."""
_ROUNDING = 1e-4
"""Seconds by which a frame's time may miss the end of a span that was drawn to it."""


@dataclass(frozen=True)
class Attribute:
    id: int
    name: str
    kind: Kind
    choices: list[str]
    class_ids: list[int]
    """The classes that it is offered for. With none, it is for every object."""
    removed: bool


@dataclass(frozen=True)
class AttributeValue:
    id: int
    object_id: int
    attribute_id: int
    value: Value
    start: float | None
    end: float | None
    """Seconds of the take, both included. They are None for a value of the whole object."""
    view_id: int | None
    """The one view that it holds in, as an imported `occluded` may. None is all."""
    author: str
    deleted: bool


class ValueChange(NamedTuple):
    author: str
    created: float
    attribute_id: int
    before: dict[str, Any]
    after: dict[str, Any]


def values_at(values: Iterable[AttributeValue], view_id: int | None, time: float) -> dict[int, AttributeValue]:
    """Return what holds for one object, by attribute id. A span beats the whole object's value, and then the newer."""
    holding = (each for each in values if each.view_id in (None, view_id) and _covers(each, time))
    return {each.attribute_id: each for each in sorted(holding, key=lambda each: (each.start is not None, each.id))}


class ValuesOverTime:
    """`values_at` for times that ascend, at a cost that does not grow with the number of spans."""

    def __init__(self, values: Iterable[AttributeValue], view_id: int) -> None:
        self._view_id = view_id
        self._coming = sorted(values, key=lambda each: -math.inf if each.start is None else each.start, reverse=True)
        self._begun: list[AttributeValue] = []

    def at(self, time: float) -> dict[int, AttributeValue]:
        while self._coming and ((start := self._coming[-1].start) is None or start - _ROUNDING <= time):
            self._begun.append(self._coming.pop())
        self._begun = [each for each in self._begun if _covers(each, time)]
        return values_at(self._begun, self._view_id, time)


def _covers(value: AttributeValue, time: float) -> bool:
    return value.start is None or value.end is None or value.start - _ROUNDING <= time <= value.end + _ROUNDING


def attributes_of(reader: Reader, removed: bool = False) -> list[Attribute]:
    query = select(attributes).where(attributes.c.removed == removed).order_by(attributes.c.id)
    return [Attribute(*row) for row in reader.connection.execute(query)]


def add_attribute(writer: Writer, name: str, kind: Kind, choices: Iterable[str], class_ids: Iterable[int]) -> int:
    note_change(writer)
    row = {"name": name, "kind": kind, "choices": list(choices), "class_ids": list(class_ids), "removed": False}
    return writer.connection.execute(insert(attributes), row).lastrowid


def update_attribute(writer: Writer, attribute_id: int, **fields: Any) -> None:
    writer.connection.execute(update(attributes).where(attributes.c.id == attribute_id).values(fields))
    note_change(writer)


class AttributeValues:
    """Works within the transaction that it is given. Those of a removed attribute are kept, and not listed."""

    def __init__(self, reader: Reader) -> None:
        self._run = reader.connection.execute

    def of_take(self, take_id: int, object_id: int | None = None) -> list[AttributeValue]:
        query = select(attribute_values).join(objects).join(attributes).order_by(attribute_values.c.id)
        query = query.where(objects.c.take_id == take_id, ~objects.c.deleted)
        query = query.where(~attribute_values.c.deleted, ~attributes.c.removed)
        if object_id is not None:
            query = query.where(objects.c.id == object_id)
        return [AttributeValue(*row) for row in self._run(query)]

    def one(self, value_id: int) -> AttributeValue:
        row = self._run(select(attribute_values).where(attribute_values.c.id == value_id)).first()
        if row is None:
            raise UserError(f"This project has no attribute value {value_id}.")
        return AttributeValue(*row)

    def history(self, object_id: int, limit: int) -> list[ValueChange]:
        """Return the changes that are not undone, newest first."""
        said = *steps.c["author", "created"], attribute_values.c.attribute_id, *value_revisions.c["before", "after"]
        own = value_revisions.c.value_id == attribute_values.c.id
        query = select(*said).select_from(value_revisions.join(steps).join(attribute_values, own))
        query = query.where(attribute_values.c.object_id == object_id, steps.c.status.in_(("done", "final")))
        return [ValueChange(*row) for row in self._run(query.order_by(value_revisions.c.id.desc()).limit(limit))]

    def replay(self, step: UndoStep, backwards: bool) -> None:
        """Undo or redo a step's changes, but for the values that have changed since."""
        query = select(value_revisions).where(value_revisions.c.step_id == step.id).order_by(value_revisions.c.id)
        edits = list(self._run(query))
        for edit in reversed(edits) if backwards else edits:
            expected, wanted = (edit.after, edit.before) if backwards else (edit.before, edit.after)
            if _content(self.one(edit.value_id)) == expected:
                self._run(update(attribute_values).where(attribute_values.c.id == edit.value_id).values(wanted))


def add_value(
    writer: Writer,
    step: UndoStep,
    object_id: int,
    attribute_id: int,
    value: Value,
    span: tuple[float, float] | None = None,
    view_id: int | None = None,
    author: str | None = None,
) -> int:
    """Its author is the step's, unless one is given."""
    start, end = span or (None, None)
    author = author or step.author
    row = {"object_id": object_id, "attribute_id": attribute_id, "value": value, "view_id": view_id}
    row |= {"start": start, "end": end, "author": author, "deleted": True}
    value_id = writer.connection.execute(insert(attribute_values), row).lastrowid
    edit_value(writer, step, value_id, deleted=False)
    return value_id


def edit_value(writer: Writer, step: UndoStep, value_id: int, **fields: Any) -> None:
    """Set fields of an `AttributeValue`. The revision holds all of them, so that a history reads by itself."""
    writer.extend(step)
    before = _content(AttributeValues(writer).one(value_id))
    revision = {"step_id": step.id, "value_id": value_id, "before": before, "after": before | fields}
    writer.connection.execute(insert(value_revisions), revision)
    writer.connection.execute(update(attribute_values).where(attribute_values.c.id == value_id).values(fields))


def _content(value: AttributeValue) -> dict[str, Any]:
    return {name: getattr(value, name) for name in ("value", "start", "end", "author", "deleted")}
