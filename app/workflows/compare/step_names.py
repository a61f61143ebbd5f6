"""Models' names for a procedure's steps. They are no step to undo, and show only where no person has written."""

from app.project.procedures import Procedures, ProcedureStep
from app.workflows.runtime.workspace import Workspace


def unnamed(workspace: Workspace, demonstration_id: int) -> list[ProcedureStep]:
    """Return the steps that have no text, or only the detector's first guess."""
    with workspace.project.read() as reader:
        versions = Procedures(reader, demonstration_id)
        final = versions.finally_named()
        return [step for step in versions.get().steps if not step.own_text and step.id not in final]


def put_name(workspace: Workspace, demonstration_id: int, step_id: int, text: str, model: str) -> None:
    with workspace.project.write() as writer:
        Procedures(writer, demonstration_id).name(step_id, text, model, final=True)
