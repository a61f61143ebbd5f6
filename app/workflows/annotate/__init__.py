"""Makes a person's edits: each is one step to undo, and is on disk when `apply` returns."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from app.errors import UserError
from app.masks.rle import rle_iou
from app.project import Annotation, How, Reader, UndoStep, Writer
from app.project.classes import class_list
from app.workflows import describe, propagate
from app.workflows.annotate import (
    attributes,
    classing,
    cleaning,
    conflicts,
    decisions,
    drawing,
    history,
    identities,
    ranges,
    suggestions,
)
from app.workflows.annotate.edits import Edit, Prompt
from app.workflows.annotate.scene import Change, Outcome, Scene, begin_step, if_live, is_settled, read_scene
from app.workflows.propagate import doubts
from app.workflows.runtime.workspace import Workspace
from app.workflows.viewer import colours
from model_zoo.runtime.priority import Urgency, urgency

_PLANS: dict[str, Callable[[Workspace, Scene, Any], Change]] = {
    **dict.fromkeys(("click", "box", "scribble", "add", "remove"), drawing.prompt),
    **dict.fromkeys(("brush", "erase"), drawing.stroke),
    **dict.fromkeys(("alternative", "extent"), decisions.pick),
    **dict.fromkeys(("name", "description"), decisions.retitle),
    "accept": decisions.accept,
    "not_visible": decisions.not_visible,
    "clear": decisions.clear,
    "rematch": decisions.rematch,
    "restore": decisions.restore,
    "delete": decisions.delete,
    "polygon": drawing.polygon,
    "class": classing.choose,
    "value": attributes.give,
    "drop_value": attributes.drop,
}
_OVER_TIME: dict[str, Callable[[Workspace, Scene, Any], Outcome]] = {
    **dict.fromkeys(("accept_range", "clear_range", "not_visible_range"), ranges.decide),
    "merge": identities.merge,
    "split": identities.split,
    "swap": identities.swap,
    "clean": cleaning.clean,
}
"""These reach past the frames on show, and write their own steps."""


def apply(workspace: Workspace, edit: Edit) -> Outcome:
    with urgency(Urgency.CLICK):
        if edit.kind in ("undo", "redo"):
            return history.travel(workspace, edit)
        while True:
            with workspace.project.read() as reader:
                if made := reader.step_by_token(edit.token):
                    return Outcome(if_live(reader, made.object_id))
                scene = _checked_scene(workspace, reader, edit)
            if edit.kind in _OVER_TIME:
                return _OVER_TIME[edit.kind](workspace, scene, edit)
            # No lock is held while SAM runs, so another page may get in first. Then the edit is worked out again.
            change = _plan(workspace, scene, edit)
            if not change.label:
                return Outcome(change.object_id, change.notice)
            with workspace.project.write() as writer:
                now = read_scene(writer, edit, workspace.author)
                if writer.step_by_token(edit.token) or now.annotations != scene.annotations:
                    continue
                change, warning = conflicts.settle(writer, now, edit, change, workspace.author)
                if not change.label:
                    return Outcome(change.object_id, warning or change.notice, conflict=bool(warning))
                step, object_id = _write(workspace, writer, now, edit, change)
                outcome = Outcome(if_live(writer, object_id), warning or change.notice, conflict=bool(warning))
            if object_id is not None:
                _follow_up(workspace, scene, edit, change, step, object_id)
            changed = {place.object_id for place in change.masks} | (
                {object_id} if change.draw and object_id else set()
            )
            doubts.refresh(workspace, edit.take_id, changed)
            describe.teach(workspace, edit.take_id, change.classed)
            return outcome


def _plan(workspace: Workspace, scene: Scene, edit: Edit) -> Change:
    def work() -> Change:
        with urgency(Urgency.CLICK):
            return _PLANS[edit.kind](workspace, scene, edit)

    if not isinstance(edit, Prompt):
        return work()
    # On a thread that ends with it, for the reason given in `Jobs.start`.
    with ThreadPoolExecutor(1, "edit") as thread:
        return thread.submit(work).result()


def _checked_scene(workspace: Workspace, reader: Reader, edit: Edit) -> Scene:
    scene = read_scene(reader, edit, workspace.author)
    for view_id, frame in scene.frames.items():
        if frame not in workspace.clip(scene.views[view_id]).frames:
            raise UserError(f"The view “{scene.views[view_id].name}” has no frame {frame}.")
    return scene


def _write(
    workspace: Workspace, writer: Writer, scene: Scene, edit: Edit, change: Change
) -> tuple[UndoStep, int | None]:
    object_id = change.object_id
    step = begin_step(writer, workspace.author, edit, change.label or "", object_id, change.view_id)
    masks = change.masks
    if change.draw:
        if object_id is None:
            count = len(scene.objects) + len(writer.objects(edit.take_id, deleted=True))
            object_id = writer.add_object(step, f"object {count + 1}")
            _colour(writer, scene, object_id, change.view_id, change.draw)
        masks = {scene.place(object_id, change.view_id): change.draw}
    writer.put(step, masks.items())
    if change.fields and object_id is not None:
        writer.edit_object(step, object_id, **change.fields)
    if change.store:
        change.store(writer, step)
    return step, object_id


def _colour(writer: Writer, scene: Scene, object_id: int, view_id: int, drawn: Annotation) -> None:
    things = scene.objects.values()
    used = colours.colours_of(things, class_list(writer, [thing.class_id for thing in things]))
    beside = [(own.rle, used[key]) for (key, view), own in scene.annotations.items() if view == view_id and own.rle]
    if drawn.rle:
        writer.note_on_object(object_id, {colours.OWN_COLOUR: colours.apart_from(drawn.rle, beside, used.values())})


def _follow_up(workspace: Workspace, scene: Scene, edit: Edit, change: Change, step: UndoStep, object_id: int) -> None:
    """Start what the models have to add. It joins the edit's step."""
    view_id, drawn = change.view_id, change.draw
    before = scene.annotations.get((object_id, view_id))
    if edit.kind == "rematch" or is_settled(drawn):
        suggestions.match(workspace, step, object_id, scene.frames, view_id)
        suggestions.describe(workspace, step, object_id, scene.frames, _became_another_thing(before, drawn))
    elif edit.kind == "description":
        suggestions.match_with_new_text(workspace, step, object_id, scene.frames)
    withdrawn = edit.kind in ("clear", "erase", "polygon") and before is not None and not before.how.by_model
    if drawn or withdrawn:
        propagate.after_correction(workspace, step, object_id, view_id, scene.frames[view_id])


def _became_another_thing(before: Annotation | None, after: Annotation | None) -> bool:
    """As when a click on a label is widened to its bottle."""
    if not (before and before.rle and before.how == How.DRAWN and after and after.rle):
        return False
    return rle_iou(before.rle, after.rle) < 0.5
