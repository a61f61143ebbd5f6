"""Keeps the flags of an object's tracks up to date.

They follow from the labels in force and their evidence alone. So they are simply worked out again after any change,
and that takes no model.
"""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import islice

import numpy as np

from app.formats.words import counted
from app.project import Mark
from app.project.flags import Flag, set_flags
from app.workflows.propagate import trails
from app.workflows.runtime.jobs import Job
from app.workflows.runtime.workspace import Workspace
from app.workflows.takes.timeline import moving
from app.workflows.viewer import questions
from model_zoo import doubt
from model_zoo.runtime.priority import Urgency, give_way

_WRITTEN_AT_ONCE = 500


@contextmanager
def reviewing(workspace: Workspace, take_id: int, object_ids: Collection[int]) -> Iterator[None]:
    """Flag the objects' tracks when the work inside has ended. If it is cancelled or fails, flag what it has made."""
    try:
        yield
    finally:
        jobs = refresh(workspace, take_id, object_ids)
    for job in jobs:
        job.wait()


def refresh(workspace: Workspace, take_id: int, object_ids: Collection[int]) -> list[Job]:
    """Work the flags out again in the background. For each object, only the newest such job goes on."""
    with workspace.project.read() as reader:
        if not moving(reader.views(take_id)):
            return []
    return [_start(workspace, take_id, object_id) for object_id in object_ids]


def summary(workspace: Workspace, take_id: int, object_ids: Collection[int]) -> str:
    """Return a sentence about what is doubtful, with a space before it; or nothing."""
    with workspace.project.read() as reader:
        found = questions.stretches(workspace, reader, take_id, object_ids)
    if not found:
        return ""
    labels = counted(sum(len(stretch.frames) for stretch in found), "label")
    return f" Doubtful: {len(found):,} {'stretches' if found[1:] else 'stretch'}, of {labels}."


def _start(workspace: Workspace, take_id: int, object_id: int) -> Job:
    def work(job: Job) -> None:
        for found in trails.read(workspace, take_id, object_id):
            changes = _changes(found)
            while batch := dict(islice(changes, _WRITTEN_AT_ONCE)):
                give_way()
                with workspace.project.write(after_others=True) as writer:
                    # A newer job may have written already.
                    if not job.cancelled:
                        set_flags(writer, take_id, batch)

    # As urgent as any job that waits for it.
    return workspace.jobs.start("Weighing doubts", work, Urgency.DESCRIBE, (questions.WEIGHING, object_id), take_id)


def _changes(found: trails.ViewTrail) -> Iterator[tuple[int, Flag]]:
    verdicts = doubt.judge(found.trail)
    for index in np.flatnonzero(found.weighable):
        revision = int(found.revisions[index])
        if verdicts.doubtful[index]:
            told = {"reason": verdicts.reasons[index], "settles": round(float(verdicts.settles[index]), 2)}
            if told != found.flagged.get(revision):
                yield revision, Flag(Mark.DOUBTFUL, {"doubt": told})
        elif revision in found.flagged:
            sure = Mark.SUGGESTED if found.trail.visible[index] else Mark.SUGGESTED_NOT_VISIBLE
            yield revision, Flag(sure, {"doubt": None})
