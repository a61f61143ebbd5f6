"""Edits that draw nothing: accepting, rejecting, choosing between masks, and an object's texts."""

from collections.abc import Callable
from dataclasses import replace

from app.errors import UserError
from app.formats.words import counted
from app.project import Annotation, How, Mark, Place, Reader, State
from app.rle import Rle
from app.workflows.annotate.edits import Decision, Pick, Plain, Range, Restore, Text
from app.workflows.annotate.scene import Change, Scene, is_settled
from app.workflows.workspace import Workspace

_SUGGESTIONS = (Mark.SUGGESTED, Mark.SUGGESTED_NOT_VISIBLE, Mark.DOUBTFUL)


def accept(workspace: Workspace, scene: Scene, edit: Decision) -> Change:
    masks: dict[Place, Annotation | None] = {
        scene.place(object_id, view_id): _accepted(workspace, annotation, How.ACCEPTED)
        for (object_id, view_id), annotation in scene.annotations.items()
        if annotation.state == State.SUGGESTED
        if object_id == scene.selected or (scene.selected is None and object_id not in edit.hidden)
        if view_id == edit.view_id or not edit.only_here
    }
    if not masks:
        return Change(None, scene.selected, edit.view_id, notice="There is no suggestion here to accept.")
    return Change("accept", scene.selected, next(iter(masks)).view_id, masks=masks)


def not_visible(workspace: Workspace, scene: Scene, edit: Decision) -> Change:
    view_id = _view_meant(scene, edit.only_here, lambda now: now is None or now.state == State.SUGGESTED)
    absent = Annotation(State.NOT_VISIBLE, None, How.DRAWN, workspace.author)
    return Change("not visible", scene.require_selected(), view_id, absent)


def clear(workspace: Workspace, scene: Scene, edit: Decision) -> Change:
    object_id = scene.require_selected()
    if scene.of(edit.view_id) is None:
        return Change(None, object_id, edit.view_id, notice="The object has no mask in this view.")
    return Change("clear", object_id, edit.view_id, masks={scene.place(object_id, edit.view_id): None})


def rematch(workspace: Workspace, scene: Scene, edit: Decision) -> Change:
    """Clear the suggestions, so that the matcher is asked again."""
    object_id, view_id = scene.require_selected(), _view_meant(scene, edit.only_here, is_settled)
    if not is_settled(scene.of(view_id)):
        raise UserError("The object needs an accepted mask in one view, to be matched from.")
    open_views = [key for key in scene.views if (now := scene.of(key)) is None or now.state == State.SUGGESTED]
    if not open_views:
        return Change(None, object_id, view_id, notice="Every view is decided. Clear a mask to match it again.")
    return Change("match", object_id, view_id, masks=dict.fromkeys(scene.place(object_id, key) for key in open_views))


def pick(workspace: Workspace, scene: Scene, edit: Pick) -> Change:
    def offers(annotation: Annotation | None) -> bool:
        if annotation is None or "alternatives" not in annotation.extra:
            return False
        return edit.index is not None or (annotation.how == How.DRAWN) == (edit.kind == "extent")

    object_id, view_id = scene.require_selected(), _view_meant(scene, edit.index is not None, offers)
    now = scene.of(view_id)
    if now is None or not offers(now):
        return Change(None, object_id, view_id, notice="There is no other mask to choose from.")
    alternatives, choice = now.extra["alternatives"], now.extra["choice"]
    # Where the object was thought not to be visible, nothing is chosen yet, and the best candidate comes next.
    index = (0 if choice is None else choice + edit.by) if edit.index is None else edit.index
    index %= len(alternatives)
    chosen = alternatives[index]
    picked = replace(now, rle=Rle.from_coco(chosen), extra=now.extra | {"choice": index})
    if now.how != How.DRAWN:
        picked = replace(picked, state=State.SUGGESTED, how=How.PICKED, score=chosen["score"], doubtful=False)
    return Change("choice of mask", object_id, view_id, replace(picked, author=workspace.author))


def in_range(workspace: Workspace, reader: Reader, scene: Scene, edit: Range) -> Change:
    """Doubtful masks are never accepted unseen: they are what a person is there to look at."""
    accepting = edit.kind == "accept_range"
    masks: dict[Place, Annotation | None] = {}
    doubtful = 0
    for view in reader.views(edit.take_id):
        clip = workspace.clip(view)
        times = clip.times + view.offset
        start, end = (times[0] if edit.start is None else edit.start), (times[-1] if edit.end is None else edit.end)
        frames = clip.frames[(times >= start - 1e-4) & (times <= end + 1e-4)]
        if not len(frames):
            continue
        span = int(frames[0]), int(frames[-1])
        for place, now in reader.annotations(edit.take_id, scene.selected, view.id, span, _SUGGESTIONS):
            if (now.revision or 0) > edit.seen and (now.how.by_model or now.author != workspace.author):
                continue
            if scene.selected is None and place.object_id in edit.hidden:
                continue
            if accepting and now.doubtful:
                doubtful += 1
            else:
                masks[place] = _accepted(workspace, now, How.ACCEPTED_IN_RANGE) if accepting else None
    notice = f"{'Accepted' if accepting else 'Cleared'} {counted(len(masks), 'suggestion')}."
    notice += f" {doubtful:,} doubtful left for you to look at." * bool(doubtful)
    label = "accepting of a range" if accepting else "clearing of a range"
    return Change(label if masks else None, scene.selected, edit.view_id, masks=masks, notice=notice)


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


def _view_meant(scene: Scene, only_here: bool, suits: Callable[[Annotation | None], bool]) -> int:
    others = [] if only_here else scene.views
    return next((view_id for view_id in others if suits(scene.of(view_id))), scene.view.id)


def _accepted(workspace: Workspace, suggestion: Annotation, how: How) -> Annotation:
    state = State.ACCEPTED if suggestion.rle else State.NOT_VISIBLE
    return replace(suggestion, state=state, how=how, author=workspace.author, doubtful=False, extra={})
