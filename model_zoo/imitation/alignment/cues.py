"""The cues for a stretch of the imitation being a step, or none. A weighted sum of them is its log-odds.

A stretch runs from one edge to a later one, so each cue broadcasts to steps x edges x edges, or to edges x edges.
Time is counted in mean steps.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from model_zoo.imitation.alignment.likeness import PHASES, Likeness
from model_zoo.imitation.alignment.moments import Moments
from model_zoo.imitation.alignment.procedure import Procedure
from model_zoo.imitation.vectors import Floats, pool, smooth, standard, unit
from model_zoo.runtime.priority import give_way

Named = Iterator[tuple[str, Floats]]
_FINE_BLOCKS = 10
"""A step, in blocks, as the weights were fitted."""
_LENGTH_SLACK = 0.5
"""The log of a step's length may be so far off at little cost. Beyond it the cost grows only linearly."""
_CHANGE_STEPS = 0.15
"""A change is measured over so much time to either side."""
_BRIEF = 0.3
"""In a stretch much shorter than this, a fitted line would be mostly noise."""
_IMPLIED = 0.5
"""How much a rule counts that nobody has stated: people break those more often."""
_LEAST_IDLE = 0.03
"""Added to the share of time between steps, as a demonstration with none does not forbid it."""


@dataclass(frozen=True, eq=False)
class Cues:
    procedure: Procedure
    imitation: Moments
    edges: Floats
    """The places at which a step may begin or end. A block lies between two."""
    likeness: Likeness

    @property
    def widths(self) -> Floats:
        return (np.diff(self.edges) * len(self.procedure.steps) / len(self.imitation)).astype(np.float32)

    @property
    def crowding(self) -> float:
        """The log of how many more ways there are to put a boundary than there were in the fit."""
        return float(np.log(len(self.widths) / len(self.procedure.steps) / _FINE_BLOCKS))

    @property
    def length_ratios(self) -> Floats:
        """The log of each stretch's length against each step's usual one."""
        return np.log(self._lengths) - np.log(self._usual_lengths)

    @cached_property
    def progress(self) -> Floats:
        """How much of each step a stretch goes through, by a line fitted to the phase that each block is most like."""
        reached = (standard(self.likeness.phases, 2).argmax(1) / PHASES).astype(np.float32)
        times = self._running(np.ones_like(self.widths))
        block_middles, stretch_middles = (times[:-1] + times[1:]) / 2, (times[:, None] + times) / 2
        covariances = self._totals(reached * block_middles) - self._totals(reached) * stretch_middles
        return np.clip(12 * covariances / (self._lengths**2 + _BRIEF**2), -1, 1)

    @cached_property
    def _lengths(self) -> Floats:
        return np.maximum(self._totals(np.ones_like(self.widths)), 1e-3)

    @property
    def _usual_lengths(self) -> Floats:
        shares = self.likeness.shares[:-1, None, None]
        return np.maximum(shares * len(shares), np.median(self.widths), dtype=np.float32)

    def of_looks(self) -> Named:
        """Yield the cues that compare the imitation with the performances."""
        likeness = self.likeness
        yield "likeness", self._totals(_below_best(likeness.steps)[:, :-1].T)
        yield "balanced likeness", self._totals(_below_best(likeness.balanced)[:, :-1].T)
        yield "fit", _coverage(likeness.phases) - 1
        phases = standard(likeness.phases, 2)
        yield "coverage", _coverage(phases) - phases.max(2).mean()
        yield "direction", _in_turn(self._running(phases - phases.mean(1, keepdims=True)))
        yield "progress", self.progress
        yield "opening", np.pad(phases[:, 0], ((0, 0), (0, 1)))[:, :, None] - 1
        yield "closing", np.pad(phases[:, -1], ((0, 0), (1, 0)))[:, None, :] - 1
        yield "boundary", _at_both_ends(likeness.boundaries)

    def of_shape(self) -> Named:
        """Yield the cues that need no likeness between the videos."""
        ratios = self.length_ratios
        yield "step", np.ones((1, 1), np.float32)
        yield "usual length", np.log(self._usual_lengths)
        yield "length", ratios
        yield "odd length", np.sqrt(ratios**2 + _LENGTH_SLACK**2)
        yield "coherence", self._coherence()
        yield "change", _at_both_ends(self._changes())

    def of_gaps(self) -> Named:
        lengths = self._lengths
        yield "gap", np.ones_like(lengths)
        yield "idle time", lengths
        yield "idle likeness", self._totals(_below_best(self.likeness.balanced)[:, -1])
        yield "idle habit", lengths * float(np.log(self.likeness.shares[-1] + _LEAST_IDLE))

    def of_foreign_work(self) -> Named:
        lengths, best = self._lengths, self.likeness.steps.max(1)
        yield "foreign", np.ones_like(lengths)
        yield "foreign time", lengths
        yield "foreign odd length", np.abs(np.log(lengths))
        yield "foreign likeness", self._totals(best - np.median(best))
        yield "foreign fit", self._totals(best - np.median(best)) / np.maximum(lengths, 1 / PHASES)

    def of_order(self, undone: NDArray[np.bool_]) -> Named:
        """Take any number of sets of steps that are still to do. Yield cues for each step coming next."""
        unmet, stated = (undone @ rules.T.astype(float) for rules in (self.procedure.needs, self.procedure.stated))
        yield "unusual order", np.log1p(undone @ self.procedure.follows.T)
        yield "unmet needs", np.maximum(np.sqrt(stated), _IMPLIED * np.sqrt(unmet))
        yield "any unmet need", np.maximum(stated > 0, _IMPLIED * (unmet > 0))

    def _running(self, values: Floats) -> Floats:
        return np.insert(np.cumsum(values * self.widths, -1), 0, 0, -1).astype(np.float32)

    def _totals(self, values: Floats) -> Floats:
        running = self._running(values)
        return running[..., None, :] - running[..., :, None]

    def _coherence(self) -> Floats:
        """Return less the scatter of a stretch about its own mean, which is low where it shows one thing."""
        blocks, lengths = pool(self.imitation.rows, self.edges), self._lengths
        sums = self._running(blocks.T).T
        products = sums @ sums.T
        squares = np.diag(products)[:, None] + np.diag(products) - 2 * products
        return np.triu(squares / lengths - lengths * (blocks**2).sum(1).mean())

    def _changes(self) -> Floats:
        rows = self.imitation.rows
        reach = max(_CHANGE_STEPS * len(rows) / len(self.procedure.steps), 1)
        soft, places = unit(smooth(rows, reach / 3)), np.clip([self.edges - reach / 2, self.edges + reach / 2], 0, None)
        before, after = soft[np.minimum(places.astype(np.intp), len(rows) - 1)]
        return standard(-(before * after).sum(1))


