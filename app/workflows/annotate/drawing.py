"""Turns clicks, boxes and strokes into masks, and works out which object they are meant for."""

from collections.abc import Callable

import cv2
import numpy as np
from pycocotools import mask as coco

from app.errors import UserError
from app.masks.rle import Rle, covers, mask_to_rle, resize_mask, rle_to_mask
from app.project import Annotation, How, State
from app.workflows.annotate import suggestions
from app.workflows.annotate.edits import Polygon, Prompt, Stroke
from app.workflows.annotate.matching import Query, with_alternatives
from app.workflows.annotate.scene import Change, Scene, is_settled
from app.workflows.runtime.workspace import Workspace
from app.workflows.viewer.targets import is_undecided
from model_zoo import Candidate
from model_zoo.arrays import Mask

LABELS = {
    "click": "click",
    "box": "box",
    "scribble": "scribble",
    "add": "click",
    "remove": "negative click",
    "brush": "brush stroke",
    "erase": "eraser stroke",
    "polygon": "polygon",
}
_SUBPIXEL_BITS = 4
_FARTHEST_CORNER = 1
"""Pictures' widths or heights outside the picture."""


def stroke(workspace: Workspace, scene: Scene, edit: Stroke) -> Change:
    view, before = scene.view, scene.of(scene.view.id)
    old = before.rle if before else None
    if edit.kind == "erase" and old is None:
        return Change(None, scene.selected, view.id, notice="Select an object that has a mask here, then erase.")
    mask = rle_to_mask(old) if old else np.zeros((view.height, view.width), bool)
    scale = np.array([mask.shape[1] / view.width, mask.shape[0] / view.height])
    thickness = max(round(edit.size * scale.mean()), 1)
    points = np.array([edit.points[0], *edit.points]) * scale
    if thickness == 1:
        line, shift = np.floor(points), 0
    else:
        line, shift = np.rint((points - 0.5) * 2**_SUBPIXEL_BITS), _SUBPIXEL_BITS
    value = int(edit.kind == "brush")
    lines, thickness = [line.astype(np.int32)], min(thickness, 32767)

    def repaint(mask: Mask) -> Mask:
        cv2.polylines(mask.view(np.uint8), lines, False, value, thickness, cv2.LINE_8, shift)
        return mask

    return _redrawn(workspace, scene, LABELS[edit.kind], mask, repaint, before.model if before and old else None)


def polygon(workspace: Workspace, scene: Scene, edit: Polygon) -> Change:
    """An outline replaces a suggestion, joins an accepted mask that it overlaps, and else starts a new object."""
    view, before = scene.view, scene.of(scene.view.id)
    old = before.rle if before else None
    if edit.mode == "cut" and old is None:
        return Change(None, scene.selected, view.id, notice="Select an object that has a mask here, then cut.")
    mask = rle_to_mask(old) if old else np.zeros((view.height, view.width), bool)
    inside = _filled(np.array(edit.points) / (view.width, view.height), mask.shape)
    if not inside.any():
        raise UserError("That polygon holds no pixel of the picture.")
    joins = is_settled(before) and bool((mask & inside).any())
    if edit.mode == "outline" and not joins:
        is_other = before is not None and before.state != State.SUGGESTED
        drawn = Annotation(State.ACCEPTED, mask_to_rle(inside), How.DRAWN, workspace.author)
        return Change(LABELS["polygon"], None if is_other else scene.selected, view.id, drawn)

    def repaint(mask: Mask) -> Mask:
        return mask & ~inside if edit.mode == "cut" else mask | inside

    return _redrawn(workspace, scene, LABELS["polygon"], mask, repaint, before.model if before and old else None)


def _filled(corners: np.ndarray, shape: tuple[int, ...]) -> Mask:
    """`corners` are shares of the width and height. The rasteriser walks each edge, so far ones are drawn in."""
    pixels = corners.clip(-_FARTHEST_CORNER, 1 + _FARTHEST_CORNER) * shape[::-1]
    encoded = coco.frPyObjects([pixels.ravel().tolist()], *shape)[0]
    return rle_to_mask(Rle(shape[0], shape[1], encoded["counts"].decode("ascii")))


