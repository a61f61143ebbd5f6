"""Makes a person's edit to a timeline: one step to undo, on disk when `apply` returns."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from app.errors import UserError
from app.project.comparisons import Comparisons, Segment
from app.project.team import Accounts
from app.workflows.compare.library import footage_of
from app.workflows.compare.operations import Editor, Result
from app.workflows.compare.segments import Side
from app.workflows.runtime.ids import Id
from app.workflows.runtime.workspace import Workspace
from model_zoo.imitation import THRESHOLD, Kind

_LABELS = {
    "move": "move of a boundary",
    "split": "split",
    "merge": "merge",
    "add": "new step",
    "delete": "deletion",
    "kind": "change of kind",
    "text": "change of text",
    "accept": "accept",
    "accept_all": "accepting of all steps",
}


class Edit(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    token: Annotated[str, StringConstraints(min_length=1, max_length=64)]
    comparison_id: Id
    kind: Literal["move", "split", "merge", "add", "delete", "kind", "text", "accept", "accept_all", "undo", "redo"]
    step_id: Id | None = None
    threshold: Annotated[float, Field(ge=0, le=1)] = THRESHOLD
    side: Side = "span"
    edge: Literal[0, 1] = 0
    times: tuple[float, float] = (0, 0)
    """For `split`, where the imitation and the demonstration stand; for `add`, the stretch; for `move`, the first."""
    verdict: Kind = "ok"
    text: Annotated[str, StringConstraints(max_length=2000)] = ""
    shown: frozenset[Id] = frozenset()
    """The steps that were on the screen, which are all that `accept_all` accepts."""
    seen: Id | None = None
    """The revision that was on the screen."""


@dataclass(frozen=True)
class Outcome:
    selected: int | None
    notice: str = ""
    conflict: bool = False


def apply(workspace: Workspace, edit: Edit) -> Outcome:
    with workspace.project.write() as writer:
        store = Comparisons(writer)
        if made := store.by_token(edit.token):
            return Outcome(made.selected)
        demo, imitation = footage_of(workspace, writer, store.get(edit.comparison_id))
        if edit.kind in ("undo", "redo"):
            revision = (store.to_undo if edit.kind == "undo" else store.to_redo)(edit.comparison_id)
            if revision is None:
                return Outcome(edit.step_id, f"There is nothing to {edit.kind}.")
            if revision.author != workspace.author and revision.author in Accounts(writer).names():
                return Outcome(edit.step_id, f"The {revision.label} is {revision.author}'s to {edit.kind}, not yours.")
            store.travel(edit.comparison_id, revision, workspace.author, edit.token)
            return Outcome(revision.selected, f"{'Undid' if edit.kind == 'undo' else 'Redid'} the {revision.label}.")
        before = store.segments(edit.comparison_id)
        editor = Editor(before, {"span": imitation.length, "demo_span": demo.length}, workspace.author, edit.threshold)
        unseen = set(before).difference(store.segments(edit.comparison_id, edit.seen))
        after, selected = _change(editor, edit, unseen)
        if after == before:
            return Outcome(selected)
        crossed = {each.author for each in unseen.difference(after) if each.accepted}
        store.revise(edit.comparison_id, after, workspace.author, _LABELS[edit.kind], edit.token, selected)
        if rivals := " and ".join(sorted(crossed - {workspace.author})):
            return Outcome(selected, f"{rivals} had just changed that step. Undo brings their version back.", True)
        return Outcome(selected)


def _change(editor: Editor, edit: Edit, unseen: set[Segment]) -> Result:
    # An analysis may have given the id of a step that was on the screen to a suggestion that was not.
    meant = {each.id: each for each in editor.segments if each.accepted or each not in unseen}
    segment = None if edit.step_id is None else meant.get(edit.step_id)
    if edit.kind == "add":
        return editor.add(segment, edit.side, *edit.times)
    if edit.kind == "accept_all":
        return editor.accept(edit.shown.intersection(meant), edit.step_id)
    if segment is None:
        raise UserError("Select a step first." if edit.step_id is None else "That step is no longer in the timeline.")
    match edit.kind:
        case "move":
            return editor.move(segment, edit.side, edit.edge, edit.times[0])
        case "split":
            return editor.split(segment, {"span": edit.times[0], "demo_span": edit.times[1]})
        case "merge":
            return editor.merge(segment)
        case "delete":
            return editor.delete(segment)
        case "kind":
            return editor.set_kind(segment, edit.verdict)
        case "text":
            return editor.set_text(segment, edit.text)
        case _:
            return editor.accept(frozenset([segment.id]), segment.id)
