"""Routes for edits, and for work that the models are asked to do."""

from typing import Annotated

from fastapi import Body, Response

from app.ui.api.answers import IdField, OptionalIdField, TextField, answer, new_router
from app.ui.api.caller import CallerWorkspace, require_project
from app.workflows import annotate, propagate
from app.workflows.annotate import identities, suggestions, zoom
from app.workflows.annotate.edits import Edit, Sight
from app.workflows.predict import questions
from app.workflows.runtime import model_choices
from app.workflows.runtime.ids import Id
from app.workflows.team import notices
from app.workflows.viewer import summaries
from model_zoo.kinds import LONGEST_NAME
from model_zoo.runtime.priority import Urgency, urgency

Seconds = Annotated[float | None, Body(allow_inf_nan=False)]
router = new_router()


@router.post("/edit")
def edit(workspace: CallerWorkspace, project: TextField, edit: Annotated[Edit, Body()]) -> Response:
    require_project(project, workspace)
    with urgency(Urgency.CLICK):
        outcome = annotate.apply(workspace, edit)
        contents = summaries.contents(workspace, edit.take_id, edit.frames, outcome.selected)
        return answer(vars(outcome) | {"contents": contents})


@router.post("/zoom")
def zoom_in(workspace: CallerWorkspace, view_id: IdField, frame: IdField, sight: Annotated[Sight, Body()]) -> Response:
    zoom.prepare(workspace, view_id, frame, sight)
    return answer(None)


@router.post("/overlap")
def overlap(workspace: CallerWorkspace, object_id: IdField, other_id: IdField) -> Response:
    return answer(identities.overlap(workspace, object_id, other_id))


@router.post("/dismiss")
def dismiss(workspace: CallerWorkspace, take_id: IdField, text: Annotated[str, Body()]) -> Response:
    notices.dismiss(workspace, take_id, text)
    return answer(None)


@router.post("/propagate")
def start_propagating(
    workspace: CallerWorkspace,
    take_id: IdField,
    object_id: OptionalIdField = None,
    every: Seconds = None,
    start: Seconds = None,
    end: Seconds = None,
) -> Response:
    with workspace.project.read() as reader:
        objects = [thing.id for thing in reader.objects(take_id) if object_id in (None, thing.id)]
    propagate.start(workspace, take_id, objects, every, start, end)
    return answer(None)


@router.post("/compare")
def compare(workspace: CallerWorkspace, object_id: IdField, frames: Annotated[dict[Id, Id], Body()]) -> Response:
    with workspace.jobs.showing("Asking both matchers"), urgency(Urgency.MATCH):
        return answer(suggestions.compare(workspace, object_id, frames))


@router.post("/matcher")
def matcher(
    workspace: CallerWorkspace, use: Annotated[str | None, Body(embed=True, max_length=LONGEST_NAME)] = None
) -> Response:
    if use:
        model_choices.use_matcher(workspace, use)
    return answer(model_choices.matcher_menu(workspace))


@router.post("/matchers")
def matchers(_: CallerWorkspace) -> Response:
    return answer(questions.matcher_menu())
