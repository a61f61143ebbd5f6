"""Runs the detector on stored comparisons. It replaces suggestions, and never a step that a person has accepted."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from app.errors import UserError
from app.project.comparisons import Comparisons
from app.project.timelines import NEW_PROCEDURE
from app.workflows import compare
from app.workflows.compare import answers, memory, naming, unread_examples
from app.workflows.compare.library import footage_of
from app.workflows.compare.segments import is_accepted
from app.workflows.runtime.jobs import Job
from app.workflows.runtime.progress import Progress, unwatched
from app.workflows.runtime.workspace import Workspace
from model_zoo import ModelError


@dataclass(frozen=True)
class _Batch:
    """What a job is to analyse."""

    comparison_ids: frozenset[int]
    for_scoring: bool

    def is_within(self, key: object) -> bool:
        if not isinstance(key, _Batch):
            return False
        return key.for_scoring == self.for_scoring and key.comparison_ids >= self.comparison_ids


def start(
    workspace: Workspace, comparison_ids: Sequence[int], for_scoring: bool = False, then_name: bool = True
) -> Job:
    """Of several comparisons, one whose video cannot be read is named at the end, and the others go on."""

    def analyse_one(comparison_id: int, progress: Progress) -> None:
        analyse(workspace, comparison_id, progress, for_scoring)
        if then_name and not for_scoring:
            naming.start(workspace, comparison_id)

    def work(job: Job) -> None:
        workspace.models.detector()  # One that cannot load fails the whole job, and only once.
        # Examples come last, so that no timeline waits for them.
        lacking = [each for each in comparison_ids if not for_scoring and unread_examples.clips_of(workspace, each)]
        tasks = [partial(analyse_one, each) for each in comparison_ids]
        tasks += [partial(unread_examples.read, workspace, each) for each in lacking]
        failures = []
        for done, task in enumerate(tasks):

            def progress(seconds: float, total: float | None, done: int = done) -> None:
                job.progress(done + (seconds / total if total else 0), len(tasks))

            try:
                task(progress)
            except (UserError, ModelError) as error:
                failures.append(error)
        if failures:
            raise UserError(f"{failures[0]}" + f" {len(failures) - 1:,} more failed." * (len(failures) > 1))

    batch = _Batch(frozenset(comparison_ids), for_scoring)
    for job in workspace.jobs.running():
        if batch.is_within(job.key) and not job.cancelled:
            return job
    return workspace.jobs.start("Analysing", work, key=batch)


def is_running(workspace: Workspace, comparison_id: int) -> bool:
    batches = (job.key for job in workspace.jobs.running() if not job.cancelled)
    return any(isinstance(batch, _Batch) and comparison_id in batch.comparison_ids for batch in batches)


def is_new(store: Comparisons, comparison_id: int) -> bool:
    """Whether it is analysed without being asked: when it is made or, like a sample, first seen.

    One that was imported, emptied by hand or brought back keeps its timeline as it was left.
    """
    if store.detection(comparison_id):
        return False
    return all(each.label == NEW_PROCEDURE for each in store.history(comparison_id, None))


def start_on_new(workspace: Workspace, comparison_ids: Sequence[int]) -> None:
    with workspace.project.read() as reader:
        new = [each for each in comparison_ids if is_new(Comparisons(reader), each)]
    if new:
        start(workspace, new)


def analyse(
    workspace: Workspace, comparison_id: int, progress: Progress = unwatched, for_scoring: bool = False
) -> None:
    """`for_scoring`, an accepted timeline is the truth: the detector gets nothing of anybody's, and adds nothing."""
    detector = workspace.models.detector()
    with workspace.project.read() as reader:
        comparison = Comparisons(reader).get(comparison_id)
        clips = [each.clip for each in footage_of(workspace, reader, comparison)]
    for clip in clips:
        compare.require_procedure(clip)
    demo, imitation = memory.encoded(workspace, detector, clips, progress)
    with workspace.project.read() as reader:
        blind = for_scoring and is_accepted(Comparisons(reader).segments(comparison_id))
    if blind:
        timeline = detector.compare(demo, imitation)
        with workspace.project.write() as writer:
            Comparisons(writer).put_detection(comparison_id, timeline, guided=False)
        return
    answers.Judge(workspace, comparison, detector, demo, imitation).analyse()
