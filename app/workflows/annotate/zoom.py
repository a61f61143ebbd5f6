"""Encodes the part of a picture that a person has zoomed in on, before they click there."""

from contextlib import suppress

from app.errors import UserError
from app.workflows.annotate.edits import Sight
from app.workflows.runtime.jobs import Job
from app.workflows.runtime.workspace import Workspace
from model_zoo.runtime.priority import Urgency


def prepare(workspace: Workspace, view_id: int, frame: int, sight: Sight) -> None:
    with workspace.project.read() as reader:
        view = reader.view(view_id)

    def work(_: Job) -> None:
        if zoomed := workspace.models.segmenter().zoomed(sight, (view.height, view.width)):
            with suppress(UserError):  # The view itself shows why it has no picture.
                zoomed.prepare(workspace.picture(view, frame))

    workspace.jobs.start("Encoding", work, Urgency.VISIBLE, ("zoomed", workspace.author))
