"""An object's attribute values as the page shows them: at one moment, along its track, and in its history."""

from dataclasses import dataclass

from app.project import Reader, View
from app.project.attributes import AttributeValue, AttributeValues, values_at
from app.workflows.runtime.workspace import Workspace
from app.workflows.takes.timeline import moving

MOST_SPANS = 400
"""Of one object in sight. An import may give a span to every few frames, and zooming in shows the rest."""
LISTED_CHANGES = 40


@dataclass(frozen=True)
class Lanes:
    values: list[AttributeValue]
    left_out: int


def holding(
    workspace: Workspace, reader: Reader, views: list[View], frames: dict[int, int], object_id: int | None
) -> list[AttributeValue]:
    shown = [view for view in moving(views) or views if view.id in frames]
    if object_id is None or not shown:
        return []
    own = AttributeValues(reader).of_take(shown[0].take_id, object_id)
    found = (values_at(own, view.id, workspace.time_of(view, frames[view.id])).values() for view in shown if own)
    return list({value.id: value for in_view in found for value in in_view}.values())


def lanes(workspace: Workspace, object_id: int, start: float, end: float) -> Lanes:
    """Return the values for the whole object, and the longest of its spans within this stretch of time."""
    with workspace.project.read() as reader:
        own = AttributeValues(reader).of_take(reader.object(object_id).take_id, object_id)
    whole, spans = [], []
    for value in own:
        if value.start is None or value.end is None:
            whole.append(value)
        elif value.start <= end and start <= value.end:
            spans.append((value.start - value.end, value.id, value))
    longest = sorted((value for *_, value in sorted(spans)[:MOST_SPANS]), key=lambda value: value.id)
    return Lanes(whole + longest, len(spans) - len(longest))


def history(workspace: Workspace, object_id: int) -> list[dict[str, object]]:
    """Return the latest changes, newest first."""
    with workspace.project.read() as reader:
        changes = AttributeValues(reader).history(object_id, LISTED_CHANGES)
    return [
        {"by": each.author, "created": each.created, "attribute_id": each.attribute_id, **each.after}
        for each in changes
    ]
