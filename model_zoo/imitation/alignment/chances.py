"""What the drawn timelines agree on, and the one timeline that fits them best."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from model_zoo.imitation.alignment.lattice import DRAWS, Draws
from model_zoo.imitation.alignment.procedure import Procedure
from model_zoo.imitation.timeline import THRESHOLD
from model_zoo.imitation.vectors import Floats, Indices, smooth

IDLE, REPEAT, FOREIGN = range(3)
"""The kinds of interlude: time between steps, a step done again, and work that the procedure does not have."""
_CAUTION = 2.5
"""An error that is overlooked costs so many false alarms. A score of one half is where they balance."""
_LEANING, _MOST_LEANED_ON = 2.0, 4
"""A draw counts so many times more for each flagged step that it has out of order, up to so many steps."""
_ORPHAN_ODDS = 0.02
"""Of a draw that repeats a step without doing it, and so evades the price of its order. The lattice cannot bar that."""
_IDLE_WORTH = 0.3
"""Of a block rightly left out of every step, against one given to the right step. Fetching a tool may go either way."""


@dataclass(frozen=True, eq=False)
class Chances:
    steps: Floats
    interludes: Floats
    """Of each step, and each kind of interlude, being in each block."""
    missed: Floats
    too_early: Floats
    """Steps x steps: of the first being done before the second, which it needs."""
    out_of_order: Floats
    """Of each step being blamed for that."""


def chances_of(draws: Draws, procedure: Procedure, repeated: Indices) -> Chances:
    """`repeated` says, from edge to edge, which step a repeat would be of."""
    draws = draws.resampled(_ORPHAN_ODDS ** _orphans(draws, repeated))
    draws, blocks = _repeats_last(draws, repeated), len(repeated) - 1
    early = draws.too_early(procedure.needs)
    moved = _moved(early, procedure.stated)
    out_of_order = moved.mean(0)
    # A step is flagged below even odds, and the timeline that is shown has to bear the flag out.
    flagged = (score_of(out_of_order) >= THRESHOLD) & (out_of_order > 1 - draws.done.mean(0))
    borne_out = (moved & flagged).sum(1)
    draws = draws.resampled(_LEANING ** np.minimum(borne_out, _MOST_LEANED_ON))
    steps = np.array([_occupancy(*edges, blocks) for edges in zip(draws.starts.T, draws.ends.T, strict=True)])
    between = np.array([_occupancy(kind[..., 0], kind[..., 1], blocks) for kind in draws.interludes])
    return Chances(steps, between, 1 - draws.done.mean(0), early.mean(0), out_of_order)


def score_of(chances: Floats) -> Floats:
    return _CAUTION * chances / (_CAUTION * chances + 1 - chances)


def best_stretches(chances: Chances, placed: list[int], allowed: NDArray[np.bool_]) -> dict[int, tuple[int, int]]:
    """Give each of these steps one stretch of edges, so that the most blocks are expected to be right."""
    blocks = chances.steps.shape[1]
    peaks = smooth(chances.steps.T, blocks / len(chances.steps) / 4).argmax(0)
    order = sorted(placed, key=lambda number: peaks[number])
    between = _IDLE_WORTH * chances.interludes[IDLE] + chances.interludes[IDLE + 1 :].sum(0)
    worth = np.where(allowed, np.vstack([chances.steps, between]), -blocks)
    rows = [-1, *(row for number in order for row in (number, -1))]
    running = np.insert(np.cumsum(worth[rows], 1), 0, 0, 1)
    best, arrivals = running[0], []
    for row, gained in zip(rows[1:], running[1:], strict=True):
        arrivals.append(best - gained)
        # The time between two steps may be none, but a step takes at least one block.
        reached = np.maximum.accumulate(arrivals[-1])
        best = gained + (reached if row < 0 else np.append(-np.inf, reached[:-1]))
    stretches, end = {}, blocks
    for row, arrival in zip(rows[:0:-1], arrivals[::-1], strict=True):
        start = int(arrival[: end + (row < 0)].argmax())
        if row >= 0:
            stretches[row] = start, end
        end = start
    return stretches


def _moved(early: NDArray[np.bool_], stated: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Return draws x steps. Both steps of a stated rule are blamed, and else the one that passed more others."""
    crossed = early | early.mT
    passed = crossed.sum(2)
    return np.any(crossed & (stated | stated.T | (passed[:, :, None] >= passed[:, None])), axis=2)


def _occupancy(starts: Indices, ends: Indices, blocks: int) -> Floats:
    opened, closed = (np.bincount(edges.ravel(), minlength=blocks + 1) for edges in (starts, ends))
    return np.cumsum(opened - closed)[:-1] / DRAWS


def _orphans(draws: Draws, repeated: Indices) -> Indices:
    """Count each draw's repeats of a step that it does not have."""
    starts, ends = np.moveaxis(draws.interludes[REPEAT], 2, 0)
    return ((ends > starts) & ~np.take_along_axis(draws.done, repeated[starts, ends], 1)).sum(1)


def _repeats_last(draws: Draws, repeated: Indices) -> Draws:
    """Of a step done twice in a row, either can be drawn as the repeat, and so can one done only once."""
    starts, ends, interludes = draws.starts.copy(), draws.ends.copy(), draws.interludes.copy()
    repeats = interludes[REPEAT]
    for draw, turn in np.argwhere(repeats[..., 1] > repeats[..., 0]):
        start, end = repeats[draw, turn]
        step = repeated[start, end]
        if draws.ranks[draw, step] == turn or starts[draw, step] == ends[draw, step]:
            repeats[draw, turn] = starts[draw, step], ends[draw, step]
            starts[draw, step], ends[draw, step] = start, end
    return Draws(starts, ends, draws.ranks, interludes)
