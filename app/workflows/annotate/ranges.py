"""Decides the suggestions over a stretch of time, in transactions short enough to keep nobody waiting."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.formats.words import counted
from app.project import Mark, Place, Reader, UndoStep, Writer
from app.project.records import SUGGESTIONS
from app.project.undo import BATCH
from app.project.writer import Verdict
from app.workflows import describe, propagate
from app.workflows.annotate import classing
from app.workflows.annotate.edits import Range
from app.workflows.annotate.scene import Outcome, Scene, begin_step
from app.workflows.propagate import doubts
from app.workflows.runtime.jobs import Job
from app.workflows.runtime.workspace import Workspace
from app.workflows.takes.timeline import frames_between
from model_zoo.runtime.priority import Cancelled


class _Kind(NamedTuple):
    verdict: Verdict
    step: str
    doing: str
    done: str


_KINDS = {
    "accept_range": _Kind("accept", "accepting of a range", "Accepting", "Accepted {}."),
    "clear_range": _Kind("clear", "clearing of a range", "Clearing", "Cleared {}."),
    "not_visible_range": _Kind("not_visible", "“not visible” over a range", "Marking", "Marked {} as not visible."),
}


@dataclass
class _Decision:
    kind: str
    revisions: NDArray[np.int64]
    doubtful: int
    whose: str
    objects: set[int]
    ends: set[Place]
    """Where new "not visible" marks meet the rest of their tracks."""
    tried: int = 0
    written: int = 0
    classes: int = 0

    def write_next(self, writer: Writer, step: UndoStep) -> None:
        batch = self.revisions[self.tried : self.tried + BATCH].tolist()
        self.written += writer.decide(step, batch, _KINDS[self.kind].verdict)
        self.tried += len(batch)

    def __str__(self) -> str:
        classes = {0: "", 1: ", with the class"}.get(self.classes, f", with the classes of {self.classes:,} objects")
        said = _KINDS[self.kind].done.format(counted(self.written, "suggestion") + self.whose + classes)
        return said + f" {self.doubtful:,} doubtful left for you to look at." * bool(self.doubtful)


def decide(workspace: Workspace, scene: Scene, edit: Range) -> Outcome:
    """The first batch is on disk when this returns. Any others follow as a job, within the same step."""
    with workspace.project.read() as reader:
        decision = _plan(workspace, reader, scene, edit)
        classes = classing.acceptable(reader, scene, edit.classes, edit.hidden) if edit.kind == "accept_range" else {}
    if scene.selected is None:
        classes = {object_id: classes[object_id] for object_id in classes.keys() & decision.objects}
    decision.classes = len(classes)
    if not len(decision.revisions) and not classes:
        return Outcome(scene.selected, str(decision))
    label = _KINDS[edit.kind].step
    with workspace.project.write() as writer:
        if writer.step_by_token(edit.token):
            return Outcome(scene.selected)
        step = begin_step(writer, workspace.author, edit, label, scene.selected, edit.view_id)
        classing.accept(writer, step, classes)
        decision.write_next(writer, step)
    describe.teach(workspace, edit.take_id, classes)
    if decision.tried == len(decision.revisions):
        _follow_up(workspace, step, decision)
        return Outcome(scene.selected, str(decision))

    def work(job: Job) -> str:
        try:
            while decision.tried < len(decision.revisions):
                job.progress(decision.tried, len(decision.revisions))
                with workspace.project.write(after_others=True) as writer:
                    decision.write_next(writer, step)
        except Cancelled:
            return f"Stopped part way. {decision}"
        finally:
            _follow_up(workspace, step, decision)
        return str(decision)

    verb = _KINDS[edit.kind].doing
    workspace.jobs.start(verb, work, take_id=edit.take_id, step=step, saves=True)
    return Outcome(scene.selected, f"{verb} {counted(len(decision.revisions), 'suggestion')}{decision.whose}…")


def _follow_up(workspace: Workspace, step: UndoStep, decision: _Decision) -> None:
    for place in sorted(decision.ends):
        propagate.after_correction(workspace, step, *place)
    doubts.refresh(workspace, step.take_id, decision.objects)


def _plan(workspace: Workspace, reader: Reader, scene: Scene, edit: Range) -> _Decision:
    """Doubtful masks are never accepted unseen: they are what a person is there to look at."""
    accepting, chosen, doubtful = edit.kind == "accept_range", [np.zeros(0, np.int64)], 0
    hidden = edit.hidden & scene.objects.keys() if scene.selected is None else set()
    objects: set[int] = set()
    ends: set[Place] = set()
    for view in reader.views(edit.take_id):
        if edit.views is not None and view.id not in edit.views:
            continue
        if (frames := frames_between(workspace, view, edit.start, edit.end)) is None:
            continue
        found = reader.suggestions(edit.take_id, scene.selected, view.id, frames, edit.seen, workspace.author)
        for object_id, mark, revisions in found:
            if object_id in hidden:
                continue
            objects.add(object_id)
            if edit.kind == "not_visible_range":
                labelled, marks = reader.marks(edit.take_id, object_id, view.id, frames)[object_id, view.id]
                undecided = labelled[np.isin(marks, SUGGESTIONS)]
                ends |= {Place(object_id, view.id, frame) for frame in undecided[[0, -1]].tolist()}
            if accepting and mark == Mark.DOUBTFUL:
                seen = np.isin(revisions, edit.looked_at)
                chosen.append(revisions[seen])
                doubtful += int((~seen).sum())
            else:
                chosen.append(revisions)
    whose = f", leaving {counted(len(hidden), 'hidden object')} alone" * bool(hidden)
    if scene.selected is not None:
        whose = f" of “{scene.objects[scene.selected].name}”"
    return _Decision(edit.kind, np.concatenate(chosen), doubtful, whose, objects, ends)
