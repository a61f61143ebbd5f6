"""Keeps the flags of an object's tracks up to date.

They follow from the labels in force and their evidence alone. So they are simply worked out again after any change,
and that takes no model.
"""

import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import islice
from weakref import WeakKeyDictionary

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
from model_zoo.runtime.priority import Cancelled, Urgency, give_way

_WRITTEN_AT_ONCE = 500
_unfinished: WeakKeyDictionary[Job, set[int]] = WeakKeyDictionary()
"""The objects that each job has still to do."""
_starting = threading.Lock()


@contextmanager
def reviewing(workspace: Workspace, take_id: int, object_ids: Collection[int]) -> Iterator[None]:
    """Flag the objects' tracks when the work inside has ended. If it is cancelled or fails, flag what it has made."""
    try:
        yield
    finally:
        refresh(workspace, take_id, object_ids)
    while job := questions.weighing(workspace, take_id):
        job.wait()


def refresh(workspace: Workspace, take_id: int, object_ids: Collection[int]) -> None:
    """Work the flags out again in the background. The job replaces any other of the take, and takes over its work."""
    with workspace.project.read() as reader:
        if not (object_ids and moving(reader.views(take_id))):
            return

    def work(job: Job) -> None:
        for object_id in sorted(left):
            _weigh(workspace, job, take_id, object_id)
            left.discard(object_id)

    with _starting:
        replaced = questions.weighing(workspace, take_id)
        left = {*object_ids, *(_unfinished[replaced].copy() if replaced else ())}
        # As urgent as any job that waits for it.
        job = workspace.jobs.start("Weighing doubts", work, Urgency.DESCRIBE, (questions.WEIGHING, take_id), take_id)
        _unfinished[job] = left


def summary(workspace: Workspace, take_id: int, object_ids: Collection[int]) -> str:
    """Return a sentence about what is doubtful, with a space before it; or nothing."""
    with workspace.project.read() as reader:
        found = questions.stretches(workspace, reader, take_id, object_ids)
    if not found:
        return ""
    labels = counted(sum(len(stretch.frames) for stretch in found), "label")
    return f" Doubtful: {len(found):,} {'stretches' if found[1:] else 'stretch'}, of {labels}."


def _weigh(workspace: Workspace, job: Job, take_id: int, object_id: int) -> None:
    for found in trails.read(workspace, take_id, object_id):
        changes = _changes(found)
        while batch := dict(islice(changes, _WRITTEN_AT_ONCE)):
            give_way()
            with workspace.project.write(after_others=True) as writer:
                # The job that replaced this one may have written already.
                if job.cancelled:
                    raise Cancelled
                set_flags(writer, take_id, batch)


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
