"""Turns chances into a timeline's steps, each with its score and, if it is flagged, the reason."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from model_zoo.imitation.alignment.anchors import Anchors
from model_zoo.imitation.alignment.chances import FOREIGN, REPEAT, Chances, best_stretches, score_of
from model_zoo.imitation.timeline import THRESHOLD, DemoStep, Evidence, Kind, Step
from model_zoo.imitation.vectors import Indices

_SURE = 0.35
"""A step is `uncertain` if it has less chance than this, on average, of being where it is put."""
_SUSPECT = 0.4
"""Extra work is listed from this score."""
_HURRIED, _MAYBE = 0.35, 0.2
"""A step is also `uncertain` if it takes less than this share of its time, and scores this for being missed."""
_LONGEST_NAME = 60


@dataclass(frozen=True, eq=False)
class Findings:
    steps: Sequence[DemoStep]
    chances: Chances
    anchors: Anchors
    repeated: Indices
    doubtful: bool
    """The videos are too unlike for anything to be sure but what a person has pinned."""

    def listed(self) -> list[Step]:
        """Return the steps that no person has settled, in no order."""
        chances, anchors = self.chances, self.anchors
        done = (score_of(chances.missed) < THRESHOLD) & anchors.allowed[:-1].any(1)
        stretches = best_stretches(chances, np.flatnonzero(done).tolist(), anchors.allowed)
        found = [
            self._done(number, stretches) if number in stretches else self._missed(number)
            for number in range(len(self.steps))
            if number not in anchors.settled
        ]
        if self.doubtful:
            pinned = {self.steps[number].start for number, _, _ in anchors.pins}
            return [_as_guess(step, step.demo_start in pinned) for step in found]
        return [*found, *self._extras(stretches)]

    def _missed(self, number: int) -> Step:
        step = self.steps[number]
        evidence = Evidence("No part of the imitation fits this step.", None, (step.start + step.end) / 2)
        score = float(score_of(self.chances.missed)[number])
        return Step("missed", None, None, step.start, step.end, score, step.text, evidence)

    def _done(self, number: int, stretches: dict[int, tuple[int, int]]) -> Step:
        step, (first, last) = self.steps[number], stretches[number]
        start, end = self.anchors.times[[first, last]].tolist()
        found = Step("ok", start, end, step.start, step.end, 0, step.text)
        middles = (start + end) / 2, (step.start + step.end) / 2
        missed, moved = (float(score_of(each)[number]) for each in (self.chances.missed, self.chances.out_of_order))
        broken = self._broken_rule(number, stretches)
        if broken and moved >= THRESHOLD:
            return replace(found, kind="out_of_order", error_score=moved, evidence=Evidence(broken, *middles))
        squeezed = missed > _MAYBE and self._paces(stretches)[number] < _HURRIED
        if squeezed or self.chances.steps[number, first:last].mean() < _SURE:
            reason = (
                "It may have been left out." if squeezed or missed > _SUSPECT else "It could as well lie elsewhere."
            )
            score = max(missed, moved if broken else 0)
            return replace(found, kind="uncertain", error_score=score, evidence=Evidence(reason, *middles))
        if broken and moved > missed:
            return replace(found, error_score=moved, evidence=Evidence(broken, *middles))
        return replace(found, error_score=missed, evidence=Evidence("Its place is not sure.", *middles))

    def _paces(self, stretches: dict[int, tuple[int, int]]) -> dict[int, float]:
        """Return each step's length against the demonstration's, as a share of the median of those."""
        seconds = np.diff(self.anchors.times[list(stretches.values())])[:, 0]
        ratios = seconds / [self.steps[number].end - self.steps[number].start for number in stretches]
        return dict(zip(stretches, ratios / np.median(ratios), strict=True))

    def _broken_rule(self, number: int, stretches: dict[int, tuple[int, int]]) -> str:
        """Name the likeliest rule that the step breaks where it is shown."""
        early, rules = self.chances.too_early, [(0.0, "")]
        for other, stretch in stretches.items():
            if stretch > stretches[number] and early[number, other]:
                rules.append((early[number, other], f"It was done before {self._name(other)}, which must come first."))
            elif stretch < stretches[number] and early[other, number]:
                rules.append((early[other, number], f"It was done after {self._name(other)}, but must come first."))
        return max(rules)[1]

    def _extras(self, stretches: dict[int, tuple[int, int]]) -> Iterator[Step]:
        interludes = self.chances.interludes
        scores = score_of(interludes[REPEAT] + interludes[FOREIGN])
        free = ~self.anchors.taken
        for first, last in stretches.values():
            free[first:last] = False
        changes = np.flatnonzero(np.diff(free & (scores >= _SUSPECT), prepend=False, append=False)).tolist()
        for first, last in zip(changes[::2], changes[1::2], strict=True):
            if self._borders_accepted_extra(first, last):
                continue
            start, end = self.anchors.times[[first, last]].tolist()
            score = float(min(scores[first:last].max(), 1))
            kind: Kind = "extra" if score >= THRESHOLD else "uncertain"
            if interludes[REPEAT, first:last].sum() > interludes[FOREIGN, first:last].sum():
                step = self.steps[number := self.repeated[first, last]]
                reason = f"It looks like {self._name(number)}, which is also done at another time."
                text, demo_time = f"Again: {step.text or self._name(number)}", (step.start + step.end) / 2
            # What comes before the procedure or after it is no part of it.
            elif not free[:first].all() and not free[last:].all():
                text, demo_time, reason = "", None, "It looks like no step of the procedure."
            else:
                continue
            yield Step(kind, start, end, None, None, score, text, Evidence(reason, (start + end) / 2, demo_time))

    def _borders_accepted_extra(self, first: int, last: int) -> bool:
        """A person has said where that ends."""
        extra = self.anchors.taken & self.anchors.allowed[-1]
        return bool(extra[max(first - 1, 0) : last + 1].any())

    def _name(self, number: int) -> str:
        step = self.steps[number]
        if not step.text:
            return f"the step shown at {int(step.start // 60)}:{int(step.start % 60):02}"
        return f"“{step.text[: _LONGEST_NAME - 1]}…”" if len(step.text) > _LONGEST_NAME else f"“{step.text}”"


def _as_guess(step: Step, pinned: bool) -> Step:
    if pinned:
        return step
    evidence = step.evidence and replace(step.evidence, reason="The videos are too unlike to tell where it is.")
    return replace(step, kind="uncertain", error_score=THRESHOLD, evidence=evidence)


def in_order(steps: Sequence[Step]) -> list[Step]:
    """Return them in the imitation's order, each missed step after the one that it follows in the demonstration."""
    due, last = {}, 0.0
    for step in sorted((each for each in steps if each.demo_start is not None), key=lambda each: each.demo_start or 0):
        last = due[step] = last if step.end is None else step.end
    return sorted(steps, key=lambda step: (due[step], 0, step.demo_start) if step.start is None else (step.start, 1, 0))
