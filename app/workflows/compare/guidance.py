"""What people have said that bears on a comparison, and its form for a detector."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

from app.errors import UserError
from app.formats.words import counted, some_of
from app.project import Reader
from app.project.comparisons import Basis, Comparison, Comparisons
from app.project.procedures import Procedure
from app.project.segments import Segment
from app.workflows.compare import memory
from app.workflows.compare.segments import Side, in_order, is_accepted, to_step
from app.workflows.runtime.workspace import Workspace
from model_zoo.imitation import DemoStep, Detector, Example, Guidance, Pin

MOST_EXAMPLES = 8
"""More would gain little, and slow each pin."""
_CONSIDERED = 3 * MOST_EXAMPLES


@dataclass(frozen=True)
class Corrected:
    """Another comparison of the demonstration, and its accepted steps."""

    comparison: Comparison
    accepted: list[Segment]
    finished: bool


@dataclass(frozen=True)
class Said:
    procedure: Procedure
    segments: list[Segment]
    pins: tuple[Pin, ...]
    others: list[Corrected]

    @property
    def accepted(self) -> list[Segment]:
        return [each for each in self.segments if each.accepted]

    @property
    def own(self) -> object:
        """An answer is of no use once this has changed."""
        return self.procedure.demo_steps(), [step.id for step in self.procedure.steps], self.pins, _gist(self.accepted)

    @property
    def digest(self) -> str:
        return hashlib.sha256(repr((self.own, [_gist(each.accepted) for each in self.others])).encode()).hexdigest()


@dataclass(frozen=True)
class Given:
    steps: list[DemoStep]
    guidance: Guidance
    basis: Basis
    guided: bool
    """Whether any of it is a person's."""


def said_of(reader: Reader, comparison: Comparison, with_examples: bool = True) -> Said:
    store = Comparisons(reader)
    examples = examples_of(reader, comparison.demonstration_id) if with_examples else []
    others = [each for each in examples if each.comparison.id != comparison.id]
    own = store.procedure(comparison.id), store.segments(comparison.id), store.hints(comparison.id).pins
    return Said(*own, others[:MOST_EXAMPLES])


def examples_of(reader: Reader, demonstration_id: int) -> list[Corrected]:
    """Return finished timelines first, further demonstrations before the rest, and else the last changed."""
    store, found = Comparisons(reader), []
    for comparison in store.corrected(demonstration_id, _CONSIDERED):
        segments = in_order(store.segments(comparison.id))
        accepted = [each for each in segments if each.accepted]
        if any(each.span and each.demo_span for each in accepted):
            found.append(Corrected(comparison, accepted, is_accepted(segments)))
    return sorted(found, key=lambda each: (not each.finished, not each.comparison.demonstrates))


def given(
    workspace: Workspace, detector: Detector, said: Said, lengths: dict[Side, float], held: Sequence[Segment]
) -> Given:
    """`held` are suggestions that must stay as they are. An example counts if its features need no encoding."""
    # A video may have been relinked to a shorter one.
    shown = said.procedure.begun_before(lengths["demo_span"])
    examples = [(each.comparison.name, found) for each in said.others if (found := _example(workspace, detector, each))]
    settled = [to_step(each) for each in in_order(said.segments) if each.accepted or each in held]
    pins = tuple(
        pin for pin in said.pins if 0 <= pin.time <= lengths["span"] and 0 <= pin.demo_time <= lengths["demo_span"]
    )
    guidance = Guidance(pins, settled, [example for _, example in examples])
    sentence = _sentence(said, detector.name, [name for name, _ in examples])
    guided = bool(said.procedure.revision or said.pins or settled or examples)
    return Given(shown.demo_steps(), guidance, Basis(said.digest, sentence), guided)


def _example(workspace: Workspace, detector: Detector, other: Corrected) -> Example | None:
    with workspace.project.read() as reader:
        clip = workspace.clip(reader.view(other.comparison.imitation_id))
    try:
        features = memory.at_hand(workspace, detector, clip)
    except UserError:
        return None  # Its video has moved, which is no fault of this comparison.
    return Example(features, [to_step(each) for each in other.accepted]) if features else None


def _sentence(said: Said, detector: str, examples: Sequence[str]) -> str:
    procedure = said.procedure
    steps = counted(len(procedure.steps), "step")
    whose = "of its own" if procedure.author == detector else f"by {procedure.author}"
    parts = {
        f"{steps} {whose}": len(procedure.steps),
        counted(len(said.pins), "pin"): len(said.pins),
        counted(len(said.accepted), "accepted step"): len(said.accepted),
        f"{counted(len(examples), 'example')} ({some_of(examples)})": len(examples),
    }
    drawn_on = ", ".join(part for part, count in parts.items() if count)
    sentence = f"The detector drew on {drawn_on or 'the two videos alone'}."
    if unread := len(said.others) - len(examples):
        sentence += f" Left out: {counted(unread, 'example')} whose video has not been read."
    return sentence


def _gist(segments: Sequence[Segment]) -> list[object]:
    return [(each.kind, each.span, each.demo_span) for each in segments]
