"""Runs the detector on stored comparisons. It replaces suggestions, and never a step that a person has accepted."""

from collections.abc import Sequence
from dataclasses import replace

from app.errors import UserError
from app.project.comparisons import Comparison, Comparisons, Segment
from app.workflows import compare
from app.workflows.imitation.library import footage_of
from app.workflows.imitation.segments import SIDES, TOUCHING, along, from_step, shared
from app.workflows.jobs import Job
from app.workflows.workspace import Workspace
from model_zoo import ModelError
from model_zoo.imitation import DemoStep, Timeline


class _Batch(frozenset[int]):
    """The comparisons that a job is to analyse."""


def start(workspace: Workspace, comparison_ids: Sequence[int]) -> Job:
    """Of several comparisons, one whose video cannot be read is named at the end, and the others go on."""

    def work(job: Job) -> None:
        workspace.models.detector()  # One that cannot load fails the whole job, and only once.
        failures = []
        for done, comparison_id in enumerate(comparison_ids):

            def progress(seconds: float, total: float, done: int = done) -> None:
                job.progress(done + seconds / total, len(comparison_ids))

            try:
                analyse(workspace, comparison_id, progress)
            except (UserError, ModelError) as error:
                failures.append(error)
        if failures:
            raise UserError(f"{failures[0]}" + f" {len(failures) - 1:,} more failed." * (len(failures) > 1))

    for job in workspace.jobs.running():
        if isinstance(job.key, _Batch) and job.key >= set(comparison_ids) and not job.cancelled:
            return job
    return workspace.jobs.start("Analysing", work, key=_Batch(comparison_ids))


def analyse(workspace: Workspace, comparison_id: int, progress: compare.Progress = lambda done, total: None) -> None:
    with workspace.project.read() as reader:
        comparison = Comparisons(reader).get(comparison_id)
        shown, tried = footage_of(workspace, reader, comparison)
        steps = _given_steps(Comparisons(reader), comparison, shown.length)
    detector = workspace.models.detector()
    timeline = compare.compare(detector, shown.clip, tried.clip, workspace.project.cache, steps, progress)
    with workspace.project.write() as writer:
        store = Comparisons(writer)
        store.put_detection(comparison_id, timeline, guided=bool(steps))
        before = store.segments(comparison_id)
        after = _merged(before, timeline)
        if after != before:
            store.revise(comparison_id, after, timeline.detector, "analysis")


def _given_steps(store: Comparisons, comparison: Comparison, length: float) -> list[DemoStep]:
    """Return the demonstration's steps as a person left them, here or beside another imitation."""
    others = [each for each in store.of_demonstration(comparison.demonstration_id) if not each.removed]
    for each in (comparison, *others):
        steps = along(store.segments(each.id), "demo_span")
        if any(segment.accepted for _, segment in steps):
            usable = ((span, s) for span, s in steps if span[0] < min(span[1], length))
            return [DemoStep(*span, s.text if s.demo_text is None else s.demo_text) for span, s in usable]
    return []


def _merged(before: list[Segment], timeline: Timeline) -> list[Segment]:
    kept = [segment for segment in before if segment.accepted]
    first_id = max((segment.id for segment in before), default=0) + 1
    found = (_beside(from_step(step, first_id + n, timeline.detector), kept) for n, step in enumerate(timeline.steps))
    return kept + [segment for segment in found if segment]


def _beside(segment: Segment, kept: list[Segment]) -> Segment | None:
    """Trim a suggestion clear of the accepted steps, or drop it if they cover most of it."""
    for side in SIDES:
        if span := getattr(segment, side):
            start, end = span
            for taken, _ in along(kept, side):
                if shared((start, end), taken) > TOUCHING:
                    start, end = (start, taken[0]) if taken[0] - start > end - taken[1] else (taken[1], end)
            if end - start < (span[1] - span[0]) / 2:
                return None
            segment = replace(segment, **{side: (start, end)})  # type: ignore[arg-type]
    return segment
