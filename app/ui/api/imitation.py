"""The Imitation tab's routes."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from fastapi import Body, File, Form, Response, UploadFile

from app.errors import UserError
from app.formats.names import file_name
from app.ui.api.answers import (
    IdField,
    OptionalIdField,
    TextField,
    answer,
    download_headers,
    new_router,
    with_pictures,
)
from app.ui.api.caller import CallerWorkspace, probe_for, require_project
from app.ui.api.files import on_disk
from app.workflows.compare import analysis, display, edits, evidence, library, realignment, report

Uploads = Annotated[list[UploadFile] | None, File()]
ViewField = Annotated[int | None, Form(ge=0, lt=2**62)]
router = new_router()


@router.post("/imitation/find")
def find(workspace: CallerWorkspace, containing: TextField) -> Response:
    return answer([{"id": each.id, "name": each.name} for each in display.find(workspace, containing)])


@router.post("/imitation/open")
def open_comparison(workspace: CallerWorkspace, comparison_id: OptionalIdField = None) -> Response:
    return answer(display.open_comparison(workspace, comparison_id))


@router.post("/imitation/moment")
def moment(workspace: CallerWorkspace, request: display.PlayerRequest) -> Response:
    shown = display.show(workspace, request)
    return with_pictures(vars(shown), shown.pictures)


@router.post("/imitation/edit")
def edit(workspace: CallerWorkspace, project: TextField, edit: Annotated[edits.Edit, Body()]) -> Response:
    require_project(project, workspace)
    outcome = edits.apply(workspace, edit)
    return answer(vars(outcome) | {"comparison": display.open_comparison(workspace, edit.comparison_id)})


@router.post("/imitation/analyse")
def analyse(workspace: CallerWorkspace, comparison_id: IdField) -> Response:
    analysis.start(workspace, [comparison_id])
    return answer(None)


@router.post("/imitation/realign")
def realign(workspace: CallerWorkspace, comparison_id: IdField) -> Response:
    realignment.catch_up(workspace, comparison_id)
    return answer(None)


@router.post("/imitation/outlines")
def outlines(workspace: CallerWorkspace, comparison_id: IdField, step_id: IdField) -> Response:
    about, found = evidence.outlines_of_step(workspace, comparison_id, step_id)
    return answer({"evidence": about, "polygons": found})


@router.post("/imitation/videos")
def videos(workspace: CallerWorkspace, comparison_id: OptionalIdField = None, containing: TextField = "") -> Response:
    titles, more = library.videos(workspace, comparison_id, containing)
    return answer({"videos": list(titles.items()), "more": more})


@router.post("/imitation/create")
def create(
    workspace: CallerWorkspace,
    demonstration: ViewField = None,
    imitation: ViewField = None,
    demonstration_files: Uploads = None,
    imitation_files: Uploads = None,
    name: Annotated[str, Form()] = "",
    demonstrate: Annotated[bool, Form()] = False,
) -> Response:
    """Each side is a view of the project or, failing that, uploads."""
    shown = [] if demonstration else (demonstration_files or [])[:1]
    with on_disk(workspace, shown + ([] if imitation else imitation_files or [])) as paths:
        source: int | Path | None = paths[0] if shown else demonstration
        if source is None:
            raise UserError("Choose a demonstration.")
        imitations: Sequence[library.Source] = [imitation] if imitation else paths[len(shown) :]
        ids = library.create(workspace, source, imitations, name, probe=probe_for(workspace), demonstrate=demonstrate)
    analysis.start_on_new(workspace, ids)
    return answer(ids[0])


@router.post("/imitation/remove")
def remove(workspace: CallerWorkspace, comparison_id: IdField) -> Response:
    library.remove(workspace, comparison_id)
    return answer(None)


@router.post("/imitation/export")
def export(
    workspace: CallerWorkspace,
    comparison_id: IdField,
    format: Annotated[report.Format, Body()],
    threshold: Annotated[float, Body(ge=0, le=1)],
) -> Response:
    name, content, lines = report.download(workspace, comparison_id, format, threshold)
    return Response(content, 200, download_headers(f"{file_name(name)}.{format}", lines), "application/octet-stream")
