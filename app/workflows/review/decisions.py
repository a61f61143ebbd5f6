"""What a person does with a case: notes on it, and turning its prediction into an annotation."""

from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, StringConstraints

from app.errors import UserError
from app.masks.run_lengths import has_pixels
from app.project import Annotation, How, State, Writer
from app.project.cases import Answer, Question
from app.project.runs import Runs
from app.project.undo import undo
from app.workflows.runtime.ids import Id
from app.workflows.runtime.workspace import Workspace

_LABELS = {"accept": "accept", "not_visible": "not visible", "fix": "suggestion from a run"}
Words = Annotated[str, StringConstraints(max_length=2000, strip_whitespace=True)]


class Edit(BaseModel):
    model_config = ConfigDict(frozen=True)

    token: Annotated[str, StringConstraints(min_length=1, max_length=64)]
    case_id: Id
    kind: Literal["accept", "not_visible", "fix", "note", "undo"]
    """`fix` leaves the prediction as a suggestion to correct, unless the frame has a mask already."""
    choice: Id | None = None
    """A candidate to take in place of the model's answer."""
    revision: Id = 0
    """The target's revision that was on show. Another has not been seen, so it is not replaced."""
    undoes: str = ""
    """The token of the edit to take back."""
    tags: Words = ""
    note: Words = ""
    was: tuple[str, str] | None = None
    """The tags and the note when the typing began. What somebody else has written since is kept too."""


def apply(workspace: Workspace, edit: Edit) -> dict[str, Any]:
    """Return where the case is, for opening it in Annotate."""
    with workspace.project.write() as writer:
        question = Runs(writer).question(edit.case_id)
        if edit.kind == "note":
            _note(Runs(writer), question, edit)
        elif not writer.step_by_token(edit.token):
            (_undo if edit.kind == "undo" else _decide)(writer, workspace.author, question, edit)
        view = writer.view(question.target_view_id)
    time = workspace.time_of(view, question.target_frame)
    return {"take_id": question.take_id, "place": {"time": time, "selected": question.object_id, "lead": view.id}}


def _note(store: Runs, question: Question, edit: Edit) -> None:
    def split(tags: str) -> list[str]:
        return list(filter(None, map(str.strip, tags.split(","))))

    tags, note = store.note(question)
    old_tags, old_note = edit.was or (tags, note)
    kept = dict.fromkeys([*split(edit.tags), *(tag for tag in split(tags) if tag not in split(old_tags))])
    if note == old_note.strip() or note in edit.note:
        note = edit.note
    elif edit.note != old_note.strip() and edit.note not in note:
        note = f"{note} | {edit.note}"
    store.put_note(question, ", ".join(kept), note)


def _decide(writer: Writer, author: str, question: Question, edit: Edit) -> None:
    now, answer = writer.annotation(question.target), Runs(writer).answers([edit.case_id]).get(edit.case_id)
    if edit.kind == "fix" and (answer is None or (now and not now.how.by_model)):
        return
    if now and not now.how.by_model and now.revision != edit.revision:
        raise UserError("That frame has been labelled meanwhile, so it was left as it is.")
    if edit.kind == "not_visible":
        label = Annotation(State.NOT_VISIBLE, None, How.DRAWN, author)
    elif answer is None:
        raise UserError("There is no prediction to accept.")
    else:
        label = _suggestion(answer, edit.choice)
        if edit.kind == "accept":
            state = State.ACCEPTED if label.rle else State.NOT_VISIBLE
            label = replace(label, state=state, how=How.ACCEPTED, author=author, extra={})
        elif now and now.rle == label.rle:
            return
    object_id, view_id, frame = question.target
    where: dict[str, Any] = {"object_id": object_id, "view_id": view_id, "frame": frame, "token": edit.token}
    # Looking at a case is nothing to undo, and must not cost what could be redone.
    step = writer.begin_step(question.take_id, author, _LABELS[edit.kind], undoable=edit.kind != "fix", **where)
    writer.put(step, [(question.target, label)])


def _undo(writer: Writer, author: str, question: Question, edit: Edit) -> None:
    """A decision is about one mask, so it can be taken back whatever has been done to the take's others since."""
    step, before = writer.step_by_token(edit.undoes), writer.annotation(question.target)
    if step is None or step.author != author:
        raise UserError("That decision was not saved, so there is nothing to undo.")
    undo(writer, step)
    after = writer.annotation(question.target)
    if (after and after.revision) == (before and before.revision):
        raise UserError("That mask has been changed since, so it was left as it is.")
    writer.begin_step(step.take_id, author, "undo", token=edit.token, undoable=False)


def chosen_candidate(answer: Answer, choice: int | None) -> int | None:
    """Return the index of the mask that is shown, and that accepting takes. None is "not visible"."""
    return (choice or 0) % len(answer.masks) if answer.masks and (answer.visible or choice is not None) else None


def _suggestion(answer: Answer, choice: int | None) -> Annotation:
    index = chosen_candidate(answer, choice)
    rle, score = (None, answer.score) if index is None else answer.masks[index]
    offered = [each.to_coco() | {"score": score} for each, score in answer.masks if has_pixels(each)]
    extra = {"alternatives": offered, "choice": index} if offered and len(offered) == len(answer.masks) else {}
    rle = rle if rle and has_pixels(rle) else None
    return Annotation(State.SUGGESTED, rle, How.MATCHED, answer.model, answer.model, score, extra=extra)
