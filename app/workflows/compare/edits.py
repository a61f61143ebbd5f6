"""Makes a person's edit to a timeline: one step to undo, on disk when `apply` returns. The suggestions then follow."""

from dataclasses import dataclass, replace
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from app.errors import UserError
from app.project import Writer
from app.project.comparisons import Comparisons
from app.project.procedures import Procedure
from app.project.segments import Segment
from app.project.team import Accounts
from app.project.timelines import Hints
from app.workflows.compare import pins, realignment, steps, suggestions
from app.workflows.compare.library import footage_of
from app.workflows.compare.operations import Editor, Result
from app.workflows.compare.segments import Side
from app.workflows.runtime.ids import Id
from app.workflows.runtime.workspace import Workspace
from model_zoo.imitation import THRESHOLD, Kind, Pin
from model_zoo.imitation.detector import MOST_STEPS

_LABELS = {
    "move": "move of a boundary",
    "place": "placing of a step",
    "split": "split",
    "merge": "merge",
    "add": "new step",
    "delete": "deletion",
    "kind": "change of kind",
    "text": "change of text",
    "allow": "allowing of an order",
    "accept": "accept",
    "accept_all": "accepting of all steps",
    "pin": "pin",
    "unpin": "removal of a pin",
}
UNCRITICAL = frozenset(_LABELS[kind] for kind in ("accept", "accept_all", "text"))
"""The labels of the edits that leave a suggestion's bounds and kind as they were shown."""


