"""The Import & export tab's routes."""

from pathlib import Path

from fastapi import Response
from pydantic import BaseModel, ConfigDict

from app.errors import UserError
from app.ui.api.answers import answer, new_router
from app.ui.api.caller import CallerWorkspace
from app.ui.api.tasks import started
from app.ui.paths import typed_path, uploaded
from app.workflows.exporting import FORMATS, Filter, Summary, export, export_for_download
from app.workflows.importing import Importer, Report
from app.workflows.runtime.ids import Id
from app.workflows.runtime.jobs import Job
from app.workflows.runtime.tasks import Outcome, Task
from app.workflows.team.assignments import STATUSES

router = new_router()


class Import(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    uploads: list[str] | None
    path: str
    """Where there are no uploads."""
    media: str
    fps: float | None
    skip_bad_labels: bool
    classes: bool
    take_id: Id | None


class Export(BaseModel):
    format: str
    take_ids: list[Id]
    """With none, all."""
    classes: list[str]
    splits: list[str]
    statuses: list[str]
    suggestions: bool
    partial: bool
    pictures: bool
    polygons: bool
    folder: str | None
    """With none, it is a download."""
    replace: bool


@router.post("/transfer/choices")
def choices() -> Response:
    formats = [
        {"name": name} | {field: getattr(own, field) for field in ("label", "pictures", "polygons")}
        for name, own in FORMATS.items()
    ]
    return answer({"formats": formats, "statuses": STATUSES})


@router.post("/transfer/import")
def start_import(workspace: CallerWorkspace, asked: Import) -> Response:
    workspace.require_admin("import")  # Before anything is read or deleted.
    if asked.uploads == []:
        raise UserError("Choose an archive or some files first.")
    importer = Importer(workspace, None, asked.fps, asked.skip_bad_labels, asked.take_id, asked.classes)
    report = importer.report

    def work(job: Job) -> Report:
        with uploaded(asked.uploads or ()):
            if asked.media.strip():
                importer.media = typed_path(workspace, asked.media)
            if asked.uploads:
                return importer.from_uploads(list(map(Path, asked.uploads)), job.progress)
            return importer.from_path(typed_path(workspace, asked.path), job.progress)

    def outcome(_: Job) -> Outcome:
        lines = report.lines() if report.takes or report.failed else []
        return Outcome(lines, bool(report.failed), take_id=next(iter(report.new_takes), None))

    def so_far() -> str:
        return f"{report.takes:,} takes and {report.masks:,} masks so far"

    return started(workspace, "import", lambda: Task(workspace.jobs.start("Importing", work), outcome, so_far))


@router.post("/transfer/export")
def start_export(workspace: CallerWorkspace, asked: Export) -> Response:
    out = None if asked.folder is None else typed_path(workspace, asked.folder)
    what = asked.format, asked.take_ids or None, asked.suggestions, asked.pictures
    options = asked.model_dump(include={"partial", "polygons"})
    options["only"] = Filter(asked.classes, asked.splits, asked.statuses)

    def work(job: Job) -> Summary:
        if out is None:
            return export_for_download(workspace, *what, job.progress, **options)
        return export(workspace, out, *what, job.progress, replace=asked.replace, **options)

    def outcome(job: Job) -> Outcome:
        if (summary := job.result) is None:
            return Outcome()
        if out is None:
            return Outcome(summary.lines(), summary.is_empty, file=None if summary.is_empty else summary.path)
        return Outcome([*summary.lines(), f"It is in {summary.path}."], summary.is_empty)

    return started(workspace, "export", lambda: Task(workspace.jobs.start("Exporting", work), outcome))
