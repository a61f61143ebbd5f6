"""How a form's job is getting on, and the file that it has made."""

from collections.abc import Callable
from typing import Annotated, Any

from fastapi import Body, Response
from fastapi.responses import FileResponse

from app.errors import UserError
from app.ui.api.answers import UNCOMPRESSED, answer, new_router
from app.ui.api.caller import CallerWorkspace
from app.workflows.runtime.tasks import Form, Task
from app.workflows.runtime.workspace import Workspace

router = new_router()


def started(workspace: Workspace, form: Form, begin: Callable[[], Task]) -> Response:
    workspace.tasks.start(workspace.author, form, begin)
    return state(workspace, form)


@router.post("/task")
def state(workspace: CallerWorkspace, form: Annotated[Form, Body(embed=True)]) -> Response:
    task = workspace.tasks.last(workspace.author, form)
    return answer(task and (_progress(task) if task.job.ended is None else _ending(task)))


@router.get("/task/file")
def download(workspace: CallerWorkspace, form: Form) -> Response:
    task = workspace.tasks.last(workspace.author, form)
    if not (task and task.job.ended and (file := task.outcome(task.job).file) and file.is_file()):
        raise UserError("That file is no longer kept. Export again.")
    return FileResponse(file, headers=UNCOMPRESSED, filename=file.name)


def _progress(task: Task) -> dict[str, Any]:
    job = task.job
    share = job.done / job.total if job.total else None
    return {"job_id": job.id, "running": True, "label": job.label, "share": share, "so_far": task.so_far()}


def _ending(task: Task) -> dict[str, Any]:
    job, outcome = task.job, task.outcome(task.job)
    cause = [str(job.error)] if job.error else ["Cancelled."] if job.result is None else []
    return {
        "job_id": job.id,
        "running": False,
        "lines": cause + outcome.lines,
        "is_fault": outcome.is_fault or bool(job.error),
        "take_id": outcome.take_id,
        "file": outcome.file.name if outcome.file and outcome.file.is_file() else None,
    }
