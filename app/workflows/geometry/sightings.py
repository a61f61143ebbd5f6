"""Stored masks as sightings."""

from collections import defaultdict
from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from app.masks.rle import Rle, rle_to_crop
from app.masks.run_lengths import has_pixels
from app.project import Mark, Place, Reader, View
from app.workflows.runtime.workspace import Workspace
from app.workflows.takes.timeline import frames_at
from model_zoo.geometry import Sighting

Item = TypeVar("Item")
Group = list[Sighting]
"""One object at one moment."""


def sighting_of(view_id: int, frame: int, rle: Rle) -> Sighting:
    """The mask must not be empty."""
    return Sighting.of_crop(view_id, frame, *rle_to_crop(rle), (rle.height, rle.width))


def accepted_at(reader: Reader, object_id: int, frames: dict[int, int]) -> Group:
    """Return the object's accepted masks in these frames, which are by view id."""
    labels = {view_id: reader.annotation(Place(object_id, view_id, frame)) for view_id, frame in frames.items()}
    masks = {view_id: label.rle for view_id, label in labels.items() if label and label.mark == Mark.ACCEPTED}
    return [sighting_of(view_id, frames[view_id], rle) for view_id, rle in masks.items() if rle and has_pixels(rle)]


def accepted_groups(workspace: Workspace, reader: Reader, views: list[View], most: int) -> list[Group]:
    """Return up to `most` groups of accepted masks in two or more of these views, spread over objects and time."""
    by_id = {view.id: view for view in views}
    tracks: dict[int, dict[int, np.ndarray]] = defaultdict(dict)
    for (object_id, view_id), (frames, marks) in reader.marks(views[0].take_id).items():
        if view_id in by_id and (marks == Mark.ACCEPTED).any():
            tracks[object_id][view_id] = frames[marks == Mark.ACCEPTED]
    moments = []
    for object_id, frames_by_view in tracks.items():
        times = _shared_times(workspace, [(by_id[view_id], frames) for view_id, frames in frames_by_view.items()])
        moments += [(object_id, time) for time in spread(times.tolist(), -(-most // len(tracks)))]
    groups = (
        accepted_at(reader, object_id, frames_at(workspace, views, time)) for object_id, time in spread(moments, most)
    )
    return [group for group in groups if len(group) > 1]


def spread(items: Sequence[Item], most: int) -> list[Item]:
    """Return up to `most` of the items, evenly spaced."""
    return [items[index] for index in np.linspace(0, len(items) - 1, min(most, len(items))).round().astype(int)]


def _shared_times(workspace: Workspace, tracks: list[tuple[View, np.ndarray]]) -> np.ndarray:
    """Return the times at which two views have one of their given frames. A photo is there at all times."""
    timed, photos, interval = [np.zeros(0)], 0, 0.0
    for view, frames in tracks:
        clip = workspace.clip(view)
        if view.frame_count == 1:
            photos += 1
        else:
            timed.append(clip.times[np.isin(clip.frames, frames)] + view.offset)
            interval = max(interval, clip.frame_seconds)
    times = np.sort(np.concatenate(timed))
    if photos:
        return times if len(times) else np.zeros(int(photos > 1))
    owners = np.repeat(np.arange(len(timed)), list(map(len, timed)))[np.argsort(np.concatenate(timed))]
    shared = times[:-1][(np.diff(times) <= interval / 2) & (np.diff(owners) != 0)]
    return shared[np.diff(shared, prepend=-np.inf) > interval / 2]
