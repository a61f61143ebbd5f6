"""The routes of the Imitation tab's form for a procedure."""

from typing import Annotated

from fastapi import Body, Response, UploadFile

from app.formats.names import file_name
from app.formats.step_lists import MAX_BYTES
from app.ui.api.answers import IdField, answer, download_headers, new_router
from app.ui.api.caller import CallerWorkspace
from app.ui.api.files import on_disk
from app.workflows.compare import display, naming, procedures

router = new_router()


@router.post("/procedure/open")
def open_procedure(workspace: CallerWorkspace, comparison_id: IdField) -> Response:
    return answer(display.open_procedure(workspace, comparison_id))


@router.post("/procedure/read")
def read(workspace: CallerWorkspace, file: UploadFile) -> Response:
    with on_disk(workspace, [file]) as (path,):
        return answer(procedures.read(path))


@router.post("/procedure/paste")
def paste(_: CallerWorkspace, text: Annotated[str, Body(embed=True, max_length=MAX_BYTES)]) -> Response:
    return answer(procedures.read(text))


@router.post("/procedure/find")
def find(workspace: CallerWorkspace, comparison_id: IdField) -> Response:
    return answer(procedures.find(workspace, comparison_id))


@router.post("/procedure/name")
def name_steps(workspace: CallerWorkspace, comparison_id: IdField) -> Response:
    naming.start(workspace, comparison_id, download=True)
    return answer(None)


@router.post("/procedure/save")
def save(workspace: CallerWorkspace, comparison_id: IdField, rows: list[procedures.Row], seen: IdField) -> Response:
    return answer(procedures.give(workspace, comparison_id, procedures.rows_to_list(rows), seen))


@router.post("/procedure/export")
def export(
    workspace: CallerWorkspace, comparison_id: IdField, format: Annotated[procedures.Format, Body()]
) -> Response:
    name, content, lines = procedures.download(workspace, comparison_id, format)
    return Response(content, 200, download_headers(f"{file_name(name)}.{format}", lines), "application/octet-stream")
