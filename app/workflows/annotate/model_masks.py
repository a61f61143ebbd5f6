"""Stores the masks that somebody's own model made, as suggestions."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from app.errors import UserError
from app.formats.names import on_one_line
from app.masks.rle import Rle, mask_to_rle, same_proportions
from app.masks.run_lengths import check_size
from app.project import Annotation, How, Place, State, UndoStep, View, Writer
from app.project.undo import BATCH
from app.workflows.annotate.placement import DOUBTFUL_BELOW
from app.workflows.runtime.workspace import Workspace
from app.workflows.takes import Listed, checked_name, describe_take, find_view
from app.workflows.takes.masks import checked_frame


class Given(NamedTuple):
    """Nothing in it is trusted."""

    object: Any
    """A name, or an id."""
    view: str
    frame: Any
    array: Any
    score: Any


class _Checked(NamedTuple):
    object: str | int
    view: View
    frame: int
    annotation: Annotation


@dataclass(frozen=True)
class Suggested:
    """What became of a model's masks."""

    stored: int
    refused: list[tuple[str, str, int]]
    """The object, view and frame of each that was left out, because a person or an imported file has labelled it."""


def suggest(workspace: Workspace, take_id: int, masks: Iterable[Given], model: str) -> Suggested:
    """Check all, and then store them. `masks` may run the model as it goes: the project is not locked meanwhile."""
    model, listed = checked_name(model, "A model's name"), describe_take(workspace, take_id)
    checked = [_checked(workspace, listed, given, model) for given in masks]
    step, refused = None, []
    ids: dict[str | int, int] = {}
    for first in range(0, len(checked), BATCH):
        batch = checked[first : first + BATCH]
        with workspace.project.write(after_others=first > 0) as writer:
            writer.live_take(take_id)
            if step is None:
                # Not to be undone: on a page that is open meanwhile, Undo must take back the person's own last edit.
                step = writer.begin_step(take_id, workspace.author, "suggestions", undoable=False)
                ids = _object_ids(writer, step, dict.fromkeys(each.object for each in checked), model)
            places = [Place(ids[each.object], each.view.id, each.frame) for each in batch]
            if writer.put(step, zip(places, (each.annotation for each in batch), strict=True)) < len(batch):
                refused += [
                    (writer.object(place.object_id).name, each.view.name, each.frame)
                    for place, each in zip(places, batch, strict=True)
                    if (now := writer.annotation(place)) and not now.how.by_model
                ]
    return Suggested(len(checked) - len(refused), refused)


def _object_ids(writer: Writer, step: UndoStep, wanted: Iterable[str | int], model: str) -> dict[str | int, int]:
    """Return the id of each, and add an object for each name that is new."""
    known, ids = defaultdict[str | int, list[int]](list), {}
    for thing in writer.objects(step.take_id):
        known[thing.id].append(thing.id)
        known[thing.name].append(thing.id)
    for key in wanted:
        found = known[key]
        if not found and isinstance(key, str):
            name = checked_name(key, "An object's name")
            found = known[name] = known[name] or [writer.add_object(step, name, model)]
        if not found:
            raise UserError(f"This take has no object {key}: it was deleted, or is another take's.")
        if len(found) > 1:
            raise UserError(f"{len(found)} objects of this take are called {key}. Give the object, not its name.")
        ids[key] = found[0]
    return ids


def _checked(workspace: Workspace, listed: Listed, given: Given, model: str) -> _Checked:
    if not isinstance(given.object, str | int):
        raise UserError(f"An object is given by its name, not by a {type(given.object).__name__}.")
    view = find_view(listed, given.view)
    frame = checked_frame(workspace, view, given.frame)
    try:
        rle, score = _rle_of(given.array, view), _score_of(given.score)
    except UserError as error:
        raise UserError(f"Cannot suggest the mask of {given.object} in {view.name}, frame {frame}: {error}.") from None
    doubtful = rle is not None and score is not None and score < DOUBTFUL_BELOW
    annotation = Annotation(State.SUGGESTED, rle, How.MATCHED, model, model, score, doubtful)
    return _Checked(given.object, view, frame, annotation)


def _rle_of(array: Any, view: View) -> Rle | None:
    """An empty mask says that the object is not visible."""
    try:
        pixels = np.asarray(array)
    except (TypeError, ValueError, RuntimeError) as error:
        raise UserError(f"NumPy cannot read it ({on_one_line(str(error)).rstrip('.')})") from None
    if pixels.dtype.kind not in "buif":
        raise UserError(f"it must be an H x W array of bool, not a {type(array).__name__} of {pixels.dtype.name}")
    if pixels.ndim != 2:
        raise UserError(f"it must be an H x W array, but its shape is {pixels.shape}")
    check_size(*pixels.shape)
    if not same_proportions(pixels.shape, (view.height, view.width)):
        raise UserError(f"its shape is {pixels.shape}, which does not fit frames of {(view.height, view.width)}")
    mask = np.ascontiguousarray(pixels, np.bool_)
    if pixels.dtype != np.bool_ and not any((pixels[mask] == value).all() for value in (1, 255)):
        raise UserError("it holds scores or ids, not only 0 and 1. Give one such as `array > 0.5` or `array == id`")
    return mask_to_rle(mask) if mask.any() else None


def _score_of(score: Any) -> float | None:
    try:
        if score is None or 0 <= score <= 1:
            return None if score is None else float(score)
    except (TypeError, ValueError, RuntimeError):
        pass
    raise UserError(f"its score must be a number from 0 to 1, not {score!r}")
