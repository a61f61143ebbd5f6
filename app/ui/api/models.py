"""The Models tab's routes. `seen` is the choices as the page last heard of them."""

from collections.abc import Callable
from typing import Annotated

from fastapi import Body, Response

from app.ui.api.answers import TextField, answer, new_router
from app.ui.api.caller import CallerWorkspace
from app.ui.api.tasks import started
from app.workflows.runtime import model_choices
from app.workflows.runtime.jobs import Job
from app.workflows.runtime.tasks import Outcome, Task
from app.workflows.runtime.workspace import Workspace
from app.workflows.train import zeroshot
from model_zoo.kinds import AUTO
from model_zoo.registry import MATCHERS

router = new_router()
Choices = Annotated[dict[str, str], Body(embed=True)]


@router.post("/models/shelf")
def shelf(workspace: CallerWorkspace) -> Response:
    from model_zoo.runtime.devices import device_names

    workspace.require_admin("choose or download models")
    offer = model_choices.offer(workspace)
    return answer(
        {
            "status": model_choices.status(workspace),
            "choices": model_choices.as_shown(workspace),
            "matchers": [AUTO, *(kind.name for kind in MATCHERS)],
            "devices": [model_choices.DEFAULT, *device_names()],
            "purposes": model_choices.PURPOSES,
            "models": [row._asdict() | {"state": row.state} for row in model_choices.listing(workspace)],
            "offer": offer and {"source": offer.source, "text": model_choices.describe_offer(offer)},
        }
    )


@router.post("/models/use")
def use(workspace: CallerWorkspace, edited: Choices, seen: Choices) -> Response:
    model_choices.require_unchanged(workspace, seen, edited)
    return _following(workspace, "Trying the models", lambda: model_choices.use(workspace, edited))


@router.post("/models/download")
def download(workspace: CallerWorkspace, source: TextField) -> Response:
    return _following(workspace, f"Checking {source}", lambda: model_choices.download_for(workspace, source))


@router.post("/models/learn")
def learn(workspace: CallerWorkspace) -> Response:
    return started(workspace, "models", lambda: Task(zeroshot.start(workspace), _sentence))


@router.post("/models/unlearn")
def unlearn(workspace: CallerWorkspace, seen: Choices) -> Response:
    model_choices.require_unchanged(workspace, seen, ["head"])
    return _following(workspace, "Undoing", lambda: zeroshot.undo(workspace))


def _following(workspace: Workspace, label: str, work: Callable[[], str]) -> Response:
    return started(workspace, "models", lambda: Task(model_choices.start(workspace, label, work), _sentence))


def _sentence(job: Job) -> Outcome:
    return Outcome([job.result] if job.result else [])
