"""Fills holes and drops specks, in the frames on show or along an object's track."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from app.formats.words import counted
from app.masks.cleaning import cleaned
from app.project import Annotation, How, Place, Reader, UndoStep, View
from app.workflows.annotate.edits import Cleaning
from app.workflows.annotate.scene import Outcome, Scene, begin_step
from app.workflows.propagate import doubts
from app.workflows.runtime.jobs import Job
from app.workflows.runtime.workspace import Workspace
from app.workflows.takes.timeline import frames_between
from model_zoo.runtime.priority import Cancelled

BATCH = 500
"""Masks to a transaction. More than that are cleaned by a job."""


@dataclass(frozen=True)
class _Batch:
    view: View
    frames: tuple[int, int]
    size: int


def clean(workspace: Workspace, scene: Scene, edit: Cleaning) -> Outcome:
    """A suggestion stays one, and an accepted mask stays accepted."""
    object_id, changed = scene.require_selected(), 0
    with workspace.project.read() as reader:
        batches = list(_batches(workspace, reader, scene, edit))
    with workspace.project.write() as writer:
        if writer.step_by_token(edit.token):
            return Outcome(object_id)
        step = begin_step(writer, workspace.author, edit, "cleaning of masks", object_id, edit.view_id)
    total = sum(batch.size for batch in batches)

    def work(job: Job) -> str:
        nonlocal changed
        try:
            for batch in batches:
                changed += _clean(workspace, step, edit, object_id, batch)
                job.progress(job.done + batch.size, total)
        except Cancelled:
            return f"Stopped part way. Cleaned {counted(changed, 'mask')}."
        finally:
            doubts.refresh(workspace, edit.take_id, {object_id})
        return f"Cleaned {counted(changed, 'mask')}." if changed else "There was no such hole or speck."

    if total > BATCH:
        workspace.jobs.start("Cleaning", work, take_id=edit.take_id, step=step, saves=True)
        return Outcome(object_id, f"Cleaning {counted(total, 'mask')}…")
    with workspace.jobs.showing("Cleaning") as job:
        return Outcome(object_id, work(job))


def _batches(workspace: Workspace, reader: Reader, scene: Scene, edit: Cleaning) -> Iterator[_Batch]:
    for view in [scene.view] if edit.only_here else reader.views(edit.take_id):
        if edit.along_track:
            span = frames_between(workspace, view, *(edit.span or (None, None)))
        else:
            span = (scene.frames[view.id],) * 2 if view.id in scene.frames else None
        for frames, _ in reader.marks(edit.take_id, scene.selected, view.id, span).values() if span else ():
            for first in range(0, len(frames), BATCH):
                part = frames[first : first + BATCH].tolist()
                yield _Batch(view, (part[0], part[-1]), len(part))


def _clean(workspace: Workspace, step: UndoStep, edit: Cleaning, object_id: int, batch: _Batch) -> int:
    """The pixels are worked on outside the lock, so a mask that has been changed meanwhile is left as it is."""
    where = edit.take_id, object_id, batch.view.id, batch.frames
    changes: dict[Place, Annotation] = {}
    with workspace.project.read() as reader:
        for place, old in reader.annotations(*where):
            if old.rle and (rle := cleaned(old.rle, edit.holes, edit.specks)) != old.rle:
                changes[place] = _credited(replace(old, rle=rle), workspace.author)
    if not changes:
        return 0
    with workspace.project.write(after_others=edit.along_track) as writer:
        now = {place: each.revision for place, each in writer.annotations(*where)}
        return writer.put(step, (change for change in changes.items() if now.get(change[0]) == change[1].revision))


def _credited(annotation: Annotation, author: str) -> Annotation:
    """A model's outline is still that model's. An imported one is no longer what its file holds."""
    if annotation.how.by_model:
        return annotation
    if annotation.how == How.IMPORTED:
        return replace(annotation, how=How.DRAWN, author=author, extra={})
    return replace(annotation, author=author)
