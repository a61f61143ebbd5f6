"""What happens when an edit crosses one that somebody else made before the page could show it."""

from dataclasses import replace

import numpy as np

from app.masks.rle import mask_to_rle, rle_iou, rle_to_mask
from app.project import Annotation, How, Place, State, Writer
from app.project.team import Accounts
from app.workflows.annotate.edits import Drawing, Edit, Text
from app.workflows.annotate.scene import Change, Scene
from app.workflows.team import notices

_ABOUT_SUGGESTIONS = ("accept", "alternative", "rematch")


def settle(writer: Writer, scene: Scene, edit: Edit, change: Change, author: str) -> tuple[Change, str]:
    """Return the change to make, and what to tell its author. Whoever loses work by it is left a notice."""
    object_id = change.object_id
    if not change.label:
        return change, ""
    if object_id is None:
        was_deleted = edit.object_id is not None and scene.selected is None and isinstance(edit, Drawing)
        if was_deleted:
            return change, "The selected object has been deleted meanwhile, so this starts a new one."
    elif isinstance(edit, Text):
        return change, _over_text(writer, edit, object_id, author)
    places = [place for place in _places(scene, edit, change) if place in scene.rivals]
    if not places:
        return change, ""
    people = sorted({scene.rivals[place].author for place in places})
    rivals = " and ".join(people)
    if edit.kind in _ABOUT_SUGGESTIONS:
        masks = {place: mask for place, mask in change.masks.items() if place not in scene.rivals}
        rest = replace(change, label=change.label if masks else None, draw=None, masks=masks)
        return rest, f"{rivals} had just changed that suggestion, so their mask stays. Shift+H shows both."

    place, name = places[0], scene.objects[places[0].object_id].name
    mask = f"“{name}” in {scene.views[place.view_id].name}, frame {place.frame},"
    if edit.kind == "delete":
        theirs = f"{author} deleted “{name}” just after you changed it. Their undo brings it back, with your work."
        own = f"{rivals} had just changed this object. Undo brings it back, with their work."
    elif merged := _merged(scene, place, change, author):
        change, collides = merged
        if not collides:
            return change, ""
        theirs = f"{author} edited the same part of {mask} just after you. Theirs is on top; Shift+H shows both."
        own = f"{rivals} had just edited the same part of this mask. Yours is on top; Shift+H shows both."
    else:
        theirs = f"{author} changed {mask} just after you. Theirs is in force; Shift+H shows both."
        own = f"{rivals} changed this mask while you were editing it. Yours is in force; Shift+H shows both."
    for person in people:
        notices.leave(writer, person, edit.take_id, theirs)
    return change, own


def _places(scene: Scene, edit: Edit, change: Change) -> list[Place]:
    if change.object_id is not None and change.draw:
        return [scene.place(change.object_id, change.view_id)]
    if edit.kind == "delete":
        return [place for place in scene.rivals if place.object_id == change.object_id]
    return list(change.masks)


def _merged(scene: Scene, place: Place, change: Change, author: str) -> tuple[Change, bool] | None:
    """Make a change of a part on the other person's mask, and say whether that reverses any of their pixels.

    None if either of them replaced the mask as a whole.
    """
    seen, theirs = scene.of(place.view_id), scene.rivals[place].annotation
    if not (change.repaint and theirs and theirs.rle) or theirs.how.by_model:
        return None
    view, old = scene.views[place.view_id], seen.rle if seen else None
    if not (rle_iou(old, theirs.rle) if old else (theirs.rle.height, theirs.rle.width) == (view.height, view.width)):
        return None
    other = rle_to_mask(theirs.rle)
    base = rle_to_mask(old) if old else np.zeros_like(other)
    both = change.repaint(other.copy())
    collides = bool(((other ^ base) & (other ^ both)).any())
    if not both.any():
        return replace(change, draw=None, masks={place: None}), collides
    model = (change.draw and change.draw.model) or theirs.model
    drawn = Annotation(State.ACCEPTED, mask_to_rle(both), How.DRAWN, author, model)
    return replace(change, draw=drawn, masks={}), collides


def _over_text(writer: Writer, edit: Text, object_id: int, author: str) -> str:
    thing = writer.object(object_id)
    text, by = getattr(thing, edit.kind), thing.named_by if edit.kind == "name" else thing.described_by
    if edit.was in (None, text) or by is None or by == author or by not in Accounts(writer).names():
        return ""
    notices.leave(
        writer, by, edit.take_id, f"{author} changed your {edit.kind} “{text}” to “{edit.text}”, unaware of it."
    )
    return f"{by} had just changed the {edit.kind} to “{text}”. Yours is in force; undo brings theirs back."