class Edit(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    token: Annotated[str, StringConstraints(min_length=1, max_length=64)]
    comparison_id: Id
    kind: Literal[
        "move", "place", "split", "merge", "add", "delete", "kind", "text", "allow",
        "accept", "accept_all", "pin", "unpin", "undo", "redo",
    ]  # fmt: skip
    step_id: Id | None = None
    threshold: Annotated[float, Field(ge=0, le=1)] = THRESHOLD
    side: Side = "span"
    edge: Literal[0, 1] = 0
    times: tuple[float, float] = (0, 0)
    """The stretch for `add` and `place`; the first for `move`; else the imitation's moment and the demonstration's."""
    verdict: Kind = "ok"
    text: Annotated[str, StringConstraints(max_length=2000)] = ""
    shown: frozenset[Id] = frozenset()
    """The steps that were on the screen, which are all that `accept_all` accepts."""
    seen: Id | None = None
    """The revision that was on the screen."""
    held: Id | None = None
    """The suggestion that the person has gone on to. It does not move in answer to this edit."""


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
        before = store.procedure(store.get(edit.comparison_id).id)
        outcome = (_travel if edit.kind in ("undo", "redo") else _revise)(workspace, writer, edit)
        after = store.procedure(edit.comparison_id)
    if before.steps and after.steps != before.steps:
        realignment.start_on_all(workspace, edit.comparison_id)
    else:
        realignment.start(workspace, edit.comparison_id, edit.held, expected=edit.kind in ("pin", "unpin"))
    return outcome


def _travel(workspace: Workspace, writer: Writer, edit: Edit) -> Outcome:
    store = Comparisons(writer)
    revision = (store.to_undo if edit.kind == "undo" else store.to_redo)(edit.comparison_id)
    if revision is None:
        return Outcome(edit.step_id, f"There is nothing to {edit.kind}.")
    if revision.author != workspace.author and revision.author in Accounts(writer).names():
        return Outcome(edit.step_id, f"The {revision.label} is {revision.author}'s to {edit.kind}, not yours.")
    store.travel(edit.comparison_id, revision, workspace.author, edit.token)
    notice = f"{'Undid' if edit.kind == 'undo' else 'Redid'} the {revision.label}."
    versions = store.procedures(edit.comparison_id)
    if versions.changed_by(revision.id) and ((procedure := versions.get()).revision or 0) > revision.id:
        notice += f" The procedure stays as {procedure.author} has since changed it beside another imitation."
    return Outcome(revision.selected, notice)


def _revise(workspace: Workspace, writer: Writer, edit: Edit) -> Outcome:
    store, key = Comparisons(writer), edit.comparison_id
    demo, imitation = footage_of(workspace, writer, store.get(key))
    versions, hints = store.procedures(key), store.hints(key)
    procedure, new_ids = versions.get(), versions.new_ids()
    stored, seen = store.segments(key), store.segments(key, edit.seen)
    lengths: dict[Side, float] = {"span": imitation.length, "demo_span": demo.length}
    editor = Editor(stored, lengths, workspace.author, edit.threshold, store.new_id(key), procedure)
    for each in seen:
        if each not in stored and (each.id == edit.step_id or each.id in edit.shown or each.id == edit.held):
            editor = replace(editor, segments=suggestions.as_seen(each, editor.segments))
    if not procedure.author:
        # Suggestions from before there were procedures become one when a person works with them.
        seeded, joined = steps.seeded(editor.segments, new_ids)
        editor = replace(editor, segments=joined, procedure=Procedure(seeded))
    after, selected = _change(editor, edit)
    new_steps, after = steps.following(editor.procedure.steps, editor.segments, after, new_ids)
    if edit.kind == "allow":
        new_steps = steps.allowing(editor.procedure, after, _subject(editor, edit).step_id)
    if len(new_steps) > max(MOST_STEPS, len(editor.procedure.steps)):
        raise UserError(f"A procedure has room for {MOST_STEPS} steps. Merge some first.")
    new_hints = _hints(hints, edit, editor, after)
    if (after, new_steps, new_hints) == (editor.segments, editor.procedure.steps, hints):
        return Outcome(selected)
    timeline = Procedure(new_steps).applied_to(after)
    revision = store.revise(key, timeline, workspace.author, _LABELS[edit.kind], edit.token, selected, new_hints)
    rivals = {each.author for each in set(stored).difference(seen, after) if each.accepted}
    if new_steps != procedure.steps:
        if _crosses(versions.get(edit.seen) if edit.seen else procedure, procedure, new_steps):
            rivals.add(procedure.author)
        versions.put(new_steps, workspace.author, revision)
    if names := " and ".join(sorted(rivals - {workspace.author})):
        return Outcome(selected, f"{names} had just changed that step. Undo brings their version back.", True)
    if edit.kind == "delete" and len(new_steps) < len(procedure.steps):
        return Outcome(selected, "Deleted the step from the procedure, for all its imitations.")
    return Outcome(selected)


def _crosses(seen: Procedure, now: Procedure, new: steps.Steps) -> bool:
    """Whether the new steps overwrite a change that was not on the screen."""
    return seen.revision != now.revision and bool(set(now.steps).difference(seen.steps, new))


def _subject(editor: Editor, edit: Edit) -> Segment:
    for segment in editor.segments:
        if segment.id == edit.step_id:
            return segment
    raise UserError("Select a step first." if edit.step_id is None else "That step is no longer in the timeline.")


def _change(editor: Editor, edit: Edit) -> Result:
    match edit.kind:
        case "pin" | "unpin":
            return editor.segments, edit.step_id
        case "accept_all":
            return editor.accept(edit.shown, edit.step_id)
        case "add":
            selected = next((each for each in editor.segments if each.id == edit.step_id), None)
            return editor.add(selected, edit.side, *edit.times)
    segment = _subject(editor, edit)
    match edit.kind:
        case "move":
            return editor.move(segment, edit.side, edit.edge, edit.times[0])
        case "place":
            return editor.place(segment, *edit.times)
        case "split":
            return editor.split(segment, {"span": edit.times[0], "demo_span": edit.times[1]}, edit.side)
        case "merge":
            return editor.merge(segment, edit.side)
        case "delete":
            return editor.delete(segment)
        case "kind":
            return editor.set_kind(segment, edit.verdict)
        case "text":
            return editor.set_text(segment, edit.text)
        case "allow":
            if not any(segment.step_id in pair for pair in editor.procedure.inversions(editor.segments)):
                raise UserError("The procedure already allows this step where it is.")
            verdict = segment.accepted and segment.kind == "out_of_order"
            return editor.set_kind(segment, "ok") if verdict else (editor.segments, segment.id)
        case _:
            return editor.accept([segment.id], segment.id)


def _hints(hints: Hints, edit: Edit, editor: Editor, after: list[Segment]) -> Hints:
    if edit.kind == "pin":
        return replace(hints, pins=pins.with_pin(hints.pins, Pin(*edit.times), after, editor.lengths))
    if edit.kind == "unpin":
        return replace(hints, pins=pins.without_pin(hints.pins, edit.times[0]))
    if edit.kind == "delete" and (span := _subject(editor, edit).span):
        hints = replace(hints, dismissed=(*hints.dismissed, span))
    return replace(hints, pins=pins.agreeing(hints.pins, after))
