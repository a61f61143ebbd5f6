"""Moving through a take's time. Times are the take's, in seconds."""

import math
from typing import Literal

import numpy as np

from app.project import Mark, Reader, View
from app.workflows.runtime.workspace import Workspace

Target = Literal["labelled", "unlabelled", "doubtful"]
SAME_TIME = 1e-4
"""Seconds. Times that differ by less differ only by rounding."""
_REACHES = (2, 30, 600, math.inf)
"""Seconds. A jump looks near first, so that it seldom reads a whole take."""


def moving(views: list[View]) -> list[View]:
    return [view for view in views if view.frame_count > 1]


def frames_at(workspace: Workspace, views: list[View], time: float) -> dict[int, int]:
    """Return the frame of each view that was recording."""
    return {view.id: frame for view in views if (frame := workspace.frame_at(view, time)) is not None}


def frames_between(workspace: Workspace, view: View, start: float | None, end: float | None) -> tuple[int, int] | None:
    """Return the view's first and last frame in a stretch, or None if it has none. None leaves an end open."""
    clip = workspace.clip(view)
    first = 0 if start is None else clip.times.searchsorted(start - view.offset - SAME_TIME)
    last = len(clip.times) if end is None else clip.times.searchsorted(end - view.offset + SAME_TIME, "right")
    return (int(clip.frames[first]), int(clip.frames[last - 1])) if first < last else None


def step(workspace: Workspace, views: list[View], lead: int | None, time: float, count: int) -> float:
    """Move by frames of the lead view, and past its end by those of a view that goes on."""
    for view in _lead_first(views, lead):
        times = workspace.clip(view).times + view.offset
        shown = workspace.frame_at(view, time)
        here = time if shown is None else workspace.time_of(view, shown)
        ahead = times[times > here + SAME_TIME] if count > 0 else times[times < here - SAME_TIME][::-1]
        if len(ahead) and (shown is not None or all(workspace.frame_at(v, time) is None for v in moving(views))):
            return float(ahead[min(abs(count), len(ahead)) - 1])
    return time


def jump(
    workspace: Workspace,
    views: list[View],
    lead: int | None,
    time: float,
    target: Target,
    forwards: bool,
    object_id: int | None,
) -> float | None:
    """Return the time of the nearest such frame, for one object or for any; None if there is none."""
    with workspace.project.read() as reader:
        for reach in _REACHES:
            stretch = (time, time + reach) if forwards else (time - reach, time)
            found = [
                other
                for view in _lead_first(views, lead)
                for other in _times_of(workspace, reader, view, target, object_id, stretch, time)
                if (other > time if forwards else other < time)
            ]
            if found:
                return float(min(found) if forwards else max(found))
    return None


def _times_of(
    workspace: Workspace,
    reader: Reader,
    view: View,
    target: Target,
    object_id: int | None,
    stretch: tuple[float, float],
    now: float,
) -> list[float]:
    """Return the times of the view's frames of that kind within the stretch, but for the one on show `now`."""
    if (span := frames_between(workspace, view, *stretch)) is None:
        return []
    clip, tracks = workspace.clip(view), reader.marks(view.take_id, object_id, view.id, span).values()
    marked = [frames[kinds == Mark.DOUBTFUL] if target == "doubtful" else frames for frames, kinds in tracks]
    wanted = np.isin(clip.frames, np.concatenate(marked) if marked else [], invert=target == "unlabelled")
    wanted &= (clip.frames >= span[0]) & (clip.frames <= span[1]) & (clip.frames != workspace.frame_at(view, now))
    return (clip.times[wanted] + view.offset).tolist()


def _lead_first(views: list[View], lead: int | None) -> list[View]:
    return sorted(moving(views), key=lambda view: view.id != lead)
