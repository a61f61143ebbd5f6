"""Undo and redo of a person's own steps in one take."""

from app.project import UndoStep, Writer, flags
from app.project.undo import BATCH, overtaken_by, replay, size_of
from app.workflows.annotate import drawing, suggestions
from app.workflows.annotate.edits import Edit
from app.workflows.annotate.scene import Outcome, if_live
from app.workflows.propagate import doubts
from app.workflows.runtime.workspace import Workspace
from model_zoo.runtime.priority import Urgency, urgency


def travel(workspace: Workspace, edit: Edit) -> Outcome:
    backwards = edit.kind == "undo"
    with workspace.project.write() as writer:
        if made := writer.step_by_token(edit.token):
            return Outcome(if_live(writer, made.object_id))
        writer.live_take(edit.take_id)
        step = (writer.step_to_undo if backwards else writer.step_to_redo)(edit.take_id, workspace.author)
        if backwards and (begun := _withdraw_begun(workspace, writer, edit, step)):
            return Outcome(if_live(writer, edit.object_id), f"Stopped the {begun.label}.")
        if step is None:
            return Outcome(if_live(writer, edit.object_id), f"There is nothing to {edit.kind}.")
        after = _replay(writer, edit, step, 0)
    if after is not None:
        _replay_rest(workspace, edit, step, after)
    with workspace.project.read() as reader:
        others = overtaken_by(reader, step)
        selected = if_live(reader, step.object_id or edit.object_id)
        views = {view.id: view for view in reader.views(edit.take_id)}
        latest = reader.step_to_undo(edit.take_id, workspace.author)
        changed = flags.objects_of(reader, step)
    doubts.refresh(workspace, edit.take_id, changed)
    time = None
    if (
        step.view_id is not None
        and step.view_id in views
        and step.frame is not None
        and edit.frames.get(step.view_id) != step.frame
    ):
        time = workspace.time_of(views[step.view_id], step.frame)
    if latest and latest.label in drawing.LABELS.values():
        # Its match may have been dropped for the edit that was just undone, or by its own undoing.
        suggestions.resume(workspace, latest, list(views.values()))
    kept = f", but for what {' and '.join(others)} changed" if others else ""
    return Outcome(selected, f"{'Undid' if backwards else 'Redid'} the {step.label}{kept}.", time)


def _withdraw_begun(workspace: Workspace, writer: Writer, edit: Edit, last_written: UndoStep | None) -> UndoStep | None:
    """A job that has written nothing yet is what its owner means to undo, not the edit before it."""
    for job in reversed(workspace.jobs.running()):
        step = job.step
        if job.cancelled or not step or (step.take_id, step.author) != (edit.take_id, workspace.author):
            continue
        if (last_written is None or step.id > last_written.id) and not size_of(writer, step):
            job.cancel()
            writer.drop_step(step)
            _record(writer, edit, step)
            return step
    return None


def _replay(writer: Writer, edit: Edit, step: UndoStep, after: int) -> int | None:
    if (last := replay(writer, step, edit.kind == "undo", after)) is None:
        _record(writer, edit, step)
    return last


def _replay_rest(workspace: Workspace, edit: Edit, step: UndoStep, after: int | None) -> None:
    """The page's later edits wait for this, as they must. Other people's do not."""
    for job in workspace.jobs.running():
        if job.step == step:
            job.cancel()
    with workspace.project.read() as reader:
        total = size_of(reader, step)
    with urgency(Urgency.BATCH), workspace.jobs.showing(f"{edit.kind.title()}ing") as job:
        while after is not None:
            job.progress(job.done + BATCH, total)
            with workspace.project.write(after_others=True) as writer:
                after = None if writer.step_by_token(edit.token) else _replay(writer, edit, step, after)


def _record(writer: Writer, edit: Edit, step: UndoStep) -> None:
    writer.begin_step(step.take_id, step.author, edit.kind, object_id=step.object_id, token=edit.token, undoable=False)
