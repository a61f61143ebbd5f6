"""Routes that change nothing in the project."""

from typing import Annotated

from fastapi import Body, Response
from starlette.background import BackgroundTask

from app.project import Place
from app.ui.api.answers import IdField, OptionalIdField, TextField, TimeField, answer, new_router, with_pictures
from app.ui.api.caller import CallerWorkspace, lifetime_of, page_key
from app.workflows.runtime.ids import Id
from app.workflows.viewer import bars, contact_sheet, expected, moments, prefetch, queue, summaries, values

router = new_router()


@router.post("/project")
def project(workspace: CallerWorkspace) -> Response:
    person = {"account": workspace.jobs.owner, "author": workspace.author, "role": workspace.role}
    return answer({"key": page_key(workspace), "lifetime": lifetime_of(workspace), **person})


@router.post("/takes")
def takes(workspace: CallerWorkspace, containing: TextField) -> Response:
    return answer([{"id": take.id, "name": take.name} for take in summaries.find_takes(workspace, containing)])


@router.post("/take")
def take(workspace: CallerWorkspace, take_id: OptionalIdField = None) -> Response:
    return answer(summaries.open_take(workspace, take_id))


@router.post("/moment")
def moment(workspace: CallerWorkspace, request: moments.MomentRequest) -> Response:
    shown = moments.show(workspace, request)
    afterwards = BackgroundTask(moments.decode_ahead, workspace, request, shown) if shown.pictures else None
    return with_pictures(vars(shown), shown.pictures, afterwards)


@router.post("/expected")
def expected_places(
    workspace: CallerWorkspace,
    take_id: IdField,
    frames: Annotated[dict[Id, Id], Body()],
    object_id: OptionalIdField = None,
) -> Response:
    return answer(expected.expected(workspace, take_id, frames, object_id))


@router.post("/history")
def history(workspace: CallerWorkspace, object_id: IdField, view_id: IdField, frame: IdField) -> Response:
    return answer(summaries.history(workspace, Place(object_id, view_id, frame)))


@router.post("/values")
def value_lanes(workspace: CallerWorkspace, object_id: IdField, start: TimeField, end: TimeField) -> Response:
    return answer(values.lanes(workspace, object_id, start, end))


@router.post("/values/history")
def value_history(workspace: CallerWorkspace, object_id: Annotated[Id, Body(embed=True)]) -> Response:
    return answer(values.history(workspace, object_id))


@router.post("/queue")
def work_queue(
    workspace: CallerWorkspace, with_item: Annotated[bool, Body()], after: OptionalIdField = None
) -> Response:
    return answer(queue.queue(workspace, after, with_item))


@router.post("/prepare")
def prepare(
    workspace: CallerWorkspace,
    page: TextField,
    take_id: IdField,
    time: TimeField,
    stride: Annotated[int, Body()],
    lead: OptionalIdField = None,
) -> Response:
    prefetch.prepare(workspace, page, take_id, time, lead, stride)
    return answer(None)


@router.post("/rest")
def rest(workspace: CallerWorkspace, page: TextField) -> Response:
    prefetch.rest(workspace, page)
    return answer(None)


@router.post("/tracks")
def tracks(
    workspace: CallerWorkspace,
    take_id: IdField,
    start: TimeField,
    end: TimeField,
    columns: Annotated[int, Body(ge=1, le=8192)],
    objects: Annotated[list[Id] | None, Body(max_length=500)] = None,
) -> Response:
    return answer(bars.tracks(workspace, take_id, start, end, columns, objects))


@router.post("/sheet/index")
def sheet_index(workspace: CallerWorkspace, request: contact_sheet.SheetRequest) -> Response:
    return answer(contact_sheet.index(workspace, request))


@router.post("/sheet/columns")
def sheet_columns(workspace: CallerWorkspace, request: contact_sheet.SheetRequest) -> Response:
    return answer(contact_sheet.columns(workspace, request))


@router.post("/sheet/crops")
def sheet_crops(workspace: CallerWorkspace, request: contact_sheet.CropRequest) -> Response:
    pictures, blurred, errors = contact_sheet.crops(workspace, request)
    return with_pictures({"blurred": blurred, "errors": errors}, pictures)
