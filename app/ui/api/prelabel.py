"""The routes of the Pre-label buttons."""

from fastapi import Response

from app.ui.api.answers import IdField, answer, new_router
from app.ui.api.caller import CallerWorkspace
from app.ui.api.edits import Seconds
from app.ui.api.team import TakeIds
from app.workflows import prelabel

router = new_router()


@router.post("/prelabel")
def start(workspace: CallerWorkspace, take_id: IdField, every: Seconds = None) -> Response:
    prelabel.start_on_show(workspace, take_id, every)
    return answer(None)


@router.post("/prelabel/takes")
def start_on_many(workspace: CallerWorkspace, take_ids: TakeIds) -> Response:
    prelabel.start(workspace, take_ids, prelabel.Options(), prelabel.Report())
    return answer(None)
