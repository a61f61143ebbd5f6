"""Edits that draw nothing: accepting, rejecting, choosing between masks, and an object's texts."""

from dataclasses import replace
from functools import partial

from app.errors import UserError
from app.masks.rle import Rle
from app.project import Annotation, How, Place, State
from app.workflows.annotate import classing
from app.workflows.annotate.edits import Decision, Pick, Plain, Restore, Text
from app.workflows.annotate.scene import Change, Scene, is_settled
from app.workflows.runtime.workspace import Workspace
from app.workflows.viewer.targets import is_undecided, target


def accept(workspace: Workspace, scene: Scene, edit: Decision) -> Change:
    masks: dict[Place, Annotation | None] = {
        scene.place(object_id, view_id): _accepted(workspace, annotation, How.ACCEPTED)
        for (object_id, view_id), annotation in scene.annotations.items()
        if annotation.state == State.SUGGESTED
        if object_id == scene.selected or (scene.selected is None and object_id not in edit.hidden)
        if view_id == edit.view_id or not edit.only_here
    }
    with workspace.project.read() as reader:
        classes = classing.acceptable(reader, scene, edit.classes, edit.hidden)
    if scene.selected is None:
        # An object that is not in these frames has not been looked at.
        on_show = {object_id for (object_id, _), annotation in scene.annotations.items() if annotation.rle}
        classes = {object_id: classes[object_id] for object_id in classes.keys() & on_show}
    if not masks and not classes:
        return Change(None, scene.selected, edit.view_id, notice="There is no suggestion here to accept.")
    view_id = next((place.view_id for place in masks), edit.view_id)
    store = partial(classing.accept, classes=classes)
    return Change("accept", scene.selected, view_id, masks=masks, store=store, classed=tuple(classes))


def not_visible(workspace: Workspace, scene: Scene, edit: Decision) -> Change:
    object_id, view_id = scene.require_selected(), edit.view_id if edit.overrule else _target(scene, edit)
    if view_id is None:
        return Change(
            None, object_id, edit.view_id, notice="That is decided already. Clear the mask first, to change it."
        )
    return Change("not visible", object_id, view_id, Annotation(State.NOT_VISIBLE, None, How.DRAWN, workspace.author))


def clear(workspace: Workspace, scene: Scene, edit: Decision) -> Change:
    object_id, view_id = scene.require_selected(), _target(scene, edit)
    if view_id is None:
        return Change(None, object_id, edit.view_id, notice="Point at a view where the object has a mask to clear.")
    return Change("clear", object_id, view_id, masks={scene.place(object_id, view_id): None})


def rematch(workspace: Workspace, scene: Scene, edit: Decision) -> Change:
    """Clear the suggestions, so that the matcher is asked again."""
    object_id = scene.require_selected()
    view_id = next((key for key in (edit.view_id, *scene.views) if is_settled(scene.of(key))), None)
    if view_id is None:
        raise UserError("The object needs an accepted mask in one view, to be matched from.")
    open_views = [key for key in scene.views if is_undecided(scene.of(key))]
    if not open_views:
        return Change(None, object_id, view_id, notice="Every view is decided. Clear a mask to match it again.")
    return Change("match", object_id, view_id, masks=dict.fromkeys(scene.place(object_id, key) for key in open_views))


def pick(workspace: Workspace, scene: Scene, edit: Pick) -> Change:
    object_id, view_id = scene.require_selected(), _target(scene, edit) if edit.index is None else edit.view_id
    now = None if view_id is None else scene.of(view_id)
    if view_id is None or now is None or "alternatives" not in now.extra:
        return Change(None, object_id, edit.view_id, notice="There is no other mask to choose from.")
    alternatives, choice = now.extra["alternatives"], now.extra["choice"]
    # Where the object was thought not to be visible, nothing is chosen yet, and the best candidate comes next.
    index = (0 if choice is None else choice + edit.by) if edit.index is None else edit.index
    index %= len(alternatives)
    chosen = alternatives[index]
    picked = replace(now, rle=Rle.from_coco(chosen), extra=now.extra | {"choice": index})
    if now.how != How.DRAWN:
        score = chosen.get("chance", chosen["score"])
        picked = replace(picked, state=State.SUGGESTED, how=How.PICKED, score=score, doubtful=False)
    return Change("choice of mask", object_id, view_id, replace(picked, author=workspace.author))


def retitle(workspace: Workspace, scene: Scene, edit: Text) -> Change:
    object_id, text = scene.require_selected(), " ".join(edit.text.split())
    if edit.kind == "name" and not text:
        raise UserError("An object needs a name.")
    if text == getattr(scene.objects[object_id], edit.kind):
        return Change(None, object_id, edit.view_id)
    fields = {edit.kind: text, "named_by" if edit.kind == "name" else "described_by": workspace.author}
    return Change(f"change of {edit.kind}", object_id, edit.view_id, fields=fields)


def restore(workspace: Workspace, scene: Scene, edit: Restore) -> Change:
    object_id = scene.require_selected()
    with workspace.project.read() as reader:
        versions = reader.history(scene.place(object_id, edit.view_id))
        old = next((version.annotation for version in versions if version.revision == edit.revision), None)
    if old is None:
        raise UserError("That mask has no such earlier version.")
    how = How.DRAWN if old.how == How.DRAWN else How.ACCEPTED
    return Change("return to an earlier mask", object_id, edit.view_id, _accepted(workspace, old, how))


def delete(workspace: Workspace, scene: Scene, edit: Plain) -> Change:
    object_id = scene.require_selected()
    notice = f"Deleted “{scene.objects[object_id].name}” and its masks. Undo brings it back."
    return Change("deletion", object_id, edit.view_id, fields={"deleted": True}, notice=notice)


def _target(scene: Scene, edit: Decision | Pick) -> int | None:
    shown = {view_id: scene.of(view_id) for view_id in ([edit.view_id] if edit.only_here else scene.views)}
    return target(edit.kind, shown, edit.view_id if edit.pointed or edit.only_here else None)


def _accepted(workspace: Workspace, suggestion: Annotation, how: How) -> Annotation:
    state = State.ACCEPTED if suggestion.rle else State.NOT_VISIBLE
    return replace(suggestion, state=state, how=how, author=workspace.author, doubtful=False, extra={})
