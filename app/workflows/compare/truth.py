"""The timelines that people stand behind, for training, scoring and export."""

from collections.abc import Sequence
from dataclasses import dataclass

from app.media import Clip
from app.project import Split
from app.project.comparisons import Comparison, Comparisons
from app.project.segments import Segment
from app.workflows.compare.library import footage_of
from app.workflows.compare.segments import along, is_accepted, kind_at
from app.workflows.runtime.workspace import Workspace
from model_zoo.imitation import ERRORS, THRESHOLD
from model_zoo.savax.records import TrueStep, Truth


@dataclass(frozen=True)
class Accepted:
    comparison: Comparison
    split: Split | None
    """The imitation's take's."""
    demonstration: Clip
    imitation: Clip
    truth: Truth


def accepted_timelines(workspace: Workspace) -> list[Accepted]:
    """Return the comparisons whose steps are all accepted or imported, and which have one in the imitation."""
    found = []
    with workspace.project.read() as reader:
        store = Comparisons(reader)
        for comparison in store.all():
            segments = store.segments(comparison.id)
            if not is_accepted(segments):
                continue
            demo, imitation = footage_of(workspace, reader, comparison)
            take, truth = reader.take(imitation.view.take_id), truth_of(comparison, segments, imitation.length)
            if truth.steps and not take.removed:
                found.append(Accepted(comparison, take.split, demo.clip, imitation.clip, truth))
    return found


def truth_of(comparison: Comparison, segments: Sequence[Segment], length: float) -> Truth:
    return Truth(length, true_steps(segments), has_error(segments) or comparison.failed_somewhere)


def true_steps(segments: Sequence[Segment]) -> tuple[TrueStep, ...]:
    """An uncertain step is neither right nor wrong, so it is left out."""
    judged = ((span, segment.text, kind_at(segment, THRESHOLD)) for span, segment in along(segments, "span"))
    return tuple(TrueStep(*span, text, kind in ERRORS) for span, text, kind in judged if kind != "uncertain")


def has_error(segments: Sequence[Segment]) -> bool:
    return any(kind_at(segment, THRESHOLD) in ERRORS for segment in segments)
