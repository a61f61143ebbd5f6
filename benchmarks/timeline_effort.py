"""The actions that a simulated person needs to reach a right timeline, against making it by hand.

The person sees the truth, and has the Imitation tab's actions. Each click, drag or key counts once; looking is free.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks import people_cases
from benchmarks.cooking_data import TUNED_ON, pairs, recordings
from benchmarks.edits import features_of
from model_zoo import load_detector
from model_zoo.imitation import Example, Guidance, Pin, Step, Timeline
from model_zoo.imitation.spans import overlap, span_in_demonstration, span_in_imitation
from model_zoo.imitation.zeroshot import ZeroShot

Compare = Callable[[Guidance], Timeline]
_LEAST_IOU = 0.7
"""From which a step is in the right place."""
_SELECT = 1
"""A step is selected before a key or Shift+drag acts on it. A boundary or a pin is dragged directly."""
_EXAMPLES = 8


def main(data: Path) -> None:
    everything, stored = recordings(data), ZeroShot()
    held_out = [pair for pair in pairs(everything, 1) if pair[0].recipe not in TUNED_ON]
    for count in 0, _EXAMPLES:
        people = []
        for shown, tried in held_out:
            others = [each for each in everything if each.recipe == shown.recipe and each not in (shown, tried)]
            compare = partial(stored.compare, shown.features, tried.features, shown.demo_steps())
            examples = [each.corrected(shown) for each in others[:count]]
            people.append(Person(compare, tried.corrected(shown).steps, examples))
        _report(f"Cooking, held out, with {count} corrected timelines", people)

    detector, people = load_detector("zeroshot"), []
    cases = people_cases.recut()
    cameras = len(people_cases.CAMERAS)
    # Each imitation once, against the cameras in turn.
    for case in (cases[number * cameras + number % cameras] for number in range(len(cases) // cameras)):
        demonstration, imitation = (features_of(detector, data, edit) for edit in (case.demonstration, case.imitation))
        people.append(Person(partial(detector.compare, demonstration, imitation, case.steps), case.truth))
    _report("People, exo to ego", people)


def by_hand(truth: Sequence[Step]) -> int:
    """Placing a step accepts it, and the tab sees by itself that it is out of order."""
    return sum({"extra": 1, "wrong": _SELECT + 2}.get(step.kind, _SELECT + 1) for step in truth)


@dataclass
class Person:
    """Mends the first fault, looks at what the detector makes of that, and so on. Then accepts all with one key."""

    compare: Compare
    truth: Sequence[Step]
    examples: Sequence[Example] = ()
    accepted: list[Step] = field(default_factory=list)
    pins: dict[Step, Pin] = field(default_factory=dict)
    deleted: list[Step] = field(default_factory=list)

    def __post_init__(self) -> None:
        # A step that the labels have twice is one step of the procedure, and the second time extra.
        firsts = {step.demo_start: step for step in reversed(self.truth)}
        self.truth = [
            step if firsts[step.demo_start] is step else replace(step, kind="extra", demo_start=None, demo_end=None)
            for step in self.truth
        ]

    def correct(self) -> int:
        actions = 1
        while cost := self._mend(self.compare(Guidance(list(self.pins.values()), self.accepted, self.examples)).steps):
            actions += cost
        return actions

    def _mend(self, steps: Sequence[Step]) -> int:
        answers = {true: _answer(true, steps) for true in self.truth}
        for true, step in answers.items():
            if step is None or _iou(step, true) < _LEAST_IOU:
                return self._place(true, step)
        for true, step in answers.items():
            if step and step.kind != true.kind:
                self._accept(replace(step, kind=true.kind))
                return _SELECT + 1
        for step in steps:
            unwanted = step.demo_start is None and step not in answers.values()
            if unwanted and not any(_iou(step, gone) for gone in self.deleted):
                self.deleted.append(step)
                return _SELECT + 1
        return 0

    def _place(self, true: Step, step: Step | None) -> int:
        if step and _iou(step, true):
            for moved in replace(step, start=true.start), replace(step, end=true.end):
                if _iou(moved, true) >= _LEAST_IOU and not self._collides(moved):
                    self._accept(moved)
                    return 1
        elif true not in self.pins and true.kind not in ("missed", "extra"):
            self.pins[true] = Pin(sum(span_in_imitation(true)) / 2, sum(span_in_demonstration(true)) / 2)
            return 1
        self._accept(true)
        return by_hand([true])

    def _accept(self, step: Step) -> None:
        """Whatever else was accepted there gives way."""
        others = [each for each in self.accepted if each is not _answer(step, self.accepted)]
        self.accepted = [*(_clear_of(each, step) for each in others), step]

    def _collides(self, step: Step) -> bool:
        return any(_iou(step, each) for each in self.accepted if each.demo_start != step.demo_start)


def _answer(true: Step, steps: Sequence[Step]) -> Step | None:
    own = [step for step in steps if step.demo_start == true.demo_start]
    return next((step for step in own if true.demo_start is not None or _iou(step, true) >= _LEAST_IOU), None)


def _clear_of(step: Step, other: Step) -> Step:
    if step.start is None or other.start is None or not _iou(step, other):
        return step
    return replace(step, end=other.start) if step.start < other.start else replace(step, start=other.end)


def _iou(first: Step, second: Step) -> float:
    """Two missed steps agree."""
    if first.start is None or second.start is None:
        return float(first.start == second.start and first.demo_start == second.demo_start)
    return overlap(span_in_imitation(first), span_in_imitation(second))


def _report(title: str, people: Iterable[Person]) -> None:
    counts = np.array([(person.correct(), by_hand(person.truth)) for person in people])
    ours, theirs = counts.mean(0)
    print(f"{title}: {len(counts)} timelines, {ours:.1f} actions each, by hand {theirs:.1f}: {ours / theirs:.0%}")
