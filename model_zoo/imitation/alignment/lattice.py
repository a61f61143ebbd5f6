"""Draws timelines from a semi-Markov model in which each step is done at most once, in any order.

A state is a set of steps that are behind, with its odds of ending at each edge. There are too many sets, so only the
likeliest of each size are kept. Timelines are then drawn backwards through them, each in proportion to its odds.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from model_zoo.imitation.vectors import Floats, Indices
from model_zoo.runtime.priority import give_way

OrderScore = Callable[[NDArray[np.bool_]], Floats]
"""From sets x steps that are still to do, to the log-odds of each coming next."""
DRAWS = 400
_BEAM = 64
"""The moves kept from the sets of one size to the next."""
_NEGLIGIBLE = 1e-9
_LOG_RANGE = 80
"""What float32 holds."""


@dataclass(frozen=True, eq=False)
class Draws:
    """A step or an interlude that does not happen ends where it starts."""

    starts: Indices
    ends: Indices
    ranks: Indices
    """Each is draws x steps. The first two are edges."""
    interludes: Indices
    """Kinds x draws x (steps + 1) x 2: the edges of each interlude, at the start and after each step in turn."""

    @property
    def done(self) -> NDArray[np.bool_]:
        return self.ends > self.starts

    def too_early(self, needs: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Return draws x steps x steps: whether the first is done before the second, which it needs."""
        return (self.starts[:, :, None] < self.starts[:, None]) & needs & self.done[:, :, None] & self.done[:, None]

    def flawless(self, needs: NDArray[np.bool_]) -> NDArray[np.bool_]:
        return np.logical_and(self.done.all(1), ~self.too_early(needs).any((1, 2)))

    def resampled(self, odds: Floats) -> "Draws":
        """Return as many draws, each about as often as its odds say."""
        chosen = (odds.cumsum() / odds.sum()).searchsorted((np.arange(len(odds)) + 0.5) / len(odds))
        return Draws(self.starts[chosen], self.ends[chosen], self.ranks[chosen], self.interludes[:, chosen])


@dataclass(frozen=True, eq=False)
class _Level:
    """Moves that each add a step to a set."""

    parents: Indices
    steps: Indices
    children: Indices
    before: Floats
    after: Floats
    """Moves x edges: the odds of its starting and of its ending at each."""


def odds_of(scores: Floats) -> Floats:
    """Turn log-odds from edge to edge into odds. Only minus infinity rules a stretch out."""
    return np.triu(np.exp(np.clip(scores, -_LOG_RANGE, _LOG_RANGE), dtype=np.float32) * (scores > -np.inf))


def draw(steps: Floats, interludes: Floats, order: OrderScore) -> Draws:
    """Take odds from edge to edge, for each step and each kind of interlude. The diagonal is for leaving it out.

    Before the first step and after each one, every kind of interlude may happen, in the order given.
    """
    count, edges, _ = steps.shape
    interludes = interludes.astype(float)
    between = np.linalg.multi_dot([np.eye(edges), *interludes])
    outlooks = _outlooks(steps.mean(0, float), between, count)
    prospects = np.array([step @ outlooks.T for step in steps])
    odds, undone, levels = between[:1], np.ones((1, count), bool), []
    for left in reversed(range(count)):
        give_way()
        turn = np.exp(order(undone)) * undone
        level, undone = _advance(steps, odds, undone, turn, prospects[:, :, left].T)
        odds = _by_child(level) @ between
        odds /= odds.max()
        levels.append(level)
    return _backwards(steps, interludes, levels)


def _outlooks(any_step: Floats, between: Floats, count: int) -> Floats:
    """Return rough odds of reaching the end from each edge, with 0, 1, 2... steps left."""
    outlook, outlooks = np.eye(len(between))[-1], []
    for _ in range(count):
        outlook = between @ outlook
        outlook /= outlook.max()
        outlooks.append(outlook)
        outlook = any_step @ outlook
    return np.array(outlooks)


def _advance(
    steps: Floats, odds: Floats, undone: NDArray[np.bool_], turn: Floats, prospects: Floats
) -> tuple[_Level, NDArray[np.bool_]]:
    promise = (odds @ prospects * turn).ravel()
    best = np.argsort(-promise)[:_BEAM]
    parents, added = np.divmod(best[promise[best] > _NEGLIGIBLE * promise[best[0]]], len(steps))
    before = odds[parents] * turn[parents, added][:, None]
    after = np.empty_like(before)
    for step in np.unique(added):
        after[added == step] = before[added == step] @ steps[step]
    sets = undone[parents] & (np.arange(len(steps)) != added[:, None])
    _, firsts, children = np.unique([each.tobytes() for each in sets], return_index=True, return_inverse=True)
    return _Level(parents, added, children, before, after), sets[firsts]


def _by_child(level: _Level) -> Floats:
    return (np.arange(level.children.max() + 1)[:, None] == level.children) @ level.after


def _backwards(steps: Floats, interludes: Floats, levels: Sequence[_Level]) -> Draws:
    count, edges, _ = steps.shape
    # Seeded, so that the same question always gets the same answer.
    random, draws = np.random.default_rng(0), np.arange(DRAWS)
    starts, ends, ranks = np.zeros((3, DRAWS, count), np.intp)
    spans = np.zeros((len(interludes), DRAWS, count + 1, 2), np.intp)

    def pick(odds: Floats) -> Indices:
        running = odds.cumsum(1)
        return (running <= random.random((DRAWS, 1)) * running[:, -1:]).sum(1)

    def through_interludes(odds: Floats, states: Indices, edge: Indices, turn: int) -> Indices:
        arriving = [odds]
        for interlude in interludes[:-1]:
            arriving.append(arriving[-1] @ interlude)
        for kind in reversed(range(len(interludes))):
            start = pick(arriving[kind][states] * interludes[kind].T[edge])
            spans[kind, :, turn], edge = np.column_stack([start, edge]), start
        return edge

    states, edge = np.zeros(DRAWS, np.intp), np.full(DRAWS, edges - 1)
    for rank, level in reversed(list(enumerate(levels))):
        edge = through_interludes(_by_child(level), states, edge, rank + 1)
        moves = pick(level.after.T[edge] * (level.children == states[:, None]))
        added = level.steps[moves]
        ends[draws, added], ranks[draws, added] = edge, rank
        starts[draws, added] = edge = pick(level.before[moves] * steps[added, :, edge])
        states = level.parents[moves]
    through_interludes(np.eye(edges)[:1], states, edge, 0)
    return Draws(starts, ends, ranks, spans)
