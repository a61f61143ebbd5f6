"""The route of Correspond's Pre-label button."""

from fastapi import Response

from app.ui.api.answers import IdField, answer, new_router
from app.ui.api.caller import CallerWorkspace
from app.ui.api.edits import Seconds
from app.workflows import prelabel

router = new_router()


@router.post("/prelabel")
def start(workspace: CallerWorkspace, take_id: IdField, every: Seconds = None) -> Response:
    prelabel.start_on_show(workspace, take_id, every)
    return answer(None)
