"""Propagates objects through a take: along each view from their seeds, and then into the gaps that are left."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from app.errors import UserError
from app.formats.words import counted
from app.project import Reader, UndoStep, View
from app.project.seeds import model_seeds
from app.workflows import geometry
from app.workflows.geometry import Rig, Sighting
from app.workflows.propagate import doubts, holes, search, stretches, track_gaps, vetoes
from app.workflows.propagate.lanes import Frames, Lane, Outdated
from app.workflows.propagate.origins import Round
from app.workflows.propagate.shares import shares_of
from app.workflows.propagate.stretches import Stretch
from app.workflows.propagate.tally import Tally
from app.workflows.propagate.track_gaps import Gap
from app.workflows.runtime.jobs import Job
from app.workflows.runtime.progress import Progress, unwatched
from app.workflows.runtime.streams import is_on_cpu, side_by_side
from app.workflows.runtime.workspace import Workspace
from app.workflows.takes.timeline import frames_between

_SHORTEST_INTERVAL = 1e-4
"""Seconds between labelled frames."""


@dataclass(frozen=True)
class Schedule:
    """The moments to label, in the take's seconds."""

    every: float | None
    start: float = -math.inf
    end: float = math.inf

    def __post_init__(self) -> None:
        if self.every is not None and not _SHORTEST_INTERVAL <= self.every < math.inf:
            raise UserError("The time between labelled frames must be a number of seconds above zero.")
        if not self.start <= self.end:
            raise UserError("The range to propagate over must start before it ends.")

    @classmethod
    def of(cls, every: float | None, start: float | None, end: float | None) -> Self:
        """None leaves an end open."""
        return cls(every, -math.inf if start is None else start, math.inf if end is None else end)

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
    schedule = Schedule.of(every_seconds, start, end)
    with workspace.project.read() as reader:
        reader.live_take(take_id)
        views = reader.views(take_id)
    seeded = with_seeds(workspace, take_id, object_ids)
    if not seeded:
        raise UserError("There is nothing to propagate from. Draw or accept a mask of the object first.")
    if not any(len(schedule.due(workspace, view)) for view in views):
        raise UserError("No frame of this take falls in that range at that rate.")
    with workspace.project.write() as writer:
        only = seeded[0] if len(seeded) == 1 else None
        step = writer.begin_step(take_id, workspace.author, "propagation", object_id=only)

    def work(job: Job) -> str:
        if not (made := _run(workspace, step, seeded, schedule, job.progress)):
            return "There was nothing left to propagate."
        return f"Made {counted(made, 'suggestion')}.{doubts.summary(workspace, take_id, seeded)}"

    return workspace.jobs.start("Propagating", work, key=("propagate", frozenset(seeded)), take_id=take_id, step=step)


def run(
    workspace: Workspace,
    step: UndoStep,
    object_ids: Sequence[int],
    schedule: Schedule,
    progress: Progress = unwatched,
) -> int:
    """Propagate on the calling thread, within `step`, and return how many suggestions were made.

    Objects with no seed are passed over. Whatever `progress` raises stops it, and a second call goes on from there.
    """
    seeded = with_seeds(workspace, step.take_id, object_ids)
    return _run(workspace, step, seeded, schedule, progress) if seeded else 0


def with_seeds(workspace: Workspace, take_id: int, object_ids: Sequence[int]) -> list[int]:
    """Return those of the objects that have a mask to propagate from."""
    with workspace.project.read() as reader:
        views, wanted = reader.views(take_id), set(object_ids)
        things = [thing.id for thing in reader.objects(take_id) if thing.id in wanted]
        return [object_id for object_id in things if any(_has_seed(reader, object_id, view) for view in views)]


def _has_seed(reader: Reader, object_id: int, view: View) -> bool:
    given = reader.annotations(view.take_id, object_id, view.id, by_person=True)
    return any(found.rle for _, found in given) or bool(model_seeds(reader, object_id, view.id))


def _run(workspace: Workspace, step: UndoStep, object_ids: list[int], schedule: Schedule, progress: Progress) -> int:
    tally = Tally(progress)
    with doubts.reviewing(workspace, step.take_id, object_ids):
        while True:
            with suppress(Outdated):
                _propagate(workspace, step, object_ids, schedule, tally)
                return tally.frames


def _propagate(workspace: Workspace, step: UndoStep, object_ids: list[int], schedule: Schedule, tally: Tally) -> None:
    with workspace.project.read() as reader:
        views = reader.views(step.take_id)
    by_object = [[Lane(workspace, step, object_id, view) for view in views] for object_id in object_ids]
    by_object = [lanes for lanes in by_object if any(lane.has_masks for lane in lanes)]
    due = {view.id: schedule.due(workspace, view) for view in views}
    tally.left, given = 0, []
    for lane in (lane for lanes in by_object for lane in lanes):
        annotated = np.intersect1d(lane.annotated(), schedule.within(workspace, lane.view))
        lane.frames = np.union1d(annotated, due[lane.view.id])
        tally.left += len(lane.frames) - len(annotated)
        given += stretches.plan(lane, list(lane.seeds.values()), lane.frames, due[lane.view.id])
    tally.spend(0)
    _track(given, tally)
    if gaps := [gap for lanes in by_object for gap in track_gaps.gaps(lanes)]:
        sure = _search([gap for gap in gaps if gap.needs_search], geometry.estimate(workspace, step.take_id), tally)
        if rig := geometry.estimate(workspace, step.take_id, sure):
            _repair(by_object, gaps, rig, tally)


def _search(gaps: list[Gap], rig: Rig | None, tally: Tally) -> list[list[Sighting]]:
    """Return the sightings that the matcher was sure of, by object and moment."""
    sure = search.search(gaps, rig, tally)
    plans = {gap: track_gaps.plan(gap, Round.SEARCH) for gap in gaps}
    _track([stretch for plan in plans.values() for stretch in plan], tally)
    for gap in (gap for gap, plan in plans.items() if not plan):
        track_gaps.give_up(gap, tally.tick)
    return sure


def _repair(by_object: list[list[Lane]], gaps: list[Gap], rig: Rig, tally: Tally) -> None:
    """Take back what the other views contradict, and look again where that or the tracker has left no mask."""
    while True:
        for lanes in by_object:
            vetoes.veto(lanes, rig)
        found = list(holes.holes(gaps))
        looked, written = holes.look_into(found, rig, tally), tally.frames
        _track([stretch for hole in found for stretch in track_gaps.plan(hole, Round.REPAIR)], tally)
        if not looked and tally.frames == written:
            return


def _track(planned: list[Stretch], tally: Tally) -> None:
    """A processor takes separate frames side by side, and a GPU takes all views in one batch."""
    if planned:
        workspace = planned[0].lane.workspace
        sweep = partial(stretches.sweep, tracker=workspace.models.tracker(), tick=tally.tick)
        list(side_by_side(workspace, sweep, shares_of(planned) if is_on_cpu(workspace) else [planned]))
