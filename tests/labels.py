"""Classes, attributes and tracks for tests."""

from app.masks.rle import mask_to_rle
from app.project import Annotation, How, Place, State
from app.project.attributes import AttributeValues, add_attribute
from app.project.classes import ObjectClass, add_classes
from tests.scenes import square

CUP, PLATE, KNIFE = 0, 7, 12
HELD, BROKEN, NOTE = 1, 2, 3
KINDS = {
    "a": (State.ACCEPTED, How.DRAWN, True),
    "i": (State.ACCEPTED, How.IMPORTED, True),
    "s": (State.SUGGESTED, How.TRACKED, True),
    "n": (State.NOT_VISIBLE, How.DRAWN, False),
    "h": (State.SUGGESTED, How.TRACKED, False),
}


def define(workspace):
    with workspace.project.write() as writer:
        listed = {CUP: ("cup", "#e69f00", "1"), PLATE: ("<b>plate", "#56b4e9", "2"), KNIFE: ("knife", "#009e73", None)}
        add_classes(writer, [ObjectClass(key, name, "", *rest) for key, (name, *rest) in listed.items()])
        add_attribute(writer, "held by", "choice", ["left hand", "right hand"], [])
        add_attribute(writer, "broken", "flag", [], [])
        add_attribute(writer, "note", "text", [], [CUP])


def suggest_class(workspace, object_id, class_id, **fields):
    with workspace.project.write() as writer:
        step = writer.begin_step(writer.object(object_id).take_id, "model", "description", undoable=False)
        writer.edit_object(step, object_id, class_id=class_id, classed_by="model", class_suggested=True, **fields)


def add_track(workspace, take_id, name, x, kinds):
    """Add an object that is a square at `x` in every view. `kinds` has a key of `KINDS`, or a dot, for each frame."""
    with workspace.project.write() as writer:
        step = writer.begin_step(take_id, "set-up", "set-up", undoable=False)
        object_id = writer.add_object(step, name, "set-up")
        for view in writer.views(take_id):
            rle = mask_to_rle(square((view.height, view.width), x, 30))
            labels = ((frame, *KINDS[kind]) for frame, kind in enumerate(kinds) if kind != ".")
            writer.put(
                step,
                (
                    (Place(object_id, view.id, frame), Annotation(state, rle if shown else None, how, name))
                    for frame, state, how, shown in labels
                ),
            )
    return object_id


def values(workspace, take_id=1):
    """Return each value as its object, what it says, and its times to a hundredth of a second."""
    with workspace.project.read() as reader:
        found = AttributeValues(reader).of_take(take_id)
    times = ([round(time, 2) for time in (each.start, each.end) if time is not None] for each in found)
    return sorted(((each.object_id, each.value, *span) for each, span in zip(found, times, strict=True)), key=str)
