"""Asks the detector about one comparison, with all that people have said, and stores its answer."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from app.project.comparisons import Comparison, Comparisons
from app.project.procedures import Procedures, unnamed
from app.project.segments import Segment
from app.project.timelines import ANALYSIS, REALIGNMENT
from app.workflows.compare import guidance, steps, suggestions
from app.workflows.compare.segments import Side
from app.workflows.runtime.workspace import Workspace
from model_zoo.imitation import Detector, Features, Timeline
from model_zoo.runtime.priority import give_way


@dataclass(frozen=True)
class Judge:
    workspace: Workspace
    comparison: Comparison
    detector: Detector
    demonstration: Features
    imitation: Features

    def analyse(self) -> None:
        """Replace the suggestions, as a step to undo. Those that were deleted come back."""
        self._find_procedure()
        while not self._answer(ANALYSIS, None):
            give_way()

    def realign(self, held: int | None) -> None:
        """Replace the suggestions but for the `held` one, as part of the last step to undo."""
        while not self._answer(REALIGNMENT, held):
            give_way()

    def _find_procedure(self) -> None:
        with self.workspace.project.read() as reader:
            if Comparisons(reader).procedure(self.comparison.id).steps:
                return
        found, name = self.detector.find_steps(self.demonstration), self.detector.name
        with self.workspace.project.write() as writer:
            versions = Comparisons(writer).procedures(self.comparison.id)
            if not (procedure := versions.get()).steps:
                listed = steps.listed(found, (), versions.new_ids())
                named = [replace(each, named_by=name) if each.text else each for each in listed]
                # If a person has deleted every step, these are undone with that.
                versions.put(named, name, procedure.revision)

    def _answer(self, label: str, held_id: int | None) -> bool:
        """Return False if a person has changed something meanwhile, and nothing was stored."""
        with self.workspace.project.read() as reader:
            said = guidance.said_of(reader, self.comparison)
        held = [each for each in said.segments if each.id == held_id and not each.accepted]
        lengths: dict[Side, float] = {"span": self.imitation.duration, "demo_span": self.demonstration.duration}
        given = guidance.given(self.workspace, self.detector, said, lengths, held)
        answer = self.detector.compare(self.demonstration, self.imitation, given.steps, given.guidance)
        answer = suggestions.as_shown_right(answer) if self.comparison.demonstrates else answer
        give_way()
        with self.workspace.project.write() as writer:
            store, key = Comparisons(writer), self.comparison.id
            if guidance.said_of(writer, self.comparison, with_examples=False).own != said.own:
                return False
            store.put_detection(key, answer, given.guided, given.basis)
            _keep_names(store.procedures(key), answer)
            self._revise(store, answer, label, {each.id for each in held})
        return True

    def _revise(self, store: Comparisons, answer: Timeline, label: str, held: set[int]) -> None:
        key = self.comparison.id
        before, procedure, hints = store.segments(key), store.procedure(key), store.hints(key)
        if label == ANALYSIS:
            hints = replace(hints, dismissed=())
        elif store.to_redo(key) and not _has_stale_steps(before, procedure.labels()):
            return  # Undo has brought these suggestions back, and a revision would be the end of redo.
        settled = [each for each in before if each.accepted or each.id in held]
        after = suggestions.merged(settled, before, answer, procedure, hints.dismissed, store.new_id(key))
        # The same answer again is no revision either.
        if after != before:
            store.revise(key, after, answer.detector, label, hints=hints)


def _has_stale_steps(segments: list[Segment], step_ids: Collection[int]) -> bool:
    """Whether a suggestion is for a step that the procedure no longer has."""
    return any(each.step_id and each.step_id not in step_ids for each in segments if not each.accepted)


def _keep_names(versions: Procedures, answer: Timeline) -> None:
    """The detector names the steps that were given with no text."""
    names, final = {(step.demo_start, step.demo_end): step.text for step in answer.steps}, versions.finally_named()
    for number, step in enumerate(versions.get().steps, 1):
        name = names.get(step.span)
        if name and name not in (step.text, unnamed(number)) and not step.own_text and step.id not in final:
            versions.name(step.id, name, answer.detector, final=False)