def weighed(cues: Named, weights: dict[str, float]) -> Floats:
    total: Floats = np.zeros((), np.float32)
    for name, values in cues:
        give_way()
        total = total + np.float32(weights[name]) * values
    return total


def _below_best(scores: Floats) -> Floats:
    """Measure from each block's best step, which keeps the odds of a long video within range."""
    return scores - scores[:, :-1].max(1, keepdims=True)


def _at_both_ends(values: Floats) -> Floats:
    return (values[:, None] + values).astype(np.float32)


def _in_turn(running: Floats) -> Floats:
    """Cut each stretch into equal parts, and add up each part's likeness to the phase that is due in it."""
    edges = np.arange(running.shape[-1])
    total = running[:, -1, None, :] - running[:, 0, :, None]
    for phase in range(1, PHASES):
        cuts = (edges[:, None] * (PHASES - phase) + edges * phase + PHASES // 2) // PHASES
        total += (running[:, phase - 1] - running[:, phase])[:, cuts]
    return total


def _coverage(phases: Floats) -> Floats:
    """Return the mean, over a step's phases, of each one's best match within the stretch."""
    count, _, blocks = phases.shape
    coverage = np.zeros((count, blocks + 1, blocks + 1), np.float32)
    for start in range(blocks):
        give_way()
        coverage[:, start, start + 1 :] = np.maximum.accumulate(phases[..., start:], -1).mean(1)
    return coverage
