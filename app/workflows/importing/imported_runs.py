"""Another model's predictions, as a run."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path

from app.errors import UserError
from app.formats import challenge
from app.formats.words import Findings
from app.project import Take
from app.project.cases import Answer, Question
from app.project.runs import Runs
from app.workflows.exporting import submissions
from app.workflows.exporting.selection import Selection, Summary
from app.workflows.importing import coco_results
from app.workflows.predict import run_jobs
from app.workflows.predict.questions import Options, questions_of, run_name
from app.workflows.runtime.progress import Progress
from app.workflows.runtime.workspace import Workspace
from app.workflows.takes.identity import Identity


def import_run(workspace: Workspace, path: Path, name: str, ids: Path | None, progress: Progress) -> str:
    """Store it whole or not at all. A take that it leaves out of a split counts against it."""
    workspace.require_admin("import")
    name, findings, identity = run_name(name), Findings(), Identity(workspace.project)
    document = challenge.load_predictions(path)
    directions = challenge.directions_in(document)
    options = Options.model_validate({"direction": directions[0]} if len(directions) == 1 else {})
    answers: dict[int, dict[Question, Answer | None]] = defaultdict(dict)
    with workspace.project.read() as reader:
        selection = Selection(workspace, reader, identity, reader.takes(), False, progress, Summary(path))
        read: Iterator[tuple[Take, Mapping[Question, Answer | None]]]
        if directions:
            read = submissions.read_submission(selection, path, document, findings)
        elif ids and isinstance(document, list):
            read = coco_results.read_results(selection, path, document, ids, findings)
        else:
            raise UserError(
                f"{path} is not a challenge submission. COCO results need the COCO file that has their ids."
            )
        for take, given in read:
            answers[take.id].update(given)
            progress(len(answers), len(selection.takes))
        if not any(any(given.values()) for given in answers.values()):
            raise UserError(" ".join([f"{path} has no usable prediction for this project.", *findings.lines()]))
        splits = {take.split for take in selection.takes if take.id in answers} - {None}
        takes = [take for take in selection.takes if take.id in answers or take.split in splits]
        questions = {take.id: questions_of(workspace, reader, take.id, options) for take in takes}
        for take in selection.takes:
            if take.id not in answers and (questions.get(take.id) or not splits):
                counts = "counted as wrong" if take.id in questions else "not scored"
                findings.add(f"Takes with no predictions, {counts}", take.name)
    with workspace.project.write() as writer:
        store = Runs(writer)
        run = store.add(name, {"file": path.name, "direction": options.direction})
        for take_id, asked in questions.items():
            given = answers[take_id]
            store.ask(run.id, [question for question in asked if question not in given or given[question]])
            cases = store.questions(run.id, take_id).items()
            store.answer(run.id, {case: answer for case, question in cases if (answer := given.get(question))})
        store.update(run.id, model=path.name, remarks=findings.lines())
    return "\n".join([run_jobs.finish(workspace, run, {}, lambda _: progress(1, 1)), *findings.lines()])
