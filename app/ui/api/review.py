"""The Evaluate tab's routes."""

from typing import Annotated, Literal

from fastapi import Body, Form, Query, Response, UploadFile

from app.errors import UserError
from app.formats.names import file_name
from app.media.picture import to_jpeg
from app.ui.api.answers import KEPT, UNCOMPRESSED, IdField, TextField, answer, download_headers, new_router
from app.ui.api.caller import CallerWorkspace, require_project
from app.ui.api.files import on_disk
from app.workflows.demo import sample_run
from app.workflows.importing import imported_runs
from app.workflows.predict import run_jobs
from app.workflows.predict.questions import Options
from app.workflows.review import decisions, gallery, pictures, reports, timelines
from app.workflows.runtime.ids import Id
from model_zoo.runtime.priority import Urgency, urgency

Wanted = Annotated[gallery.Filter, Body(embed=True)]
Group = Annotated[Literal["direction", "scenario", "take", "camera", "object", "size_class"], Body()]
router = new_router()


@router.post("/review/runs")
def runs(workspace: CallerWorkspace, address: Annotated[dict[str, str] | None, Body(embed=True)] = None) -> Response:
    listing = gallery.runs(workspace)
    filter, notice = gallery.usable(listing, address or {})
    return answer(listing | {"filter": filter, "notice": notice})


@router.post("/review/sample")
def sample(workspace: CallerWorkspace) -> Response:
    sample_run.start_if_due(workspace)
    return answer(None)


@router.post("/review/cases")
def cases(
    workspace: CallerWorkspace, filter: Wanted, start: IdField, count: Annotated[int, Body(ge=1, le=500)]
) -> Response:
    return answer(gallery.page(workspace, filter, start, count))


@router.post("/review/overview")
def overview(workspace: CallerWorkspace, filter: Wanted, by: Group) -> Response:
    return answer(gallery.overview(workspace, filter, by))


@router.get("/review/picture")
def picture(
    workspace: CallerWorkspace,
    case: Annotated[list[Id], Query(max_length=2)],
    height: Annotated[int, Query(ge=32, le=1200)],
    choice: Id | None = None,
    alone: bool = False,
) -> Response:
    with urgency(Urgency.CLICK):
        if alone:
            drawn = pictures.draw_target(workspace, pictures.read_case(workspace, case[0]), height, choice)
        else:
            drawn = pictures.draw(workspace, case, height, choice)
    return Response(to_jpeg(drawn), 200, KEPT, "image/jpeg")


@router.post("/review/candidates")
def candidates(workspace: CallerWorkspace, case_id: IdField) -> Response:
    found = pictures.read_case(workspace, case_id).answer
    return answer([score for _, score in found.masks] if found else [])


@router.post("/review/heat")
def heat(workspace: CallerWorkspace, run: TextField, case_id: IdField) -> Response:
    with workspace.jobs.showing("Making the heat map"), urgency(Urgency.MATCH):
        return Response(to_jpeg(pictures.draw_heat(workspace, run, case_id, 360)), 200, UNCOMPRESSED, "image/jpeg")


@router.post("/review/edit")
def edit(workspace: CallerWorkspace, project: TextField, edit: Annotated[decisions.Edit, Body()]) -> Response:
    require_project(project, workspace)
    return answer(decisions.apply(workspace, edit))


@router.post("/review/predict")
def predict(workspace: CallerWorkspace, name: TextField, options: Annotated[Options | None, Body()] = None) -> Response:
    if options and options.checkpoint:
        raise UserError("A checkpoint is chosen in the Models tab or on the command line, not here.")
    run_jobs.start(workspace, name, options, new=options is not None)
    return answer(None)


@router.post("/review/import")
def import_run(
    workspace: CallerWorkspace, name: Annotated[str, Form()], predictions: UploadFile, ids: UploadFile | None = None
) -> Response:
    files = [predictions, *([ids] if ids and ids.filename else [])]
    with on_disk(workspace, files) as (path, *other), workspace.jobs.showing("Importing predictions") as job:
        return answer(imported_runs.import_run(workspace, path, name, next(iter(other), None), job.progress))


@router.post("/review/delete")
def delete(workspace: CallerWorkspace, name: TextField) -> Response:
    run_jobs.delete(workspace, name)
    return answer(None)


@router.post("/review/export")
def export(workspace: CallerWorkspace, filter: Wanted, format: Annotated[reports.Format, Body()]) -> Response:
    with workspace.jobs.showing("Exporting"):
        content, lines = reports.write(workspace, filter, format), reports.lines(workspace, filter, format)
    return Response(
        content, 200, download_headers(f"{file_name(filter.run)}.{format}", lines), "application/octet-stream"
    )


@router.post("/review/timelines")
def review_timelines(workspace: CallerWorkspace, detector: TextField) -> Response:
    return answer(timelines.review(workspace, detector))


@router.post("/review/analyse")
def analyse(workspace: CallerWorkspace) -> Response:
    timelines.analyse_all(workspace)
    return answer(None)
