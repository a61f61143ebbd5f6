"""Routes for the project's classes and attributes."""

from typing import Annotated

from fastapi import Body, Response, UploadFile

from app.formats.class_lists import named
from app.formats.text_files import MAX_BYTES
from app.ui.api.answers import IdField, OptionalIdField, TextField, answer, new_router
from app.ui.api.caller import CallerWorkspace
from app.ui.api.files import on_disk
from app.workflows import classes, describe
from app.workflows.classes import attributes, listing
from app.workflows.runtime.ids import Id

router = new_router()
Field = Annotated[str | None, Body(max_length=2000)]
Choices = Annotated[list[str], Body(max_length=attributes.MAX_CHOICES)]
ClassIds = Annotated[list[Id], Body()]


@router.post("/classes/list")
def in_use(workspace: CallerWorkspace) -> Response:
    """A page asks when it opens and whenever the list changes, which is when the describer has to catch up."""
    describe.prepare(workspace)
    return answer(listing.in_use(workspace))


@router.post("/classes/whole")
def whole(workspace: CallerWorkspace) -> Response:
    return answer(listing.whole(workspace))


@router.post("/classes/add")
def add(workspace: CallerWorkspace, name: TextField) -> Response:
    return answer(listing.class_row(classes.add(workspace, [name]).new[0]))


@router.post("/classes/paste")
def paste(workspace: CallerWorkspace, text: Annotated[str, Body(embed=True, max_length=MAX_BYTES)]) -> Response:
    return answer(classes.add(workspace, [each.name for each in named(text.splitlines())]).lines())


@router.post("/classes/import")
def import_list(workspace: CallerWorkspace, file: UploadFile) -> Response:
    with on_disk(workspace, [file]) as (path,):
        return answer(classes.import_list(workspace, path).lines())


@router.post("/classes/edit")
def edit(
    workspace: CallerWorkspace,
    id: IdField,
    name: Field = None,
    supercategory: Field = None,
    colour: Field = None,
    key: Field = None,
) -> Response:
    classes.edit(workspace, id, name, supercategory, colour, key)
    return answer(None)


@router.post("/classes/remove")
def remove(
    workspace: CallerWorkspace, id: IdField, unclass: Annotated[bool, Body()], move_to: OptionalIdField = None
) -> Response:
    classes.remove(workspace, id, move_to, unclass)
    return answer(None)


@router.post("/classes/restore")
def restore(workspace: CallerWorkspace, id: IdField) -> Response:
    classes.restore(workspace, id)
    return answer(None)


@router.post("/attributes/save")
def save_attribute(
    workspace: CallerWorkspace,
    name: TextField,
    kind: TextField,
    choices: Choices,
    class_ids: ClassIds,
    id: OptionalIdField = None,
) -> Response:
    if id is None:
        attributes.add(workspace, name, kind, choices, class_ids)
    else:
        attributes.edit(workspace, id, name, choices, class_ids)
    return answer(None)


@router.post("/attributes/remove")
def remove_attribute(workspace: CallerWorkspace, id: IdField, removed: Annotated[bool, Body()]) -> Response:
    attributes.set_removed(workspace, id, removed)
    return answer(None)
