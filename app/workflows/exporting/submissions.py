"""A run as the challenge's JSON, out and in."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from app.errors import UserError
from app.formats import challenge, json_stream
from app.formats.json_stream import Members
from app.formats.words import Findings, counted, some_of
from app.project import Take
from app.project.cases import Answer, Question
from app.project.runs import Runs
from app.workflows.evaluate.challenge_files import to_answer
from app.workflows.evaluate.scores import truth_mask
from app.workflows.exporting.cameras import AlignedTake, align
from app.workflows.exporting.selection import Selection
from app.workflows.predict.questions import Options, questions_of
from app.workflows.takes.identity import aligned_uid


@dataclass(frozen=True)
class Entry:
    """Where a question stands in a submission."""

    question: Question
    name: str
    pair: str
    frame: str
    size: tuple[int, int]
    is_scored_at_size: bool


def entries_of(selection: Selection, take: AlignedTake, direction: Any) -> Iterator[Entry]:
    reader, take_id = selection.reader, take.contents.take.id
    cameras = {camera.view.id: camera for camera in take.cameras}
    numbers = {key: {own: number for number, own in camera.frames.items()} for key, camera in cameras.items()}
    usual = {key: selection.largest_mask(camera.view) for key, camera in cameras.items()}
    labels = dict(reader.annotations(take_id, marks=selection.marks))
    for question in questions_of(selection.workspace, reader, take_id, Options(direction=direction)):
        query, target = cameras[question.query_view_id], cameras[question.target_view_id]
        if (number := numbers[query.view.id].get(question.query_frame)) is not None:
            truth = truth_mask(label) if (label := labels.get(question.target)) else None
            size = challenge.scored_size(*((truth.height, truth.width) if truth else usual[target.view.id]))
            yield Entry(
                question, take.names[question.object_id], f"{query.name}_{target.name}", str(number), size, bool(truth)
            )


def write_submission(selection: Selection, name: str, path: Path) -> None:
    """Every take of the run has every entry that the challenge asks for."""
    store, missing = Runs(selection.reader), []
    run = store.get(name)
    own = {take.id for take in store.takes(run.id)}
    takes = [take for take in selection.takes if take.id in own]
    selection.summary.takes = len(takes)
    if others := [take.name for take in selection.takes if take.id not in own]:
        selection.summary.notes.append(
            f"Left out {counted(len(others), 'take')} that the run lacks: {some_of(others)}."
        )

    def results(direction: str) -> Iterator[tuple[str, Any]]:
        for take in takes:
            aligned, answers = align(selection, take), store.answers_in(run.id, take.id)
            given = {_key(q): answers.get(case) for case, q in store.questions(run.id, take.id).items()}
            masks: dict[str, Any] = {name: defaultdict(dict) for name in aligned.names.values()}
            for entry in entries_of(selection, aligned, direction):
                if (answer := given.get(_key(entry.question))) is None:
                    missing.append(entry)
                    answer = Answer(False, 0, [], "")
                masks[entry.name][entry.pair][entry.frame] = challenge.to_entry(
                    answer.mask, answer.visible, answer.score, entry.size
                )
                selection.summary.masks += 1
            selection.advance()
            yield aligned.uid, {"masks": masks, "subsample_idx": aligned.kept.get("subsample_idx", [])}

    if not takes:
        raise UserError(f"The run {run.name} has none of these takes.")
    chosen = run.options.get("direction", "both")
    blocks = (
        (direction, Members([("version", "xx"), ("challenge", "xx"), ("results", Members(results(direction)))]))
        for direction in (challenge.DIRECTIONS if chosen == "both" else [chosen])
    )
    json_stream.save(path, Members(blocks))
    if missing:
        example = f"{missing[0].name}, frame {missing[0].frame}"
        selection.summary.notes.append(
            f"Wrote {counted(len(missing), 'frame')} that the run lacks as not visible, such as {example}."
        )


def read_submission(
    selection: Selection, path: Path, document: Any, findings: Findings
) -> Iterator[tuple[Take, dict[Question, Answer]]]:
    known = {uid: take for take in selection.takes for uid in _uids(selection, take)}
    for direction in challenge.directions_in(document):
        for uid, given in challenge.read_takes(document, direction, path):
            if uid not in known:
                findings.add("Predictions for unknown takes, not scored", uid)
                continue
            aligned, answers = align(selection, known[uid]), {}
            for name in given.keys() - aligned.names.values():
                findings.add("Predictions for unknown objects, not scored", f"{name} in {known[uid].name}")
            for entry in entries_of(selection, aligned, direction):
                found = given.get(entry.name, {}).get(entry.pair, {}).get(entry.frame)
                try:
                    answer = to_answer(challenge.read_guess(found), path.name)
                    if entry.is_scored_at_size:
                        challenge.check_scored_size(answer.masks[0][0], entry.size, findings)
                    elif answer.visible:
                        # It may be accepted from the queue.
                        challenge.require_proportions(answer.masks[0][0], entry.size)
                    answers[entry.question] = answer
                except challenge.Unusable as fault:
                    findings.add(
                        f"{fault}, counted as wrong", f"{entry.name} in {known[uid].name}, frame {entry.frame}"
                    )
            yield known[uid], answers


def _uids(selection: Selection, take: Take) -> tuple[str, str]:
    uid = selection.identity.of_take(take)
    return uid, aligned_uid(uid)


def _key(question: Question) -> Question:
    """The same question, whichever revision of the query it was asked with."""
    return question._replace(query_revision=0)
