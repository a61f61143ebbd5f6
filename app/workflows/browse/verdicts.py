"""Accepts, rejects or reclasses many masks at once. Each take gets a step, and they are undone together."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from app.errors import UserError
from app.formats.words import counted
from app.project import UndoStep, Writer, flags
from app.project.mask_search import in_force
from app.project.records import SUGGESTIONS
from app.project.team import Assignments
from app.project.undo import redo, steps_with_token, undo
from app.workflows import describe
from app.workflows.annotate import classing
from app.workflows.propagate import doubts
from app.workflows.runtime.ids import Id
from app.workflows.runtime.workspace import Workspace
from model_zoo.groups import grouped

MOST_MASKS = 5000
Token = Annotated[str, Field(pattern=r"^[\w-]{1,100}$")]
_LABELS = {"accept": "accepting in the grid", "reject": "rejecting in the grid", "class": "choice of class in the grid"}


class Edit(BaseModel):
    token: Token
    kind: Literal["accept", "reject", "class", "undo", "redo"]
    revisions: Annotated[list[Id], Field(max_length=MOST_MASKS)] = []
    """The masks as the person saw them. One that has changed since is left alone."""
    classes: dict[Id, Id] = {}
    """The suggested class that each object was shown with, which is accepted with its masks."""
    class_id: Id | None = None
    of: Token | None = None
    """The edit to undo or redo."""


@dataclass(frozen=True)
class Outcome:
    notice: str = ""
    changed: bool = True


def apply(workspace: Workspace, edit: Edit) -> Outcome:
    with workspace.project.write() as writer:
        if steps_with_token(writer, edit.token):
            return Outcome()
        steps, classed, notice = (_travel if edit.kind in ("undo", "redo") else _decide)(writer, workspace.author, edit)
        changed = {step: flags.objects_of(writer, step) for step in steps}
    for step, object_ids in changed.items():
        doubts.refresh(workspace, step.take_id, object_ids)
    for take_id, object_ids in classed.items():
        describe.teach(workspace, take_id, object_ids)
    return Outcome(notice, bool(steps))


def _decide(writer: Writer, author: str, edit: Edit) -> tuple[list[UndoStep], dict[int, list[int]], str]:
    found = in_force(writer, edit.revisions)
    steps, classed, masks = [], {}, 0
    for take_id, rows in grouped(found, lambda row: row.take_id).items():
        revisions, classes = _due(writer, edit, rows)
        if not (revisions or classes):
            continue
        Assignments(writer).begin(take_id, author)
        steps.append(step := writer.begin_step(take_id, author, _LABELS[edit.kind], token=f"{edit.token}/{take_id}"))
        masks += writer.decide(step, revisions, "clear" if edit.kind == "reject" else "accept")
        for object_id, class_id in classes.items():
            classing.give(writer, step, writer.object(object_id), class_id)
        classed[take_id] = list(classes)
    objects = counted(sum(map(len, classed.values())), "object")
    said = f"{edit.kind.title()}ed {counted(masks, 'mask')}" + f", and the class of {objects}" * any(classed.values())
    stale = len(set(edit.revisions)) - len(found)
    left = f" Left {counted(stale, 'mask')} that changed meanwhile." * bool(stale)
    return steps, classed, (f"Changed the class of {objects}." if edit.kind == "class" else f"{said}.") + left


def _due(writer: Writer, edit: Edit, rows: Sequence[Any]) -> tuple[list[int], dict[int, int | None]]:
    """Return the revisions to decide, and the class to give each object, where that would change something."""
    if edit.kind == "reject":
        return [row.id for row in rows], {}
    things = [writer.object(object_id) for object_id in dict.fromkeys(row.object_id for row in rows)]
    if edit.kind == "class":
        return [], {each.id: edit.class_id for each in things if each.class_suggested or each.class_id != edit.class_id}
    shown = {each.id: edit.classes[each.id] for each in things if each.class_suggested and each.id in edit.classes}
    return [row.id for row in rows if row.mark in SUGGESTIONS], dict(shown)


def _travel(writer: Writer, author: str, edit: Edit) -> tuple[list[UndoStep], dict[int, list[int]], str]:
    """What has been changed since stays, as with any undo."""
    status = "done" if edit.kind == "undo" else "undone"
    steps = [step for step in steps_with_token(writer, edit.of or "", status) if step.author == author]
    if not steps:
        raise UserError(f"There is nothing to {edit.kind}.")
    for step in steps:
        (undo if edit.kind == "undo" else redo)(writer, step)
    writer.begin_step(steps[0].take_id, author, edit.kind, token=f"{edit.token}/", undoable=False)
    return steps, {}, f"{'Undid' if edit.kind == 'undo' else 'Redid'} the {steps[0].label}."
