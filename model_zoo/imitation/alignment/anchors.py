"""What pins and accepted steps fix of a timeline, as limits on where each step may lie."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from model_zoo.imitation.alignment.moments import Moments
from model_zoo.imitation.alignment.procedure import answered_by
from model_zoo.imitation.detector import Guidance, Pin
from model_zoo.imitation.timeline import DemoStep
from model_zoo.imitation.vectors import Floats

_BLOCKS_PER_STEP = 10
_FEWEST_BLOCKS, _MOST_BLOCKS = 90, 400
_FEWEST_PER_STEP = 3
_CLEARANCE = 0.4
"""In blocks. An even edge nearer than this to a person's gives way to it."""
_PIN_SLACK = 0.08
"""A pin lies at the same share of its step in both videos, give or take so much."""
_FREE = -1


@dataclass(frozen=True, eq=False)
class Anchors:
    edges: Floats
    times: Floats
    """The places of the imitation at which a step may begin or end, and their seconds. A block lies between two."""
    allowed: NDArray[np.bool_]
    """(Steps + 1) x blocks: what may be in each block. The last row is for no step."""
    settled: frozenset[int]
    """The steps that a person has accepted, done or missed."""
    taken: NDArray[np.bool_]
    """The blocks in accepted steps."""
    pins: list[tuple[int, int, Pin]]
    """The step, the edge and the pin, for each that is followed."""
    unmet: list[Pin]

    def limit(self, scores: Floats, steps: Sequence[DemoStep]) -> None:
        """Add the anchors to the log-odds of each step's stretches."""
        for number in range(len(steps)):
            scores[number][self.barred(number)] = -np.inf
            # A stretch that misses its own blocks is a dead end, and enough of those would fill the lattice's beam.
            if (own := np.flatnonzero(self.allowed[number] & ~self.allowed[-1])).size:
                scores[number, own[0] + 1 :] = scores[number, :, : own[-1] + 1] = -np.inf
        lengths = np.maximum(self.edges - self.edges[:, None], 1e-6)
        for number, edge, pin in self.pins:
            share = (pin.demo_time - steps[number].start) / (steps[number].end - steps[number].start)
            shares = np.clip((self.edges[edge] - self.edges[:, None]) / lengths, 0, 1)
            scores[number] -= np.abs(shares - share) / _PIN_SLACK

    def barred(self, row: int) -> NDArray[np.bool_]:
        """Return edges x edges: the stretches that hold a block where this row of `allowed` may not be."""
        return holding(~self.allowed[row])


def holding(blocks: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Return edges x edges: the stretches that hold any of these blocks."""
    running = np.append(0, np.cumsum(blocks))
    return running > running[:, None]


def anchors_of(steps: Sequence[DemoStep], imitation: Moments, guidance: Guidance) -> Anchors:
    """An accepted step prevails over a pin, and a later pin over an earlier one."""
    spans = [time for step in guidance.accepted for time in (step.start, step.end) if time is not None]
    times = _times(len(steps), imitation, np.array([*spans, *(pin.time for pin in guidance.pins)]))
    no_step, owners, settled = len(steps), np.full(len(times) - 1, _FREE), set[int]()

    def edge_at(time: float) -> int:
        return int(np.abs(times - time).argmin())

    for step in guidance.accepted:
        answered = [number for number in answered_by(steps, step) if number not in settled]
        settled.update(answered)
        if step.start is not None and step.end is not None:
            blocks = owners[edge_at(step.start) : edge_at(step.end)]
            blocks[:] = answered[0] if answered and (blocks == _FREE).all() else no_step
    taken, followed, unmet = owners != _FREE, [], []
    for pin in reversed(guidance.pins):
        block = min(edge_at(pin.time), len(owners) - 1)
        number = next((n for n in reversed(range(no_step)) if steps[n].start <= pin.demo_time <= steps[n].end), no_step)
        claimed = [block, *np.flatnonzero(owners == number)] if number != no_step else [block]
        hull = owners[min(claimed) : max(claimed) + 1]
        if np.isin(hull, [number] if number in settled else [number, _FREE]).all():
            hull[:] = number
            followed += [(number, block, pin)] * (number != no_step)
        else:
            unmet.append(pin)
    allowed = owners == np.arange(no_step + 1)[:, None]
    allowed[[row for row in range(no_step + 1) if row not in settled]] |= owners == _FREE
    return Anchors(imitation.place_of(times), times, allowed, frozenset(settled), taken, followed, unmet)


def _times(step_count: int, imitation: Moments, given: Floats) -> Floats:
    usual = np.clip(_BLOCKS_PER_STEP * step_count, _FEWEST_BLOCKS, _MOST_BLOCKS)
    even, width = np.linspace(0, len(imitation), max(usual, _FEWEST_PER_STEP * step_count) + 1, retstep=True)
    places = _at_changes(even, imitation) if len(even) <= _BLOCKS_PER_STEP * step_count else even
    clear = np.abs(places[:, None] - imitation.place_of(given)).min(1, initial=np.inf) > _CLEARANCE * width
    ends = imitation.times[[0, -1]]
    return np.unique(np.concatenate([ends, imitation.time_of(places[clear]), given.clip(*ends)]))


def _at_changes(even: Floats, imitation: Moments) -> Floats:
    """Put an edge at the greatest change in each block. A coarse block across two steps would look like neither."""
    alike = np.append(1, (imitation.rows[1:] * imitation.rows[:-1]).sum(1))
    return np.array([start + alike[start:end].argmin() for start, end in pairwise(even.round().astype(int))], float)
