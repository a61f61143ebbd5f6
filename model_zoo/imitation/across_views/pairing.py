"""Learns how two views answer each other, by turns with aligning them.

Learning from a wrong alignment confirms it, so it starts from many, and keeps those that come to fit best. That takes
dozens of alignments, for which the lattice of whole timelines is too slow: these are of a hidden Markov model, whose
states are the steps' moments and an interlude before each step and after the last.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.special import softmax

from model_zoo.imitation.vectors import Floats, Indices
from model_zoo.runtime.priority import give_way

ADVANCES = np.array([0.17, 0.66, 0.14, 0.02, 0.01])
"""The chances of the demonstration moving on by 0, 1, 2... moments during one of the imitation's."""
_SKIP, _BACK, _ELSEWHERE, _INTERLUDE = 0.03, 0.1, 0.001, 0.02
"""The odds, at a step's end, against going on to the next."""
_STAY = 0.93
_TURNS = 4
_MOST_STARTS, _FEWEST_KEPT = 20, 3
_BAND = 10
_BAND_PRICE = 0.5
"""A start pays this for each moment that it strays farther than `_BAND` moments from its even pace."""
_TRUST = 0.3
"""Of a difference in the starts' log-odds, which each has inflated by learning."""


@dataclass(frozen=True, eq=False)
class Pairing:
    odds: Floats
    chances: Floats
    """The imitation's moments x the steps': the log-odds of each pair alone, and its chance in the whole alignment."""
    fit: float
    """The log-odds of the whole. Learning inflates them, so they mean something only beside another pairing's."""


def learn(general: Floats, learnt: Callable[[Floats], Floats], limits: Floats, bounds: Indices) -> Pairing:
    """Take the log-odds before any learning, and what gives them from a pairing's chances.

    `limits` is added to them, and has a last column for an interlude. Step k's moments lie between `bounds[k : k + 2]`.
    """
    chain = _chain(bounds)
    bands = np.array([_band(order, bounds, len(general)) for order in _orders(len(bounds) - 1)])
    pairings, fits = _posterior(chain, _with_interlude(general) + limits + bands)
    for turn in range(_TURNS):
        give_way()
        kept = np.argsort(-fits)[: max(len(fits) // 2, _FEWEST_KEPT) if turn else _MOST_STARTS]
        odds = np.array([learnt(pairing) for pairing in pairings[kept]])
        # A moment of the demonstration that suits everything would draw the whole imitation.
        odds -= np.log(np.exp(odds).mean(1, keepdims=True))
        pairings, fits = _posterior(chain, _with_interlude(odds) + limits)
    weights = softmax(_TRUST * fits)
    return Pairing(np.tensordot(weights, odds, 1), np.tensordot(weights, pairings, 1), float(fits.max()))


def _orders(count: int) -> list[list[int | None]]:
    """Return the order as shown, then each with one step dropped, swapped or added, or a spread of those."""
    shown: list[int | None] = list(range(count))
    changed = [[*shown[:at], None, *shown[at:]] for at in range(count + 1)]
    changed += [shown[:at] + shown[at + 1 :] for at in range(count) if count > 1]
    changed += [shown[:at] + shown[at : at + 2][::-1] + shown[at + 2 :] for at in range(count - 1)]
    return [shown, *changed[:: len(changed) // _MOST_STARTS + 1]]


def _band(order: list[int | None], bounds: Indices, count: int) -> Floats:
    added = np.full(bounds[-1] // (len(bounds) - 1), np.inf)
    path = np.concatenate([added if step is None else np.arange(*bounds[step : step + 2]) for step in order])
    path = path[np.arange(count) * len(path) // count, None]
    inside = np.hstack([np.abs(path - np.arange(bounds[-1])) < _BAND, np.isinf(path)])
    return _BAND_PRICE * (uniform_filter1d(inside.astype(np.float32), _BAND, axis=0) - 1)


def _with_interlude(odds: Floats) -> Floats:
    return np.insert(odds, odds.shape[-1], 0, axis=-1)


def _chain(bounds: Indices) -> tuple[Floats, Floats, Floats]:
    """Return the odds of each state being first, of each following each, and of each being last."""
    steps, moments = len(bounds) - 1, bounds[-1]
    ahead = np.arange(steps) - np.arange(steps + 1)[:, None]
    onward = np.zeros((steps + 1, moments + steps + 1))
    onward[:, bounds[:-1]] = np.select([ahead == 0, ahead == 1, ahead == -2], [1, _SKIP, _BACK], _ELSEWHERE)
    moves = np.vstack([np.zeros((moments, onward.shape[1])), (1 - _STAY) * onward])
    moves[moments:, moments:] = _STAY * np.eye(steps + 1)
    onward[:, moments:] = _INTERLUDE * np.eye(steps + 1)
    for step, (start, end) in enumerate(pairwise(bounds)):
        for advance, chance in enumerate(ADVANCES):
            within = np.arange(start, end - advance)
            moves[within, within + advance] += chance
            moves[max(end - advance, start) : end] += chance * onward[step + 1]
    # A recording may begin within its first step, and end within its last.
    first, last = onward[0].copy(), np.full(len(moves), _ELSEWHERE**2)
    first[: (bounds[1] + 1) // 2] += 2 / bounds[1]
    for end, odds in zip(range(steps, 0, -1), (1, _SKIP), strict=False):
        last[(bounds[end - 1] + bounds[end]) // 2 : bounds[end]] = odds
    last[-1] = 1 / (1 - _STAY)
    return first, moves, last


def _posterior(chain: tuple[Floats, Floats, Floats], odds: Floats) -> tuple[Floats, Floats]:
    """Take starts x the imitation's moments x the steps' and an interlude. Return the chances, and each start's fit."""
    first, moves, last = (part.astype(np.float32) for part in chain)
    moments = odds.shape[2] - 1
    emitted = np.exp(odds.transpose(1, 0, 2), dtype=np.float32)[..., np.minimum(np.arange(len(moves)), moments)]
    chances, fits, arriving = np.empty_like(emitted), np.zeros(len(odds)), first
    # The floors keep float32 from its slow, denormal numbers.
    for moment, emission in enumerate(emitted):
        here = arriving * emission
        total = here.sum(1, keepdims=True)
        chances[moment] = here / total + 1e-15
        fits += np.log(total[:, 0])
        arriving = chances[moment] @ moves
    fits += np.log(chances[-1] @ last)
    leaving = last
    for moment in reversed(range(len(emitted))):
        chances[moment] *= leaving
        leaving = (leaving * emitted[moment]) @ moves.T
        leaving = leaving / leaving.sum(1, keepdims=True) + 1e-15
    chances /= chances.sum(2, keepdims=True)
    return np.ascontiguousarray(chances[..., :moments].transpose(1, 0, 2)) + 1e-12, fits
