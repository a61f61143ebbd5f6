"""The routes of the Pre-label tab and button."""

from typing import Annotated

from fastapi import Body, Response

from app.ui.api.answers import IdField, answer, new_router
from app.ui.api.caller import CallerWorkspace
from app.ui.api.edits import Seconds
from app.ui.api.tasks import started
from app.ui.api.team import TakeIds
from app.workflows import prelabel
from app.workflows.prelabel.overview import overview
from app.workflows.runtime.jobs import Job
from app.workflows.runtime.tasks import Outcome, Task

router = new_router()
_LISTED = 200


@router.post("/prelabel")
def start(workspace: CallerWorkspace, take_id: IdField, every: Seconds = None) -> Response:
    prelabel.start_on_show(workspace, take_id, every)
    return answer(None)


@router.post("/prelabel/takes")
def start_on_many(
    workspace: CallerWorkspace,
    take_ids: TakeIds,
    classes: Annotated[list[str], Body()],
    most: Annotated[int, Body()],
    again: Annotated[bool, Body()],
    every: Seconds = None,
) -> Response:
    """With no takes, all."""
    options, report = prelabel.Options(classes, every or None, most, again=again), prelabel.Report()

    def outcome(_: Job) -> Outcome:
        return Outcome(report.lines(), bool(report.failures))

    def begin() -> Task:
        return Task(prelabel.start(workspace, take_ids or None, options, report), outcome, report.so_far)

    return started(workspace, "prelabel", begin)


@router.post("/prelabel/overview")
def list_takes(workspace: CallerWorkspace) -> Response:
    return answer({"usual": prelabel.Options()._asdict(), **overview(workspace, _LISTED)})
