"""Runs the detector on stored comparisons. It replaces suggestions, and never a step that a person has accepted."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from app.errors import UserError
from app.project.comparisons import ANALYSIS, Comparison, Comparisons, Segment, Span
from app.workflows import compare
from app.workflows.compare.library import footage_of
from app.workflows.compare.segments import SIDES, TOUCHING, Side, along, from_step, shared
from app.workflows.compare.truth import is_accepted
from app.workflows.runtime.jobs import Job
from app.workflows.runtime.progress import Progress, unwatched
from app.workflows.runtime.workspace import Workspace
from model_zoo import ModelError
from model_zoo.imitation import DemoStep, Timeline


@dataclass(frozen=True)
class _Batch:
    """What a job is to analyse."""

    comparison_ids: frozenset[int]
    for_scoring: bool

    def is_within(self, key: object) -> bool:
        if not isinstance(key, _Batch):
            return False
        return key.for_scoring == self.for_scoring and key.comparison_ids >= self.comparison_ids


def start(workspace: Workspace, comparison_ids: Sequence[int], for_scoring: bool = False) -> Job:
    """Of several comparisons, one whose video cannot be read is named at the end, and the others go on."""

    def work(job: Job) -> None:
        workspace.models.detector()  # One that cannot load fails the whole job, and only once.
        failures = []
        for done, comparison_id in enumerate(comparison_ids):

            def progress(seconds: float, total: float | None, done: int = done) -> None:
                job.progress(done + (seconds / total if total else 0), len(comparison_ids))

            try:
                analyse(workspace, comparison_id, progress, for_scoring)
            except (UserError, ModelError) as error:
                failures.append(error)
        if failures:
            raise UserError(f"{failures[0]}" + f" {len(failures) - 1:,} more failed." * (len(failures) > 1))

    batch = _Batch(frozenset(comparison_ids), for_scoring)
    for job in workspace.jobs.running():
        if batch.is_within(job.key) and not job.cancelled:
            return job
    return workspace.jobs.start("Analysing", work, key=batch)


def is_new(store: Comparisons, comparison_id: int) -> bool:
    """Whether it is analysed without being asked: when it is made or, like a sample, first seen.

    One that was imported, emptied by hand or brought back keeps its timeline as it was left.
    """
    return not store.history(comparison_id, 1) and not store.detection(comparison_id)


def start_on_new(workspace: Workspace, comparison_ids: Sequence[int]) -> None:
    with workspace.project.read() as reader:
        new = [each for each in comparison_ids if is_new(Comparisons(reader), each)]
    if new:
        start(workspace, new)


def analyse(
    workspace: Workspace, comparison_id: int, progress: Progress = unwatched, for_scoring: bool = False
) -> None:
    """`for_scoring`, an accepted timeline is the truth: the detector gets nothing of it, and adds nothing to it."""
    detector = workspace.models.detector()
    with workspace.project.read() as reader:
        store = Comparisons(reader)
        comparison = store.get(comparison_id)
        demo, imitation = footage_of(workspace, reader, comparison)
        blind = for_scoring and is_accepted(store.segments(comparison_id))
        steps = _given_steps(store, comparison, demo.length) if detector.takes_steps and not blind else []
    timeline = compare.compare(detector, demo.clip, imitation.clip, workspace.project.cache, steps, progress)
    with workspace.project.write() as writer:
        store = Comparisons(writer)
        store.put_detection(comparison_id, timeline, guided=bool(steps))
        before = store.segments(comparison_id)
        if for_scoring and is_accepted(before):
            return
        after = _merged(before, timeline)
        if _without_ids(after) != _without_ids(before):
            store.revise(comparison_id, after, timeline.detector, ANALYSIS)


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
    taken = {side: [span for span, _ in along(kept, side)] for side in SIDES}
    found = (_beside(from_step(step, first_id + n, timeline.detector), taken) for n, step in enumerate(timeline.steps))
    return kept + [segment for segment in found if segment]


def _without_ids(segments: list[Segment]) -> set[Segment]:
    """The same answer again is no revision: it would be a step to undo, and the end of what could be redone."""
    return {replace(segment, id=0) for segment in segments}


def _beside(segment: Segment, accepted: dict[Side, list[Span]]) -> Segment | None:
    """Trim a suggestion clear of the accepted steps, or drop it if they cover most of it."""
    for side in SIDES:
        if span := getattr(segment, side):
            start, end = span
            for taken in accepted[side]:
                if shared((start, end), taken) > TOUCHING:
                    start, end = (start, taken[0]) if taken[0] - start > end - taken[1] else (taken[1], end)
            if end - start < (span[1] - span[0]) / 2:
                return None
            segment = replace(segment, **{side: (start, end)})  # type: ignore[arg-type]
    return segment
