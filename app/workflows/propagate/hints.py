"""Tells the matcher what people have already settled, so that a correction need not be made twice."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np

from app.errors import UserError
from app.masks.rle import rle_to_query
from app.project import Mark, Place, Reader, View
from app.workflows.runtime.workspace import Workspace
from model_zoo import Hints
from model_zoo.arrays import Image
from model_zoo.matcher import MOST_EXAMPLES


def gather(
    workspace: Workspace,
    place: Place,
    query: Place,
    shape: tuple[int, ...],
    read: Callable[[View, int], Image] | None = None,
) -> Hints:
    """Return the hints for finding the object of `query` at `place`, whose picture has this `shape`."""
    with workspace.project.read() as reader:
        take_id = reader.object(place.object_id).take_id
        here = reader.annotations(take_id, None, place.view_id, (place.frame, place.frame), [Mark.ACCEPTED])
        taken = [now.rle for other, now in here if other != place and now.rle]
        shown = [
            (reader.view(other.view_id), other.frame, now.rle)
            for other in _nearest_accepted(workspace, reader, take_id, place, query)
            if (now := reader.annotation(other)) and now.rle
        ]
    examples = []
    for view, frame, rle in shown:
        with suppress(UserError):  # A third view whose file is gone must not stop the match.
            image = (read or workspace.picture)(view, frame)
            examples.append((image, rle_to_query(rle, image.shape)))
    return Hints(examples, [rle_to_query(rle, shape) for rle in taken])


def _nearest_accepted(workspace: Workspace, reader: Reader, take_id: int, place: Place, query: Place) -> list[Place]:
    """Return each view's accepted mask that is nearest in time: the target's view first, and the query's last."""
    time = workspace.time_of(reader.view(place.view_id), place.frame)
    found = []
    for (object_id, view_id), (frames, marks) in reader.marks(take_id, place.object_id).items():
        view, frames = reader.view(view_id), frames[marks == Mark.ACCEPTED]
        frames = frames[np.isin(frames, workspace.clip(view).frames)]
        frames = frames[frames != query.frame] if view_id == query.view_id else frames
        if len(frames):
            clip = workspace.clip(view)
            gaps = np.abs(clip.times[clip.frames.searchsorted(frames)] + view.offset - time)
            nearest = Place(object_id, view_id, int(frames[gaps.argmin()]))
            found.append((view_id != place.view_id, view_id == query.view_id, gaps.min(), nearest))
    return [nearest for *_, nearest in sorted(found)[:MOST_EXAMPLES]]
