"""Each object's track in each view, as the bars under the scrubber."""

from collections.abc import Collection

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from app.project import Reader, View
from app.workflows.runtime.workspace import Workspace
from app.workflows.takes.timeline import SAME_TIME, frames_between

Times = NDArray[np.float64]
Marks = dict[tuple[int, int], tuple[NDArray[np.int64], NDArray[np.int64]]]
LONGEST_JOIN = 1.5
"""Seconds. At one label a second, a label that is left out breaks the bar."""
_DENSE = 0.25
"""Seconds. Where the labels around are closer than this, so does a gap half as long again as theirs."""
_AROUND = 2
"""So many gaps on either side say how dense a track is."""


def tracks(
    workspace: Workspace, take_id: int, start: float, end: float, columns: int, objects: Collection[int] | None = None
) -> dict[str, str]:
    """Return, under "object id:view id", one `Mark` digit for each column from `start` to `end`; 0 is none.

    Where labels share a column, the one that most needs a person shows. Only these `objects` are read, or all.
    """
    rows = {}
    with workspace.project.read() as reader:
        for view in reader.views(take_id):
            clip = workspace.clip(view)
            times = clip.times + view.offset
            edges = _edges(times) if len(times) > 1 else np.array([start, end])
            for wanted in [None] if objects is None else objects:
                for (object_id, _), (frames, kinds) in _marks(workspace, reader, view, wanted, start, end).items():
                    index = clip.frames.searchsorted(frames)
                    bounds = _joined(times[index], edges[index], edges[index + 1])
                    first, last = np.floor((bounds - start) / max(end - start, SAME_TIME) * columns).astype(np.int64)
                    rows[f"{object_id}:{view.id}"] = _digits(first, np.maximum(last, first + 1), kinds, columns)
    return rows


def _marks(workspace: Workspace, reader: Reader, view: View, object_id: int | None, start: float, end: float) -> Marks:
    """Read the labels of the stretch and, unless every track fills its ends, those that a bar may reach it from."""
    if view.frame_count == 1:
        return reader.marks(view.take_id, object_id, view.id)
    half, margin = workspace.clip(view).interval / 2, LONGEST_JOIN + _AROUND * _DENSE
    if (wider := frames_between(workspace, view, start - half - margin, end + half + margin)) is None:
        return {}
    # Beside a long stretch, the margins cost less than a second look would.
    if end - start < margin and (span := frames_between(workspace, view, start - half, end + half)):
        marks = reader.marks(view.take_id, object_id, view.id, span)
        if marks and all((frames[0], frames[-1]) == span for frames, _ in marks.values()):
            return marks
    return reader.marks(view.take_id, object_id, view.id, wider)


def _edges(times: Times) -> Times:
    """Return when each frame comes on show, and when the last one goes."""
    middles = (times[1:] + times[:-1]) / 2
    return np.concatenate([[2 * times[0] - middles[0]], middles, [2 * times[-1] - middles[-1]]])


def _joined(times: Times, starts: Times, ends: Times) -> Times:
    """Return the labels' starts and ends, 2 x N, with those that follow each other in one track meeting half way."""
    if len(gaps := np.diff(times)):
        windows = sliding_window_view(np.pad(gaps, _AROUND), len(gaps))
        usual = np.delete(windows, _AROUND, axis=0).max(axis=0)
        is_hole = (usual > 0) & (usual < _DENSE) & (gaps > 1.5 * usual)
        joins, middles = (gaps < LONGEST_JOIN) & ~is_hole, times[:-1] + gaps / 2
        ends[:-1][joins] = starts[1:][joins] = middles[joins]
    return np.stack([starts, ends])


def _digits(first: NDArray[np.int64], last: NDArray[np.int64], kinds: NDArray[np.int64], columns: int) -> str:
    row, edges = np.zeros(columns, np.uint8), (first.clip(0, columns), last.clip(0, columns))
    for mark in np.unique(kinds):
        opened, closed = (np.bincount(edge[kinds == mark], minlength=columns + 1) for edge in edges)
        row[np.cumsum(opened - closed)[:columns] > 0] = mark
    return (row + ord("0")).tobytes().decode()