def prompt(workspace: Workspace, scene: Scene, edit: Prompt) -> Change:
    view, before = scene.view, scene.of(scene.view.id)
    old = before.rle if before else None
    points = _pixels(edit, view.width, view.height)
    if edit.kind == "click" and (other := _object_clicked(scene, edit)):
        return Change(None, other, view.id)
    if edit.kind == "remove" and old is None:
        return Change(None, scene.selected, view.id, notice="Select an object that has a mask here first.")

    sam, image = workspace.models.segmenter(), workspace.picture(view, scene.frames[view.id])
    zoomed = edit.sight and sam.zoomed(edit.sight, image.shape)
    label, tools = LABELS[edit.kind], zoomed or sam

    def change_part(old: Rle, change: Callable[..., Mask]) -> Change:
        whole = rle_to_mask(old)
        shown = resize_mask(whole, image.shape)
        after = change(image, shown, points)
        added, removed = (resize_mask(part, whole.shape) for part in (after & ~shown, shown & ~after))
        return _redrawn(workspace, scene, label, whole, lambda mask: (mask | added) & ~removed, sam.name)

    if old and edit.kind in ("add", "remove"):
        return change_part(old, tools.add_part if edit.kind == "add" else tools.remove_part)
    is_hidden = before is not None and before.state == State.NOT_VISIBLE and edit.kind != "add"
    if edit.kind == "box":
        found = tools.box(image, (*np.min(points, axis=0).tolist(), *np.max(points, axis=0).tolist()))
    elif len(points) > 1:
        found = tools.scribble(image, points)
    elif not zoomed and not is_settled(before) and not is_hidden and (query := _query(scene)):
        found = suggestions.match_at(workspace, query, image, points[0])
    else:
        found = tools.click(image, points[0])
    found = [candidate for candidate in found if candidate.mask.any()]
    if not found:
        raise UserError("SAM found nothing there. Try a box or the brush.")
    if is_hidden:
        name = scene.objects[scene.require_selected()].name
        notice = f"This is a new object, as “{name}” is not visible here."
        return Change(label, None, view.id, _found(workspace, found, sam.name), notice=notice)

    same_thing = old is not None and _same_thing(rle_to_mask(old, image.shape), found[0].mask)
    if old and same_thing and edit.kind != "box":
        redoes_suggestion = not is_settled(before) and covers(old, edit.points[0], (view.width, view.height))
        if not redoes_suggestion:
            return change_part(old, tools.add_part)
    object_id = None if is_settled(before) and not same_thing else scene.selected
    return Change(label, object_id, view.id, _found(workspace, found, sam.name))


def _pixels(edit: Prompt, width: int, height: int) -> list[tuple[int, int]]:
    """A box or a scribble may stray past the edge, but not lie wholly outside."""
    points = np.floor(edit.points).astype(int)
    low, high = points.min(axis=0), points.max(axis=0)
    if (high < 0).any() or (low >= (width, height)).any():
        raise UserError(f"That is outside the picture, which is {width}x{height}.")
    return [(x, y) for x, y in points.clip(0, (width - 1, height - 1)).tolist()]


def _object_clicked(scene: Scene, edit: Prompt) -> int | None:
    """Return the other object that a click selects. A suggestion does not stand in the way of a repair."""
    view = scene.view
    under = {
        object_id: annotation
        for (object_id, view_id), annotation in scene.annotations.items()
        if view_id == view.id and object_id not in edit.hidden
        if annotation.rle and covers(annotation.rle, edit.points[0], (view.width, view.height))
    }
    if scene.selected in under:
        return None
    repairing = scene.selected is not None and is_undecided(scene.of(view.id))
    return max((key for key, annotation in under.items() if is_settled(annotation) or not repairing), default=None)


def _query(scene: Scene) -> Query | None:
    for view in scene.views.values():
        annotation = scene.of(view.id)
        if annotation and annotation.rle and is_settled(annotation):
            return Query(view, scene.frames[view.id], annotation.rle)
    return None


def _same_thing(old: Mask, new: Mask) -> bool:
    """A neighbour only touches the mask, and the table under it is many times its size."""
    areas = np.count_nonzero(old), np.count_nonzero(new)
    shared = np.count_nonzero(old & new)
    return bool(shared > 0.1 * min(areas) and areas[1] < 5 * areas[0])


def _found(workspace: Workspace, found: list[Candidate], model: str) -> Annotation:
    rle, extra = with_alternatives(found)
    return Annotation(State.ACCEPTED, rle, How.DRAWN, workspace.author, model, extra=extra)


def _redrawn(
    workspace: Workspace, scene: Scene, label: str, mask: Mask, repaint: Callable[[Mask], Mask], model: str | None
) -> Change:
    view_id, before, mask = scene.view.id, scene.of(scene.view.id), repaint(mask)
    rle = mask_to_rle(mask) if mask.any() else None
    if rle == (before.rle if before else None):
        return Change(None, scene.selected, view_id, notice="That changed nothing.")
    if rle is None:
        cleared = scene.place(scene.require_selected(), view_id)
        return Change(label, scene.selected, view_id, masks={cleared: None}, repaint=repaint)
    drawn = Annotation(State.ACCEPTED, rle, How.DRAWN, workspace.author, model)
    return Change(label, scene.selected, view_id, drawn, repaint=repaint)
