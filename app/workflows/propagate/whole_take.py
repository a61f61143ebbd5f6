"""Propagates objects through a take: along each view from a person's masks, and then into the gaps that are left."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from app.errors import UserError
from app.formats.words import counted
from app.project import Mark, Reader, UndoStep, View
from app.workflows.propagate import stretches, track_gaps
from app.workflows.propagate.lanes import Frames, Lane, Outdated
from app.workflows.propagate.search import search
from app.workflows.runtime.jobs import Job
from app.workflows.runtime.workspace import Workspace
from app.workflows.takes.timeline import frames_between

_SHORTEST_INTERVAL = 1e-4
"""Seconds between labelled frames."""


@dataclass(frozen=True)
class Schedule:
    """The moments to label, in the take's seconds."""

    every: float | None
    start: float
    end: float

    def within(self, workspace: Workspace, view: View) -> Frames:
        clip = workspace.clip(view)
        if clip.kind == "picture":
            return clip.frames
        if (span := frames_between(workspace, view, self.start, self.end)) is None:
            return clip.frames[:0]
        return clip.frames[(clip.frames >= span[0]) & (clip.frames <= span[1])]

    def due(self, workspace: Workspace, view: View) -> Frames:
        """Return the frames nearest to each whole multiple of `every`, which all views share."""
        frames, clip = self.within(workspace, view), workspace.clip(view)
        if self.every is None or clip.kind == "picture":
            return frames
        moments = np.unique(np.round((clip.times + view.offset) / self.every)) * self.every
        nearest = [frame for moment in moments if (frame := workspace.frame_at(view, moment)) is not None]
        return np.intersect1d(frames, np.array(nearest, np.int64))


class _Tally:
    def __init__(self, job: Job) -> None:
        self.job, self.frames, self.left = job, 0, 0

    def tick(self, frames: int) -> None:
        self.frames += frames
        self.spend(frames)

    def spend(self, units: int) -> None:
        self.left = max(self.left - units, 1)
        self.job.progress(self.job.done + units, self.job.done + units + self.left)


def start(
    workspace: Workspace,
    take_id: int,
    object_ids: Sequence[int],
    every_seconds: float | None,
    start: float | None = None,
    end: float | None = None,
) -> Job:
    """Suggest masks in every view, at every frame or every so many seconds, as one step that can be undone.

    Frames that an earlier propagation finished are kept, unless a person's mask has since made them stale.
    """
    schedule = Schedule(every_seconds, -math.inf if start is None else start, math.inf if end is None else end)
    if every_seconds is not None and not _SHORTEST_INTERVAL <= every_seconds < math.inf:
        raise UserError("The time between labelled frames must be a number of seconds above zero.")
    if not schedule.start <= schedule.end:
        raise UserError("The range to propagate over must start before it ends.")
    with workspace.project.read() as reader:
        reader.live_take(take_id)
        views = reader.views(take_id)
        wanted = [thing.id for thing in reader.objects(take_id) if thing.id in object_ids]
        seeded = [object_id for object_id in wanted if _has_seed(reader, take_id, object_id)]
    if not seeded:
        raise UserError("There is nothing to propagate from. Draw or accept a mask of the object first.")
    if not any(len(schedule.due(workspace, view)) for view in views):
        raise UserError("No frame of this take falls in that range at that rate.")
    with workspace.project.write() as writer:
        only = seeded[0] if len(seeded) == 1 else None
        step = writer.begin_step(take_id, workspace.author, "propagation", object_id=only)

    def work(job: Job) -> str:
        tally = _Tally(job)
        while True:
            with suppress(Outdated):
                _propagate(workspace, step, seeded, schedule, tally)
                return _summary(workspace, take_id, seeded, tally.frames)

    return workspace.jobs.start("Propagating", work, key=("propagate", frozenset(seeded)), take_id=take_id, step=step)


def _has_seed(reader: Reader, take_id: int, object_id: int) -> bool:
    return any(found.rle for _, found in reader.annotations(take_id, object_id, by_person=True))


def _propagate(workspace: Workspace, step: UndoStep, object_ids: list[int], schedule: Schedule, tally: _Tally) -> None:
    with workspace.project.read() as reader:
        views = reader.views(step.take_id)
    by_object = [[Lane(workspace, step, object_id, view) for view in views] for object_id in object_ids]
    by_object = [lanes for lanes in by_object if any(lane.has_masks for lane in lanes)]
    due = {view.id: schedule.due(workspace, view) for view in views}
    frames: dict[Lane, Frames] = {}
    tally.left = 0
    for lane in (lane for lanes in by_object for lane in lanes):
        annotated = np.intersect1d(lane.annotated(), schedule.within(workspace, lane.view))
        frames[lane] = np.union1d(annotated, due[lane.view.id])
        tally.left += len(frames[lane]) - len(annotated)
    tracker = workspace.models.tracker()
    tally.spend(0)
    for lanes in zip(*by_object, strict=True):
        plans = (stretches.plan(lane, list(lane.seeds.values()), frames[lane], due[lane.view.id]) for lane in lanes)
        stretches.sweep([stretch for plan in plans for stretch in plan], tracker, tally.tick)

    gaps = [
        gap
        for lanes in by_object
        for lane in lanes
        for gap in track_gaps.gaps(lane, [other for other in lanes if other is not lane], frames[lane])
        if gap.windows()
    ]
    _search_all(gaps, tally)
    for view in views:
        planned = [(gap, track_gaps.plan(gap)) for gap in gaps if gap.lane.view is view]
        stretches.sweep([stretch for _, plan in planned for stretch in plan or ()], tracker, tally.tick)
        for gap, plan in planned:
            if plan is None:
                track_gaps.give_up(gap, tally.tick)


def _search_all(gaps: list[track_gaps.Gap], tally: _Tally) -> None:
    searches = [(gap, window) for gap in gaps for window in gap.windows()]
    # Objects meet each window's encodings together.
    searches.sort(key=lambda entry: (entry[0].lane.view.id, entry[1][0]))
    tally.left += sum(len(window) for _, window in searches)
    # What is unsure at first waits until the views that were sure can help.
    for last in (False, True):
        unsure = []
        for gap, window in searches:
            written = search(gap, window, last)
            if written is None:
                unsure.append((gap, window))
            else:
                tally.tick(written)
                tally.spend(len(window))
        searches = unsure


def _summary(workspace: Workspace, take_id: int, object_ids: list[int], written: int) -> str:
    if not written:
        return "There was nothing left to propagate."
    with workspace.project.read() as reader:
        tracks = [marks for object_id in object_ids for _, marks in reader.marks(take_id, object_id).values()]
    doubtful = sum(np.count_nonzero(marks == Mark.DOUBTFUL) for marks in tracks)
    made = f"Made {counted(written, 'suggestion')}."
    return f"{made} Doubtful: {doubtful:,}." if doubtful else made
