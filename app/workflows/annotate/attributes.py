"""Edits of an object's attribute values: for the whole object, or over a span of time."""

from collections.abc import Collection
from dataclasses import replace

from app.errors import UserError
from app.project import Reader, UndoStep, View, Writer
from app.project.attributes import AttributeValue, AttributeValues, add_value, attributes_of, edit_value
from app.workflows.annotate.edits import Unvaluing, Valuing
from app.workflows.annotate.scene import Change, Scene
from app.workflows.annotate.value_transfers import cut_out
from app.workflows.classes.attributes import checked_value
from app.workflows.runtime.workspace import Workspace
from app.workflows.takes.timeline import frames_at, moving

Span = tuple[float, float]


def give(workspace: Workspace, scene: Scene, edit: Valuing) -> Change:
    object_id = scene.require_selected()
    with workspace.project.read() as reader:
        attribute = next((each for each in attributes_of(reader) if each.id == edit.attribute_id), None)
        old = None if edit.value_id is None else _value(reader, object_id, edit.value_id)
        views = reader.views(edit.take_id)
    if attribute is None or (old and old.attribute_id != attribute.id):
        raise UserError("That attribute has been removed from the project.")
    value = old.value if old and edit.value is None else checked_value(attribute, edit.value)
    span = edit.span and _on_frames(workspace, views, edit.span, (old.start, old.end) if old else ())
    start, end = span or (None, None)
    fields = {"value": value, "start": start, "end": end}
    if old and replace(old, **fields) == old:
        return Change(None, object_id, edit.view_id)

    def store(writer: Writer, step: UndoStep) -> None:
        for other in AttributeValues(writer).of_take(edit.take_id, object_id):
            is_rival = other.attribute_id == attribute.id and other.id != edit.value_id
            if is_rival and (old is None or old.view_id in (None, other.view_id)):
                _make_way(writer, step, other, span)
        if old:
            edit_value(writer, step, _value(writer, object_id, old.id).id, **fields, author=step.author)
        else:
            add_value(writer, step, object_id, attribute.id, value, span)

    return Change(f"change of “{attribute.name}”", object_id, edit.view_id, store=store)


def drop(workspace: Workspace, scene: Scene, edit: Unvaluing) -> Change:
    object_id = scene.require_selected()

    def store(writer: Writer, step: UndoStep) -> None:
        edit_value(writer, step, _value(writer, object_id, edit.value_id).id, deleted=True)

    return Change("removal of a value", object_id, edit.view_id, store=store)


def _value(reader: Reader, object_id: int, value_id: int) -> AttributeValue:
    found = AttributeValues(reader).one(value_id)
    if found.deleted or found.object_id != object_id:
        raise UserError("That value has been removed or replaced meanwhile.")
    return found


def _on_frames(workspace: Workspace, views: list[View], span: Span, kept: Collection[float | None]) -> Span:
    """Stretch each new end to the frames that are on show at it: at 29.97 a second, the one at 7 s is at 7.007."""
    start, end = span
    if end < start:
        raise UserError(f"A span cannot end, at {end:g} s, before it starts, at {start:g} s.")
    if not (videos := {view.id: view for view in moving(views)}):
        raise UserError("A take of photos has no time for a span. Give the value to the whole object.")
    extents = [workspace.clip(view).times[[0, -1]] + view.offset for view in videos.values()]
    first, last = float(min(each[0] for each in extents)), float(max(each[1] for each in extents))
    if end < first or start > last:
        raise UserError(f"That span is outside the take, which lasts from {first:.2f} to {last:.2f} s.")

    def shown_at(time: float) -> list[float]:
        frames = {} if time in kept else frames_at(workspace, list(videos.values()), time)
        return [workspace.time_of(videos[view_id], frame) for view_id, frame in frames.items()] or [time]

    return min(shown_at(max(start, first))), max(shown_at(min(end, last)))


def _make_way(writer: Writer, step: UndoStep, other: AttributeValue, span: Span | None) -> None:
    """A span takes its time from other spans. The whole object's value is what holds between them."""
    if span:
        cut_out(writer, step, other, span)
    elif other.start is None:
        edit_value(writer, step, other.id, deleted=True)
