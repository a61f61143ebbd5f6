"""Accepts or clears the suggestions over a stretch of time, in transactions short enough to keep nobody waiting."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from app.formats.words import counted
from app.project import Mark, Reader, UndoStep, Writer
from app.project.team import Assignments
from app.project.undo import BATCH
from app.workflows.annotate.edits import Range
from app.workflows.annotate.scene import Outcome, Scene
from app.workflows.runtime.jobs import Job
from app.workflows.runtime.workspace import Workspace
from app.workflows.takes.timeline import frames_between
from model_zoo.runtime.priority import Cancelled


@dataclass
class _Decision:
    accepting: bool
    revisions: NDArray[np.int64]
    doubtful: int
    whose: str
    tried: int = 0
    written: int = 0

    def write_next(self, writer: Writer, step: UndoStep) -> None:
        batch = self.revisions[self.tried : self.tried + BATCH].tolist()
        self.written += writer.decide(step, batch, self.accepting)
        self.tried += len(batch)

    def __str__(self) -> str:
        said = f"{'Accepted' if self.accepting else 'Cleared'} {counted(self.written, 'suggestion')}{self.whose}."
        return said + f" {self.doubtful:,} doubtful left for you to look at." * bool(self.doubtful)


def decide(workspace: Workspace, scene: Scene, edit: Range) -> Outcome:
    """The first batch is on disk when this returns. Any others follow as a job, within the same step."""
    with workspace.project.read() as reader:
        decision = _plan(workspace, reader, scene, edit)
    if not len(decision.revisions):
        return Outcome(scene.selected, str(decision))
    label = "accepting of a range" if decision.accepting else "clearing of a range"
    with workspace.project.write() as writer:
        if writer.step_by_token(edit.token):
            return Outcome(scene.selected)
        where = {"object_id": scene.selected, "view_id": edit.view_id, "frame": scene.frames[edit.view_id]}
        step = writer.begin_step(edit.take_id, workspace.author, label, token=edit.token, undoable=True, **where)
        Assignments(writer).begin(edit.take_id, workspace.author)
        decision.write_next(writer, step)
    if decision.tried == len(decision.revisions):
        return Outcome(scene.selected, str(decision))

    def work(job: Job) -> str:
        try:
            while decision.tried < len(decision.revisions):
                job.progress(decision.tried, len(decision.revisions))
                with workspace.project.write(after_others=True) as writer:
                    decision.write_next(writer, step)
        except Cancelled:
            return f"Stopped part way. {decision}"
        return str(decision)

    verb = "Accepting" if decision.accepting else "Clearing"
    workspace.jobs.start(verb, work, take_id=edit.take_id, step=step, saves=True)
    return Outcome(scene.selected, f"{verb} {counted(len(decision.revisions), 'suggestion')}{decision.whose}…")


def _plan(workspace: Workspace, reader: Reader, scene: Scene, edit: Range) -> _Decision:
    """Doubtful masks are never accepted unseen: they are what a person is there to look at."""
    accepting, chosen, doubtful = edit.kind == "accept_range", [np.zeros(0, np.int64)], 0
    hidden = edit.hidden & scene.objects.keys() if scene.selected is None else set()
    for view in reader.views(edit.take_id):
        if edit.views is not None and view.id not in edit.views:
            continue
        if (frames := frames_between(workspace, view, edit.start, edit.end)) is None:
            continue
        found = reader.suggestions(edit.take_id, scene.selected, view.id, frames, edit.seen, workspace.author)
        for object_id, mark, revisions in found:
            if object_id in hidden:
                continue
            if accepting and mark == Mark.DOUBTFUL:
                seen = np.isin(revisions, edit.looked_at)
                chosen.append(revisions[seen])
                doubtful += int((~seen).sum())
            else:
                chosen.append(revisions)
    whose = f", leaving {counted(len(hidden), 'hidden object')} alone" * bool(hidden)
    if scene.selected is not None:
        whose = f" of “{scene.objects[scene.selected].name}”"
    return _Decision(accepting, np.concatenate(chosen), doubtful, whose)
