"""What the demonstration and the corrected timelines say of a procedure: how its steps look, last and are ordered."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from model_zoo.imitation.alignment.moments import Moments
from model_zoo.imitation.spans import Span
from model_zoo.imitation.timeline import DemoStep, Step
from model_zoo.imitation.vectors import Floats


@dataclass(frozen=True, eq=False)
class Performance:
    """The demonstration, or an example."""

    moments: Moments
    spans: dict[int, Span]
    """The seconds of each step that it is known to have."""
    idle: NDArray[np.bool_]
    """The moments that are known to be in no step."""
    in_turn: frozenset[int]
    """The steps that were called right. One called wrong may have been out of order too."""


@dataclass(frozen=True, eq=False)
class Procedure:
    steps: Sequence[DemoStep]
    performances: Sequence[Performance]
    """The demonstration comes first."""
    needs: NDArray[np.bool_]
    """Steps x steps: whether the first may only be done after the second."""
    follows: Floats
    """Steps x steps: how surely the first is done after the second, allowed or not. 0 if as often before."""

    @property
    def stated(self) -> NDArray[np.bool_]:
        """Those of `needs` that a person has stated. The others are only how the demonstration happens to go."""
        return self.needs & np.array([[step.after is not None] for step in self.steps])


def procedure_of(
    steps: Sequence[DemoStep], demonstration: Moments, examples: Sequence[tuple[Moments, Sequence[Step]]]
) -> Procedure:
    """An order that a person has called right in any example is allowed."""
    as_shown = [Step("ok", step.start, step.end, step.start, step.end, 0, step.text) for step in steps]
    performances = [_performance(steps, *each) for each in ((demonstration, as_shown), *examples)]
    needs, votes, voters = required_order(steps), np.zeros((len(steps),) * 2), np.zeros((len(steps),) * 2)
    for performance in performances:
        starts = np.array([performance.spans.get(number, (np.nan,))[0] for number in range(len(steps))])
        later = starts[:, None] > starts
        in_turn = np.isin(np.arange(len(steps)), list(performance.in_turn))
        needs &= ~(later.T & np.outer(in_turn, in_turn))
        votes += later.astype(int) - later.T
        voters += later | later.T
    return Procedure(steps, performances, needs, np.maximum(votes, 0) / np.maximum(voters, 1))


def required_order(steps: Sequence[DemoStep]) -> NDArray[np.bool_]:
    """Return steps x steps: whether the first needs the second, directly or through others."""
    needs = np.zeros((len(steps),) * 2, bool)
    for number, step in enumerate(steps):
        needs[number, list(range(number) if step.after is None else step.after)] = True
    for through in range(len(steps)):
        needs |= np.outer(needs[:, through], needs[through])
    return needs & ~np.eye(len(steps), dtype=bool)


def answered_by(steps: Sequence[DemoStep], step: Step) -> list[int]:
    """Return the procedure's steps that a timeline's step answers, the main one first.

    There can be several, or none, as the procedure may have been edited since.
    """
    if step.demo_start is None or step.demo_end is None:
        return []
    starts, ends = np.array([(each.start, each.end) for each in steps]).T
    shared = np.minimum(ends, step.demo_end) - np.maximum(starts, step.demo_start)
    mostly = 2 * shared > np.minimum(ends - starts, step.demo_end - step.demo_start)
    return [number for number in np.argsort(-shared, kind="stable").tolist() if mostly[number]]


def _performance(steps: Sequence[DemoStep], moments: Moments, timeline: Sequence[Step]) -> Performance:
    spans: dict[int, Span] = {}
    idle, settled, in_turn = np.ones(len(moments), bool), set(), set()
    for step in timeline:
        settled.update(answered := answered_by(steps, step))
        if step.start is None or step.end is None:
            continue
        idle[moments.within(step.start, step.end)] = False
        if len(answered) == 1 and answered[0] not in spans:
            spans[answered[0]] = step.start, step.end
            if step.kind == "ok":
                in_turn.add(answered[0])
    # In a timeline that is only partly corrected, the rest of the time may hold any step.
    return Performance(moments, spans, idle & (len(settled) == len(steps)), frozenset(in_turn))
