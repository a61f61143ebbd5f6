"""A person's choice of an object's class, or their acceptance of the describer's."""

from collections.abc import Collection, Mapping

from app.errors import UserError
from app.formats.names import folded
from app.project import Reader, TakeObject, UndoStep, Writer
from app.project.classes import class_list
from app.workflows.annotate.edits import Classing
from app.workflows.annotate.scene import Change, Scene
from app.workflows.runtime.workspace import Workspace


def choose(workspace: Workspace, scene: Scene, edit: Classing) -> Change:
    object_id = scene.require_selected()
    thing = scene.objects[object_id]
    if thing.class_id == edit.class_id and not thing.class_suggested:
        return Change(None, object_id, edit.view_id)

    def store(writer: Writer, step: UndoStep) -> None:
        give(writer, step, writer.object(object_id), edit.class_id)

    return Change("choice of class", object_id, edit.view_id, store=store, classed=(object_id,))


def acceptable(reader: Reader, scene: Scene, shown: Mapping[int, int], hidden: Collection[int]) -> dict[int, int]:
    """Return the classes on show that an accepting key reaches: the selected object's, or all that are not hidden."""
    listed = class_list(reader, shown.values()).by_id
    return {
        object_id: class_id
        for object_id, class_id in shown.items()
        if object_id == scene.selected or (scene.selected is None and object_id not in hidden)
        if object_id in scene.objects and scene.objects[object_id].class_suggested and class_id in listed
    }


def accept(writer: Writer, step: UndoStep, classes: Mapping[int, int]) -> None:
    """The class that the person saw is the one accepted, though the describer may have changed its mind since."""
    for object_id, class_id in classes.items():
        if (thing := writer.object(object_id)).class_suggested:
            give(writer, step, thing, class_id)


def give(writer: Writer, step: UndoStep, thing: TakeObject, class_id: int | None) -> None:
    listed = class_list(writer, (thing.class_id, class_id))
    fields = {"class_id": class_id, "classed_by": step.author, "class_suggested": False}
    if class_id is not None:
        if (chosen := listed.by_id.get(class_id)) is None:
            raise UserError("That class has been removed from the list.")
        before = listed.of(thing)
        if thing.named_by is None or (before and folded(thing.name) == folded(before.name)):
            fields |= {"name": chosen.name, "named_by": step.author}
    writer.edit_object(step, thing.id, **fields)
