"""One object across time and views: a column for each labelled stretch of `every` seconds, and a row for each view."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field

from app.errors import UserError
from app.project import Mark, Place, Reader, View
from app.project.records import SUGGESTIONS
from app.workflows.runtime.ids import Id
from app.workflows.runtime.workspace import Workspace
from app.workflows.takes import MAX_VIEWS
from app.workflows.takes.timeline import SAME_TIME, frames_between
from app.workflows.viewer import questions
from app.workflows.viewer.close_ups import Box, crop, window_on
from model_zoo.runtime.priority import Urgency, urgency

MOST_COLUMNS = 200
_APART = 2.001 * SAME_TIME
"""A range takes in `SAME_TIME` beyond each end, and no frame may be in two columns."""
Pixels = Annotated[int, Field(ge=0, le=1 << 17)]
Length = Annotated[int, Field(ge=1, le=1 << 17)]


class SheetRequest(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    object_id: Id
    every: Annotated[float, Field(ge=1e-3, le=1e5)] | None
    """None gives each frame a column."""
    numbers: Annotated[list[Annotated[int, Field(ge=-(2**53), le=2**53)]], Field(max_length=MOST_COLUMNS)] = []
    """Columns. Number N is around N times `every` seconds."""


class Wanted(BaseModel):
    view_id: Id
    frame: Id
    window: tuple[Pixels, Pixels, Length, Length]


class CropRequest(BaseModel):
    crops: Annotated[list[Wanted], Field(max_length=MAX_VIEWS)]
    side: Annotated[int, Field(ge=16, le=1024)]
    rough: bool


@dataclass(frozen=True)
class Doubt:
    """A doubtful stretch, from one column to another."""

    view_id: int
    first: int
    last: int
    reason: str


@dataclass(frozen=True)
class Index:
    revision: int
    every: float
    numbers: list[int]
    """The columns that have a label."""
    doubts: list[Doubt]
    """First the one whose answer settles most."""
    counts: dict[str, int]


@dataclass(frozen=True)
class Cell:
    """One label stands for a view's labels in a column: the one that most needs a person, nearest the middle."""

    view_id: int
    frame: int
    time: float
    revision: int | None
    mark: str
    rle: dict[str, Any] | None
    window: Box
    others: int


@dataclass(frozen=True)
class Column:
    number: int
    start: float
    end: float
    """As a range to accept or to clear, these hold just this column's labels."""
    cells: list[Cell]


def index(workspace: Workspace, request: SheetRequest) -> Index:
    numbers, marks = [np.zeros(0, np.int64)], [np.zeros(0, np.int64)]
    with workspace.project.read() as reader:
        views, every = _views_and_interval(workspace, reader, request)
        for view in views:
            clip = workspace.clip(view)
            for frames, kinds in reader.marks(view.take_id, request.object_id, view.id).values():
                times = clip.times[clip.frames.searchsorted(frames)] + view.offset
                numbers.append(_column_of(times, every))
                marks.append(kinds)
        revision = reader.last_revision()
        stretches = questions.stretches(workspace, reader, views[0].take_id, [request.object_id])
    doubts = []
    for stretch in sorted(stretches, key=lambda stretch: (-stretch.worth, stretch.times[0])):
        first, last = _column_of(stretch.times[[0, -1]], every).tolist()
        doubts.append(Doubt(stretch.view.id, first, last, stretch.reason))
    number, mark = np.concatenate(numbers), np.concatenate(marks)
    doubtful, undecided = mark == Mark.DOUBTFUL, np.isin(mark, SUGGESTIONS)
    kinds_of = {"doubtful": doubtful, "suggested": undecided & ~doubtful, "accepted": ~undecided}
    counts = {name: int(chosen.sum()) for name, chosen in kinds_of.items()}
    return Index(revision, every, np.unique(number).tolist(), doubts, counts)


def columns(workspace: Workspace, request: SheetRequest) -> list[Column]:
    found = []
    with workspace.project.read() as reader:
        views, every = _views_and_interval(workspace, reader, request)
        for number in request.numbers:
            start, end = (number - 0.5) * every, (number + 0.5) * every - _APART
            cells = [_cell(workspace, reader, view, request.object_id, start, end) for view in views]
            found.append(Column(number, start, end, [cell for cell in cells if cell]))
    return found


def crops(workspace: Workspace, request: CropRequest) -> tuple[dict[int, bytes], list[int], dict[int, str]]:
    """Return the JPEGs, which of them are blurred, and why any are missing: all by their place in the request."""
    with workspace.project.read() as reader:
        clips = [workspace.clip(reader.view(wanted.view_id)) for wanted in request.crops]
    pictures, blurred, errors = {}, [], {}
    with urgency(Urgency.CLICK), ThreadPoolExecutor(5, "close-up") as threads:
        cutting = [
            threads.submit(crop, workspace.frames, clip, wanted.frame, Box(*wanted.window), request.side, request.rough)
            for clip, wanted in zip(clips, request.crops, strict=True)
        ]
        for place, cut in enumerate(cutting):
            try:
                pictures[place], is_blurred = cut.result()
                blurred += [place] * is_blurred
            except UserError as error:
                errors[place] = str(error)
    return pictures, blurred, errors


def _column_of(times: NDArray[np.float64], every: float) -> NDArray[np.int64]:
    return np.floor((times + SAME_TIME) / every + 0.5).astype(np.int64)


def _views_and_interval(workspace: Workspace, reader: Reader, request: SheetRequest) -> tuple[list[View], float]:
    views = reader.views(reader.object(request.object_id).take_id)
    return views, request.every or max(min(workspace.clip(view).interval for view in views), 1e-3)


def _cell(workspace: Workspace, reader: Reader, view: View, object_id: int, start: float, end: float) -> Cell | None:
    span = frames_between(workspace, view, start, end)
    if not (span and (tracks := reader.marks(view.take_id, object_id, view.id, span))):
        return None
    (frames, kinds), clip = tracks[object_id, view.id], workspace.clip(view)
    times = clip.times[clip.frames.searchsorted(frames)] + view.offset
    chosen = np.lexsort((np.abs(times - (start + end) / 2), -kinds))[0]
    if (label := reader.annotation(Place(object_id, view.id, frames[chosen]))) is None:
        return None
    window = window_on(view, label.rle)
    shown = label.revision, label.mark.name.lower(), label.rle.to_coco() if label.rle else None
    return Cell(view.id, int(frames[chosen]), float(times[chosen]), *shown, window, len(frames) - 1)
