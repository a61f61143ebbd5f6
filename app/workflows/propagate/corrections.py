"""Tracks again, after a person's edit, the stretch of suggestions that the edit has made stale."""

import threading
from bisect import bisect_left, bisect_right
from contextlib import suppress
from weakref import WeakKeyDictionary

import numpy as np

from app.project import How, StepUndone, UndoStep, View
from app.project.records import SUGGESTIONS
from app.workflows.propagate import doubts, stretches
from app.workflows.propagate.lanes import Frames, Lane, Outdated, Seed
from app.workflows.propagate.origins import origin_of
from app.workflows.runtime.jobs import Job
from app.workflows.runtime.workspace import Workspace
from model_zoo.runtime.priority import Urgency

_USUAL_SECONDS = 1.0
_unfinished: WeakKeyDictionary[Job, list[tuple[UndoStep, int]]] = WeakKeyDictionary()
"""The edits that each job is to follow up, newest first."""
_starting = threading.Lock()


def after_correction(workspace: Workspace, step: UndoStep, object_id: int, view_id: int, frame: int) -> Job | None:
    """Track outwards from the edit, as part of `step`, until the new track rejoins the old one.

    Return None if the object has no tracked suggestions in that view.
    """
    with workspace.project.read() as reader:
        view = reader.view(view_id)
        if not any(
            origin_of(found) for _, found in reader.annotations(step.take_id, object_id, view_id, marks=SUGGESTIONS)
        ):
            return None
    key = "retrack", object_id, view_id

    def work(job: Job) -> None:
        with doubts.reviewing(workspace, step.take_id, [object_id]):
            for own_step, own_frame in edits:
                with suppress(StepUndone):
                    _settle(job, workspace, own_step, object_id, view, own_frame)

    with _starting:
        # The job that this one replaces may be half way through a stretch.
        inherited = [edit for job in workspace.jobs.running() if job.key == key for edit in _unfinished[job]]
        edits = list(dict.fromkeys([(step, frame), *inherited]))
        # More urgent than a propagation, which would go on from the masks that are being replaced.
        job = workspace.jobs.start("Tracking the correction", work, Urgency.DESCRIBE, key, step.take_id)
        _unfinished[job] = edits
    return job


def _settle(job: Job, workspace: Workspace, step: UndoStep, object_id: int, view: View, frame: int) -> None:
    while True:
        lane = Lane(workspace, step, object_id, view)
        with suppress(Outdated):
            if plan := _plan(lane, frame):
                stretches.spread(
                    plan, workspace.models.tracker(), lambda count: job.progress(job.done + count, None), frame
                )
            return


def _plan(lane: Lane, frame: int) -> list[stretches.Stretch]:
    """Plan the stretches on both sides of the frame, or the one stretch through it if its mask was cleared."""
    given = list(lane.seeds)
    near = [lane.seeds[at] for at in given[max(bisect_left(given, frame) - 1, 0) : bisect_right(given, frame) + 1]]
    frames = _unbroken(lane, frame)
    examples = list(lane.seeds.values())
    if not lane.has_masks:
        examples = [
            Seed(origin, True)
            for _, found in lane.read(frames)
            if found and found.how == How.MATCHED and found.rle and (origin := origin_of(found))
        ]
    plan = stretches.plan(lane, near, frames, np.zeros(0, np.int64), examples)
    return [stretch for stretch in plan if stretch.seed.frame == frame or stretch.span[0] < frame < stretch.span[1]]


def _unbroken(lane: Lane, frame: int) -> Frames:
    """Return the annotated frames around this one. A track made at another time of the take is not affected."""
    frames, clip = np.union1d(lane.annotated(), [frame]), lane.workspace.clip(lane.view)
    pauses = np.diff(clip.times[clip.frames.searchsorted(frames)])
    longest = 1.5 * max(float(np.median(pauses)) if len(pauses) else 0, _USUAL_SECONDS)
    return next(part for part in np.split(frames, np.flatnonzero(pauses > longest) + 1) if part[-1] >= frame)
