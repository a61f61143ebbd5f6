"""Cuts spans, and moves attribute values with the masks when objects are merged, split or swapped."""

import math

from app.project import TakeObject, UndoStep, Writer
from app.project.attributes import AttributeValue, AttributeValues, add_value, edit_value

Times = tuple[float, float | None]
"""Seconds. None is the take's end."""
_APART = 1e-3
"""Seconds. A span holds at both its ends, so what is left of one stops this far from a cut."""


def merge(writer: Writer, step: UndoStep, own: TakeObject, other_id: int) -> None:
    """Where both have a value for the whole object, `own` keeps its own."""
    values = AttributeValues(writer)
    given = {(each.attribute_id, each.view_id) for each in values.of_take(own.take_id, own.id) if each.start is None}
    for value in values.of_take(own.take_id, other_id):
        if value.start is not None or (value.attribute_id, value.view_id) not in given:
            _copy(writer, step, value, own.id, _span(value))


def split(writer: Writer, step: UndoStep, own: TakeObject, new_id: int, times: Times | None) -> None:
    for value in AttributeValues(writer).of_take(own.take_id, own.id):
        if value.start is None:
            _copy(writer, step, value, new_id, None)
        elif times:
            _hand_over(writer, step, value, new_id, times)


def swap(writer: Writer, step: UndoStep, own: TakeObject, other_id: int, times: Times | None) -> None:
    """A swap in one view leaves the spans, which the other views still bear out."""
    if times is None:
        return
    partners = {own.id: other_id, other_id: own.id}
    for value in AttributeValues(writer).of_take(own.take_id):
        if value.object_id in partners:
            _hand_over(writer, step, value, partners[value.object_id], times)


def cut_out(writer: Writer, step: UndoStep, value: AttributeValue, times: Times) -> tuple[float, float] | None:
    """Take these times from a span, and return the part that it lost."""
    first, last = times[0], math.inf if times[1] is None else times[1]
    span = _span(value)
    if span is None or span[1] < first or span[0] > last:
        return None
    start, end = span
    rest = [part for part in ((start, first - _APART), (last + _APART, end)) if part[0] <= part[1]]
    if rest:
        edit_value(writer, step, value.id, start=rest[0][0], end=rest[0][1])
    else:
        edit_value(writer, step, value.id, deleted=True)
    for part in rest[1:]:
        _copy(writer, step, value, value.object_id, part)
    return max(start, first), min(end, last)


def _hand_over(writer: Writer, step: UndoStep, value: AttributeValue, object_id: int, times: Times) -> None:
    if part := cut_out(writer, step, value, times):
        _copy(writer, step, value, object_id, part)


def _span(value: AttributeValue) -> tuple[float, float] | None:
    return None if value.start is None or value.end is None else (value.start, value.end)


def _copy(
    writer: Writer, step: UndoStep, value: AttributeValue, object_id: int, span: tuple[float, float] | None
) -> None:
    add_value(writer, step, object_id, value.attribute_id, value.value, span, value.view_id, value.author)
