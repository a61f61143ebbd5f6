"""Moving through a take's time, and each object's state along it. Times are the take's, in seconds."""

import math
from collections.abc import Collection
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from app.project import Mark, Reader, View
from app.workflows.runtime.workspace import Workspace

Target = Literal["labelled", "unlabelled", "doubtful"]
_SAME_TIME = 1e-4
"""Seconds. Times that differ by less differ only by rounding."""
_REACHES = (2, 30, 600, math.inf)
"""Seconds. A jump looks near first, so that it seldom reads a whole take."""


def frames_at(workspace: Workspace, views: list[View], time: float) -> dict[int, int]:
    """Return the frame of each view that was recording."""
    return {view.id: frame for view in views if (frame := workspace.frame_at(view, time)) is not None}


def frames_between(workspace: Workspace, view: View, start: float | None, end: float | None) -> tuple[int, int] | None:
    """Return the view's first and last frame in a stretch, or None if it has none. None leaves an end open."""
    clip = workspace.clip(view)
    first = 0 if start is None else clip.times.searchsorted(start - view.offset - _SAME_TIME)
    last = len(clip.times) if end is None else clip.times.searchsorted(end - view.offset + _SAME_TIME, "right")
    return (int(clip.frames[first]), int(clip.frames[last - 1])) if first < last else None


def step(workspace: Workspace, views: list[View], lead: int | None, time: float, count: int) -> float:
    """Move by frames of the lead view, and past its end by those of a view that goes on."""
    for view in _lead_first(views, lead):
        times = workspace.clip(view).times + view.offset
        shown = workspace.frame_at(view, time)
        here = time if shown is None else workspace.time_of(view, shown)
        ahead = times[times > here + _SAME_TIME] if count > 0 else times[times < here - _SAME_TIME][::-1]
        if len(ahead) and (shown is not None or all(workspace.frame_at(v, time) is None for v in _moving(views))):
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


def tracks(
    workspace: Workspace, take_id: int, start: float, end: float, columns: int, objects: Collection[int] | None = None
) -> dict[str, str]:
    """Return, under "object id:view id", one `Mark` digit for each column from `start` to `end`; 0 is none.

    Where frames share a column, the one that most needs a person shows. Only these `objects` are read, or all.
    """
    rows = {}
    with workspace.project.read() as reader:
        for view in reader.views(take_id):
            edges, numbers = _columns(workspace, view, start, end, columns), workspace.clip(view).frames
            if not len(shown := numbers[edges[0] < edges[1]]):
                continue
            for wanted in [None] if objects is None else objects:
                marks = reader.marks(take_id, wanted, view.id, (int(shown[0]), int(shown[-1])))
                for (object_id, _), (frames, kinds) in marks.items():
                    index = numbers.searchsorted(frames)
                    rows[f"{object_id}:{view.id}"] = _digits(edges[0][index], edges[1][index], kinds, columns)
    return rows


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


def _digits(first: NDArray[np.int64], last: NDArray[np.int64], kinds: NDArray[np.int64], columns: int) -> str:
    row = np.zeros(columns, np.uint8)
    for mark in np.unique(kinds):
        opened, closed = (np.bincount(edge[kinds == mark], minlength=columns + 1) for edge in (first, last))
        row[np.cumsum(opened - closed)[:columns] > 0] = mark
    return (row + ord("0")).tobytes().decode()


def _columns(workspace: Workspace, view: View, start: float, end: float, columns: int) -> list[NDArray[np.int64]]:
    """Return the first column of each frame and the one after its last: the stretch in which it is on show."""
    times = workspace.clip(view).times + view.offset
    if len(times) == 1:
        return [np.array([0]), np.array([columns])]
    middles = (times[1:] + times[:-1]) / 2
    edges = np.concatenate([[2 * times[0] - middles[0]], middles, [2 * times[-1] - middles[-1]]])
    edges = np.floor((edges - start) / max(end - start, _SAME_TIME) * columns)
    return [edge.clip(0, columns).astype(np.int64) for edge in (edges[:-1], np.maximum(edges[1:], edges[:-1] + 1))]


def _moving(views: list[View]) -> list[View]:
    return [view for view in views if view.frame_count > 1]


def _lead_first(views: list[View], lead: int | None) -> list[View]:
    return sorted(_moving(views), key=lambda view: view.id != lead)
