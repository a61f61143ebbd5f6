"""Fits the weights of the cues by which `zeroshot` finds steps, and prints them as `weights.json` holds them.

It is a conditional random field: each weight moves until its cue is as strong in the drawn timelines as in the true.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks import cooking_edits
from benchmarks.cooking_data import TUNED_ON, pairs, recordings
from benchmarks.cooking_edits import Case
from model_zoo.imitation import UNGUIDED
from model_zoo.imitation.alignment.aligner import prepared
from model_zoo.imitation.alignment.anchors import Anchors, anchors_of
from model_zoo.imitation.alignment.appearance import WEIGHTS, Table, blend_of, cues_of, stretches_of
from model_zoo.imitation.alignment.chances import FOREIGN, IDLE, REPEAT
from model_zoo.imitation.alignment.cues import Cues
from model_zoo.imitation.alignment.lattice import Draws
from model_zoo.imitation.alignment.procedure import answered_by
from model_zoo.imitation.spans import span_in_imitation

_EDITS = 210
_EPOCHS = 3
_RATE = 0.02
"""As a share of each weight, or of 1 if it is smaller."""
_SHRINKAGE = 0.008
"""Of the other columns towards the first. Easy cases can be got right every time, so theirs would grow for ever."""
_MEMORY = 0.99
"""Of the running mean square of the gradients."""


@dataclass(frozen=True)
class Lesson:
    cues: Cues
    anchors: Anchors
    truth: Draws
    real: bool


def main(data: Path) -> None:
    table = fit([lesson_of(case) for case in cases(data)], WEIGHTS)
    print("{\n" + ",\n".join(f"  {json.dumps(name)}: {np.round(table[name], 2).tolist()}" for name in table) + "\n}")


def cases(data: Path) -> list[Case]:
    own = [each for each in recordings(data) if each.recipe in TUNED_ON]
    real = [Case(a.features, a.demo_steps(), b.features, b.corrected(a).steps, True) for a, b in pairs(own, len(own))]
    return [*real, *cooking_edits.edited(own, _EDITS)]


def fit(lessons: Sequence[Lesson], start: Table) -> Table:
    names, weights = list(start), np.array(list(start.values()))
    of_extras = np.array([name.startswith(("foreign", "repeat")) for name in names])
    of_habits = np.isin(names, ["flawless", *dict(lessons[0].cues.of_order(lessons[0].truth.done))])
    random, squares, total = np.random.default_rng(0), np.zeros_like(weights), _EPOCHS * len(lessons)
    for done, number in enumerate(random.permutation(total) % len(lessons), 1):
        lesson = lessons[number]
        stretches = stretches_of(lesson.cues, dict(zip(names, weights.tolist(), strict=True)))
        draws = stretches.draw(lesson.anchors, lesson.cues.procedure)
        true, drawn = _strengths(lesson.cues, [lesson.truth, draws])
        lacking = np.array([true[name] - drawn[name] for name in names])
        gradient = np.outer(lacking, blend_of(lesson.cues))
        departures = np.column_stack([weights[:, 1] - weights[:, 0], weights[:, 2]])
        gradient[:, 1:] -= _SHRINKAGE * departures / np.maximum(np.abs(weights[:, :1]), 1) ** 2
        # What another person's work is like, and which mistakes people make, is learnt only from the real thing.
        gradient[~of_extras, 0] *= lesson.real
        gradient[of_habits] = np.outer(lacking[of_habits], [1, 1, 0]) * lesson.real
        squares = _MEMORY * squares + (1 - _MEMORY) * gradient**2
        usual = np.sqrt(squares / (1 - _MEMORY**done)) + 1e-6
        weights += _RATE * (1 - done / total) * np.maximum(np.abs(weights), 1) * np.clip(gradient / usual, -4, 4)
    return dict(zip(names, weights.tolist(), strict=True))


def lesson_of(case: Case) -> Lesson:
    procedure, imitation = prepared(case.demonstration, case.imitation, case.steps, UNGUIDED)
    anchors = anchors_of(case.steps, imitation, UNGUIDED)
    count, last = len(case.steps), len(anchors.edges) - 1
    starts, ends = np.zeros((2, 1, count), np.intp)
    interludes, order, edge = np.zeros((3, 1, 2 * count + 1, 2), np.intp), [], 0
    for turn, step in enumerate(step for step in case.truth if step.start is not None):
        start, end = np.abs(anchors.edges[:, None] - imitation.place_of(span_in_imitation(step))).argmin(0)
        start = min(start, last - 1)
        interludes[IDLE, 0, turn], edge = (edge, start), max(end, start + 1)
        if step.kind == "extra":
            interludes[REPEAT if step.text == cooking_edits.REPEAT else FOREIGN, 0, turn] = start, edge
        elif (number := answered_by(case.steps, step)[0]) not in order:
            starts[0, number], ends[0, number] = start, edge
            order.append(number)
    interludes[IDLE, 0, -1] = edge, last
    for number in sorted(set(range(count)) - set(order)):
        # A missed step takes its turn where it upsets the order least.
        upsets = np.cumsum([0, *np.sign(np.array(order) - number)])
        order.insert(int(upsets.argmin()), number)
    truth = Draws(starts, ends, np.argsort(order)[None], interludes)
    return Lesson(cues_of(procedure, imitation, anchors.edges), anchors, truth, case.real)


def _strengths(cues: Cues, timelines: Sequence[Draws]) -> list[dict[str, float]]:
    """Return the mean total of each cue in each set of timelines."""
    count, edges = len(cues.procedure.steps), len(cues.edges)
    of_steps = [*cues.of_looks(), *cues.of_shape()]
    of_interludes = {IDLE: list(cues.of_gaps()), FOREIGN: list(cues.of_foreign_work())}
    strengths = []
    for draws in timelines:
        totals = {}
        happen = draws.interludes[..., 1] > draws.interludes[..., 0]
        for name, values in of_steps:
            values = np.broadcast_to(values, (count, edges, edges))
            totals[name] = values[np.arange(count), draws.starts, draws.ends][draws.done].sum()
        for kind, named in of_interludes.items():
            totals |= {name: values[*draws.interludes[kind][happen[kind]].T].sum() for name, values in named}
        totals["flawless"] = draws.flawless(cues.procedure.needs).sum()
        totals["repeat"] = happen[REPEAT].sum()
        for name, values in cues.of_order(draws.ranks[:, None] > draws.ranks[:, :, None]):
            totals[name] = np.trace(values, 0, 1, 2).sum()
        strengths.append({name: total / len(draws.ranks) for name, total in totals.items()})
    return strengths
