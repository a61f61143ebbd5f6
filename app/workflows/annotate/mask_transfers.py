"""Moves labels between two objects. Each keeps its state, and who or what made it."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from app.masks.rle import mask_to_rle, rle_to_mask
from app.project import Annotation, How, Mark, Place, Reader, TakeObject, UndoStep, Writer
from app.workflows import propagate

Frames = dict[int, tuple[int, int] | None]
"""The first and last frame of each view that is reached, by its id. None is all of them."""
Pair = tuple[Place, Annotation | None, Annotation | None]
"""A place of the first object, its label there, and the second's."""
Replacement = tuple[Place, Annotation | None, Annotation | None]
"""A place, its label, and the label that it is to have."""

_AT_ONCE = 1000
"""Frames whose masks are in memory together."""
_RANKS = {Mark.ACCEPTED: 4, Mark.NOT_VISIBLE: 3, Mark.SUGGESTED: 2, Mark.DOUBTFUL: 2, Mark.SUGGESTED_NOT_VISIBLE: 1}
"""In a merge, a decision beats a suggestion, and then a mask beats "not visible"."""
_TIED = ([Mark.ACCEPTED], [Mark.SUGGESTED, Mark.DOUBTFUL])


def everywhere(reader: Reader, thing: TakeObject) -> Frames:
    """A removed view counts too, so that it fits the others when it is restored."""
    return {view.id: None for removed in (False, True) for view in reader.views(thing.take_id, removed)}


def ties(reader: Reader, own: TakeObject, other_id: int, view_id: int) -> NDArray[np.int64]:
    """Return the view's frames in which both objects have a mask of one rank."""
    tracks = _tracks(reader, own, other_id, view_id, None)
    if len(tracks) < 2:
        return np.zeros(0, np.int64)
    ranked = ([frames[np.isin(marks, tied)] for frames, marks in tracks] for tied in _TIED)
    shared = [np.intersect1d(ours, theirs) for ours, theirs in ranked]
    return np.sort(np.concatenate(shared))


def merge(writer: Writer, step: UndoStep, own: TakeObject, other_id: int, keep: str | None) -> tuple[int, int]:
    """Return how many labels `own` has gained, and how many suggested masks gave way to a decision."""
    taken, outranked, last = 0, 0, writer.last_revision()
    for pairs in _side_by_side(writer, own, other_id, everywhere(writer, own)):
        replacements: list[Replacement] = []
        for place, ours, theirs in pairs:
            if ours and theirs and _rank(ours) != _rank(theirs):
                outranked += min(ours, theirs, key=_rank).rle is not None
            if theirs and (kept := _merged(ours, _moved(theirs, step, last), keep, step)) is not ours:
                replacements.append((place, ours, kept))
        _replace(writer, step, replacements)
        taken += len(replacements)
    return taken, outranked


def swap(writer: Writer, step: UndoStep, own: TakeObject, other_id: int, frames: Frames) -> int:
    """Return the number of frames, over all views, in which either object had a label."""
    count, last = 0, writer.last_revision()
    for pairs in _side_by_side(writer, own, other_id, frames):
        replacements: list[Replacement] = []
        for place, ours, theirs in pairs:
            replacements.append((place, ours, theirs and _moved(theirs, step, last)))
            replacements.append((place._replace(object_id=other_id), theirs, ours and _moved(ours, step, last)))
        _replace(writer, step, replacements)
        count += len(pairs)
    return count


def _tracks(
    reader: Reader, own: TakeObject, other_id: int, view_id: int, span: tuple[int, int] | None
) -> list[tuple[NDArray[np.int64], NDArray[np.int64]]]:
    return [track for key in (own.id, other_id) for track in reader.marks(own.take_id, key, view_id, span).values()]


def _side_by_side(reader: Reader, own: TakeObject, other_id: int, frames: Frames) -> Iterator[list[Pair]]:
    for view_id, span in frames.items():
        labelled = sorted({int(n) for track, _ in _tracks(reader, own, other_id, view_id, span) for n in track})
        for first in range(0, len(labelled), _AT_ONCE):
            part = labelled[first : first + _AT_ONCE]
            ours, theirs = (_labels(reader, own.take_id, key, view_id, part) for key in (own.id, other_id))
            yield [(Place(own.id, view_id, frame), ours.get(frame), theirs.get(frame)) for frame in part]


def _labels(reader: Reader, take_id: int, object_id: int, view_id: int, frames: list[int]) -> dict[int, Annotation]:
    found = reader.annotations(take_id, object_id, view_id, (frames[0], frames[-1]))
    return {place.frame: label for place, label in found}


def _rank(label: Annotation) -> int:
    return _RANKS[label.mark]


def _merged(ours: Annotation | None, theirs: Annotation, keep: str | None, step: UndoStep) -> Annotation:
    if ours is None:
        return theirs
    if _rank(ours) != _rank(theirs) or not (ours.rle and theirs.rle) or keep == "own":
        return max(ours, theirs, key=_rank)
    if keep == "other":
        return theirs
    shape = max((rle.height, rle.width) for rle in (ours.rle, theirs.rle))
    both = mask_to_rle(rle_to_mask(ours.rle, shape) | rle_to_mask(theirs.rle, shape))
    if ours.how.by_model and theirs.how.by_model:
        return replace(ours, rle=both, doubtful=ours.doubtful or theirs.doubtful)
    how = How.DRAWN if ours.mark == Mark.ACCEPTED else How.PICKED
    return Annotation(ours.state, both, how, step.author, ours.model or theirs.model)


def _moved(label: Annotation, step: UndoStep, last_revision: int) -> Annotation:
    """An imported label becomes the person's, or a repeat of its import would move it back."""
    if label.how == How.IMPORTED:
        return replace(label, how=How.ACCEPTED, author=step.author)
    return propagate.moved(label, last_revision)


def _replace(writer: Writer, step: UndoStep, replacements: list[Replacement]) -> None:
    changes: list[tuple[Place, Annotation | None]] = []
    for place, old, new in replacements:
        if old and new and new.how.by_model and not old.how.by_model:
            # The store lets no model's mask replace a person's, but here a person has asked for it.
            changes.append((place, None))
        changes.append((place, new))
    writer.put(step, changes)
