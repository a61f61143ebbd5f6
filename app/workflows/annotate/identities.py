"""Repairs of which masks are which object: merging two, splitting one, and swapping two.

Each is one transaction, since half of one would leave the tracks worse than none.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from app.errors import UserError
from app.formats.names import distinct
from app.formats.words import counted
from app.project import Reader, TakeObject, UndoStep, Writer
from app.project.prompts import waiting_prompts
from app.workflows.annotate import mask_transfers, value_transfers
from app.workflows.annotate.edits import Merge, Split, Swap
from app.workflows.annotate.mask_transfers import Frames, everywhere
from app.workflows.annotate.scene import Outcome, Scene, begin_step
from app.workflows.annotate.value_transfers import Times
from app.workflows.propagate import doubts
from app.workflows.runtime.workspace import Workspace
from app.workflows.takes.timeline import frames_between, moving


@dataclass(frozen=True)
class Overlap:
    """Where two objects both have an accepted mask, or both a suggested one."""

    frames: int
    first: str | None


def overlap(workspace: Workspace, object_id: int, other_id: int) -> Overlap:
    with workspace.project.read() as reader:
        return _overlap(reader, reader.object(object_id), other_id)


def merge(workspace: Workspace, scene: Scene, edit: Merge) -> Outcome:
    """The other object is deleted with its own masks, so that one that gives way is not lost."""
    own, other = _two(scene, edit.other_id)

    def repair(writer: Writer, step: UndoStep) -> Outcome:
        if edit.keep is None and (shared := _overlap(writer, own, other.id)).frames:
            raise UserError(
                f"Both objects have a mask in {counted(shared.frames, 'frame')}, first in {shared.first}. "
                "Choose whose to keep there, or to join them."
            )
        taken, outranked = mask_transfers.merge(writer, step, own, other.id, edit.keep)
        value_transfers.merge(writer, step, own, other.id)
        if other.class_id is not None and (own.class_id is None or own.class_suggested > other.class_suggested):
            writer.edit_object(step, own.id, **_class_of(other))
        writer.edit_object(step, other.id, deleted=True)
        gave_way = f" {counted(outranked, 'suggestion')} gave way to what was decided." * bool(outranked)
        return Outcome(own.id, f"Merged “{other.name}” into “{own.name}”, with {counted(taken, 'label')}.{gave_way}")

    return _made(workspace, edit, [own, other], repair)


def split(workspace: Workspace, scene: Scene, edit: Split) -> Outcome:
    own = scene.objects[scene.require_selected()]

    def repair(writer: Writer, step: UndoStep) -> Outcome:
        frames, times = _reach(workspace, writer, scene, edit)
        name = distinct([*dict.fromkeys(thing.name for thing in writer.objects(own.take_id)), own.name])[-1]
        new_id = writer.add_object(step, name, own.named_by)
        writer.edit_object(step, new_id, description=own.description, described_by=own.described_by, **_class_of(own))
        if not (moved := mask_transfers.swap(writer, step, own, new_id, frames)):
            raise UserError(f"“{own.name}” has no label there to split off.")
        if not writer.marks(own.take_id, own.id):
            raise UserError(f"That would leave nothing of “{own.name}”. Split it at a later frame, or in one view.")
        value_transfers.split(writer, step, own, new_id, times)
        return Outcome(new_id, f"Split {counted(moved, 'label')} off “{own.name}”, as “{name}”.")

    return _made(workspace, edit, [own], repair)


def swap(workspace: Workspace, scene: Scene, edit: Swap) -> Outcome:
    own, other = _two(scene, edit.other_id)

    def repair(writer: Writer, step: UndoStep) -> Outcome:
        frames, times = _reach(workspace, writer, scene, edit)
        if not (moved := mask_transfers.swap(writer, step, own, other.id, frames)):
            raise UserError("Neither object has a label there to swap.")
        value_transfers.swap(writer, step, own, other.id, times)
        return Outcome(own.id, f"Swapped “{own.name}” and “{other.name}” in {counted(moved, 'frame')}.")

    return _made(workspace, edit, [own, other], repair)


def _made(
    workspace: Workspace,
    edit: Merge | Split | Swap,
    things: list[TakeObject],
    repair: Callable[[Writer, UndoStep], Outcome],
) -> Outcome:
    ids = {thing.id for thing in things}
    with workspace.jobs.showing("Repairing"), workspace.project.write() as writer:
        if writer.step_by_token(edit.token):
            return Outcome(edit.object_id)
        if any(writer.object(object_id).deleted for object_id in ids):
            raise UserError("One of the objects has been deleted meanwhile.")
        if any(place.object_id in ids for place in waiting_prompts(writer, edit.take_id)):
            raise UserError("Imported boxes or points of this object are not outlined yet. Pre-label the take first.")
        outcome = repair(writer, begin_step(writer, workspace.author, edit, edit.kind, things[0].id, edit.view_id))
    doubts.refresh(workspace, edit.take_id, ids | {outcome.selected or things[0].id})
    return outcome


def _two(scene: Scene, other_id: int) -> tuple[TakeObject, TakeObject]:
    if other_id == scene.require_selected() or other_id not in scene.objects:
        raise UserError("Choose another object of this take.")
    return scene.objects[scene.require_selected()], scene.objects[other_id]


def _class_of(thing: TakeObject) -> dict[str, Any]:
    return {"class_id": thing.class_id, "classed_by": thing.classed_by, "class_suggested": thing.class_suggested}


def _overlap(reader: Reader, own: TakeObject, other_id: int) -> Overlap:
    count, first = 0, None
    for view_id in everywhere(reader, own):
        frames = mask_transfers.ties(reader, own, other_id, view_id)
        count += len(frames)
        if len(frames) and first is None:
            first = f"{reader.view(view_id).name}, frame {frames[0]}"
    return Overlap(count, first)


def _reach(workspace: Workspace, reader: Reader, scene: Scene, edit: Split | Swap) -> tuple[Frames, Times | None]:
    """Return the frames that the edit reaches and, if it is of all views, its stretch of time."""
    every = reader.views(edit.take_id)
    views = [scene.view] if edit.only_here else moving(every) or every
    now = [workspace.time_of(view, scene.frames[view.id]) for view in views if view.id in scene.frames]
    start, end = edit.span or (min(now, default=None), None)
    frames: Frames = {}
    for view in views:
        is_on_show = edit.span is None and view.id in scene.frames
        first = workspace.time_of(view, scene.frames[view.id]) if is_on_show else start
        if between := frames_between(workspace, view, first, end):
            frames[view.id] = between
    return frames, None if edit.only_here or start is None else (start, end)
