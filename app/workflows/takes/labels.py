"""Where a take's labels lie in time. Most takes are labelled a few times a second at most, and not in every frame."""

import math
from collections.abc import Collection, Iterator

import numpy as np
from numpy.typing import NDArray

from app.project import Reader, View
from app.workflows.runtime.workspace import Workspace
from app.workflows.takes.timeline import frames_between, moving

_NEAR_PIXELS, _FARTHEST_PIXELS = 4, 40
"""How far the scrubber snaps: at least this far to a label, and never further, so zooming in reaches any frame."""
_HELD_SECONDS = 0.52
"""Just over half the time between labels at one a second."""


def first(workspace: Workspace, views: list[View]) -> float | None:
    """Return the time of the take's first label. It looks ever further, so that it seldom reads a whole take."""
    ends = [workspace.clip(view).times[[0, -1]] + view.offset for view in moving(views)]
    start, end, length = np.min(ends, initial=math.inf), np.max(ends, initial=-math.inf), 1.0
    with workspace.project.read() as reader:
        while start <= end:
            if found := [times[0] for _, times in _times(workspace, reader, views, None, start, start + length)]:
                return float(min(found))
            start, length = start + length, 2 * length
    return None


def snapped(
    workspace: Workspace, views: list[View], object_id: int | None, time: float, every: float, pixel: float
) -> float:
    """Return the nearest label's time or else the nearest multiple of `every`. A screen pixel is `pixel` seconds."""
    due, farthest = round(time / every) * every, _FARTHEST_PIXELS * pixel
    with workspace.project.read() as reader:
        for reach in sorted({min(every / 2, farthest), max(min(every / 2, farthest), _NEAR_PIXELS * pixel)}):
            found = _times(workspace, reader, views, object_id, time - reach, time + reach)
            if nearest := [(float(times[np.abs(times - time).argmin()]), view) for view, times in found]:
                label, view = min(nearest, key=lambda each: abs(each[0] - time))
                # Views of different rates each have a frame near the multiple, and only there are all on show.
                return due if workspace.frame_at(view, due) == workspace.frame_at(view, label) else label
    return due if abs(due - time) <= farthest and any(_records(workspace, view, due) for view in views) else time


def last_passed(workspace: Workspace, views: list[View], object_id: int | None, since: float, time: float) -> float:
    """Return the last label's time after the frames on show at `since`, or else `time`.

    So a playback that has to drop frames drops those without masks.
    """
    with workspace.project.read() as reader:
        latest = [(float(times[-1]), view) for view, times in _times(workspace, reader, views, object_id, since, time)]
    unseen = [label for label, view in latest if workspace.frame_at(view, label) != workspace.frame_at(view, since)]
    return max(unseen, default=time)


def nearest_frames(
    workspace: Workspace, reader: Reader, view: View, frame: int, object_ids: Collection[int]
) -> dict[int, int]:
    """Return, by object id, the nearest labelled frame, where one is near enough to be worth showing over this one."""
    time = workspace.time_of(view, frame)
    span = frames_between(workspace, view, time - _HELD_SECONDS, time + _HELD_SECONDS)
    return {
        object_id: int(frames[np.abs(frames - frame).argmin()])
        for (object_id, _), (frames, _) in reader.marks(view.take_id, None, view.id, span).items()
        if object_id in object_ids
    }


def _records(workspace: Workspace, view: View, time: float) -> bool:
    return view.frame_count > 1 and workspace.frame_at(view, time) is not None


def _times(
    workspace: Workspace, reader: Reader, views: list[View], object_id: int | None, start: float, end: float
) -> Iterator[tuple[View, NDArray[np.float64]]]:
    """Yield each view that has labels in the stretch, of one object or of any, with their times in order."""
    for view in moving(views):
        span = frames_between(workspace, view, start, end)
        if span and (tracks := reader.marks(view.take_id, object_id, view.id, span)):
            frames, clip = np.unique(np.concatenate([frames for frames, _ in tracks.values()])), workspace.clip(view)
            yield view, clip.times[clip.frames.searchsorted(frames)] + view.offset
