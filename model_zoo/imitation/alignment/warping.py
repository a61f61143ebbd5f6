"""Which moment of the demonstration each moment of the imitation answers, within a step that both have."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from model_zoo.imitation.alignment.moments import Moments
from model_zoo.imitation.detector import Pin
from model_zoo.imitation.timeline import Step
from model_zoo.imitation.vectors import Floats, smooth

_STIFFNESS = 30
"""The price of straying from an even pace, by the square of the share of the step, against standardised cosines."""
_BLUR = 1.5
"""In moments, so that the players glide."""
_JUST = 1e-3


def warp(
    steps: Sequence[Step], pins: Sequence[Pin], demonstration: Moments, imitation: Moments, cosines: Floats
) -> tuple[Floats, Floats]:
    """Return ascending seconds of the imitation, and the demonstration's for each. `cosines` is in that order too."""
    knots: list[tuple[float, float]] = []
    for step in steps:
        if step.start is None or step.end is None or step.demo_start is None or step.demo_end is None:
            continue
        fixed = [(step.start, step.demo_start)]
        for pin in sorted(pins, key=lambda pin: pin.time):
            if fixed[-1][0] <= pin.time < step.end - _JUST and fixed[-1][1] <= pin.demo_time <= step.demo_end:
                fixed.append((pin.time, pin.demo_time))
        fixed.append((max(step.end - _JUST, step.start), step.demo_end))
        for first, last in pairwise(fixed):
            knots += [first, *_between(first, last, demonstration, imitation, cosines)]
        knots.append(fixed[-1])
    if not knots:
        return imitation.times[[0, -1]], demonstration.times[[0, -1]]
    times, demo_times = np.array(sorted(knots)).T
    everywhere = np.union1d(times, imitation.time_of(np.arange(len(imitation) + 1)))
    return everywhere, np.interp(everywhere, times, demo_times)


def _between(
    first: tuple[float, float], last: tuple[float, float], demonstration: Moments, imitation: Moments, cosines: Floats
) -> list[tuple[float, float]]:
    """Dynamic time warping, held near the diagonal."""
    ours, theirs = imitation.within(first[0], last[0]), demonstration.within(first[1], last[1])
    shares, demo_shares = ((np.arange(count) + 0.5) / count for count in cosines[ours, theirs].shape)
    totals = cosines[ours, theirs] - _STIFFNESS * (shares[:, None] - demo_shares) ** 2
    for row in range(1, len(totals)):
        totals[row] += np.maximum.accumulate(totals[row - 1])
    path = [len(demo_shares) - 1]
    for total in totals[::-1]:
        path.append(int(total[: path[-1] + 1].argmax()))
    answers = smooth(demo_shares[path[:0:-1]], _BLUR)
    times = imitation.time_of(np.interp(shares, [0, 1], imitation.place_of([first[0], last[0]])))
    demo_times = demonstration.time_of(np.interp(answers, [0, 1], demonstration.place_of([first[1], last[1]])))
    return list(zip(times.tolist(), demo_times.tolist(), strict=True))
