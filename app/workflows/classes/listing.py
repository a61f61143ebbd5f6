"""The classes and attributes, as pages and commands show them."""

from typing import Any

from app.project.attributes import attributes_of
from app.project.classes import ObjectClass, class_list, list_version, objects_by_class, removed_classes
from app.workflows.runtime.workspace import Workspace

Row = dict[str, Any]


def in_use(workspace: Workspace) -> Row:
    """Return what an annotator chooses from."""
    with workspace.project.read() as reader:
        classes = [class_row(each) for each in class_list(reader)]
        return {"version": list_version(reader), "classes": classes, "attributes": attributes_of(reader)}


def whole(workspace: Workspace) -> dict[str, list[Row]]:
    """Return the removed ones too, and each class with its number of objects."""
    with workspace.project.read() as reader:
        counts, classes = objects_by_class(reader), [*class_list(reader), *removed_classes(reader)]
        attributes = [vars(each) for removed in (False, True) for each in attributes_of(reader, removed)]
    rows = [class_row(each) | {"removed": each.removed, "objects": counts.get(each.id, 0)} for each in classes]
    return {"classes": rows, "attributes": attributes}


def class_row(own: ObjectClass) -> Row:
    return {name: getattr(own, name) for name in ("id", "name", "supercategory", "colour", "key")}
