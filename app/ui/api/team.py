"""The Team tab's routes."""

from typing import Annotated

from fastapi import Body, Response

from app.ui.api.answers import IdField, TextField, answer, new_router
from app.ui.api.caller import CallerWorkspace
from app.workflows.runtime.ids import Id
from app.workflows.team import assignments

router = new_router()
PAGE = 100
Choice = Annotated[str | None, Body(max_length=2000)]


@router.post("/team/progress")
def progress(
    workspace: CallerWorkspace, containing: TextField, start: IdField, assignee: Choice = None, status: Choice = None
) -> Response:
    found = assignments.progress(workspace, containing, assignee, status, start, PAGE)
    return answer(vars(found) | {"page": PAGE, "statuses": assignments.STATUSES})


@router.post("/team/assign")
def assign(
    workspace: CallerWorkspace, take_ids: Annotated[list[Id], Body()], assignee: Choice = None, status: Choice = None
) -> Response:
    assignments.assign(workspace, take_ids, assignee, status)
    return answer(None)
