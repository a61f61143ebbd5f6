"""Routes for handing takes out, commenting on them, and approving them."""

from typing import Annotated

from fastapi import Body, Response

from app.ui.api.answers import IdField, answer, new_router
from app.ui.api.caller import CallerWorkspace
from app.workflows.runtime.ids import Id
from app.workflows.team import approvals, assignments, comments

router = new_router()
Choice = Annotated[str | None, Body(max_length=2000)]
TakeIds = Annotated[list[Id], Body(embed=True)]


@router.post("/team/assign")
def assign(workspace: CallerWorkspace, take_ids: TakeIds, assignee: Choice = None, status: Choice = None) -> Response:
    assignments.assign(workspace, take_ids, assignee, status)
    return answer(None)


@router.post("/team/inbox")
def inbox(workspace: CallerWorkspace) -> Response:
    return answer(approvals.inbox(workspace))


@router.post("/comments/list")
def list_comments(workspace: CallerWorkspace, take_id: IdField) -> Response:
    return answer(comments.threads(workspace, take_id))


@router.post("/comments/add")
def add_comment(workspace: CallerWorkspace, draft: comments.Draft) -> Response:
    return answer(comments.add(workspace, draft))


@router.post("/comments/resolve")
def resolve_comment(workspace: CallerWorkspace, id: IdField, resolved: Annotated[bool, Body()]) -> Response:
    comments.resolve(workspace, id, resolved)
    return answer(None)


@router.post("/comments/delete")
def delete_comment(workspace: CallerWorkspace, id: IdField) -> Response:
    comments.delete(workspace, id)
    return answer(None)
