"""The two plain ways of comparing videos, on the same features as the detector."""

import numpy as np

from model_zoo.imitation import Features, Step, Timeline
from model_zoo.imitation.dtw import dtw
from model_zoo.imitation.moments import Floats, sample_times, unit

_STUCK_SECONDS = 2


def stretch(demonstration: Features, imitation: Features) -> Timeline:
    """Scale one video to the other's length. The error score is the mean distance between paired frames."""
    times, demo_times, costs = _costs(demonstration, imitation)
    paired = np.linspace(0, len(demo_times) - 1, len(times)).round().astype(int)
    errors = costs[np.arange(len(times)), paired]
    return Timeline("stretch", errors.mean().item(), [], times.tolist(), errors.tolist(), demo_times[paired].tolist())


def time_warp(demonstration: Features, imitation: Features) -> Timeline:
    """Dynamic time-warping. Seconds of one video matched to one frame of the other are missed or extra."""
    times, demo_times, costs = _costs(demonstration, imitation)
    path = dtw(costs, np.ones(len(times)), np.ones(len(demo_times)), bend=0)
    steps = []
    for first, last in zip(demo_times[path.first], demo_times[path.last], strict=True):
        if last - first >= _STUCK_SECONDS:
            steps.append(Step("missed", None, None, first, last, 1, ""))
    for held in np.split(times, np.flatnonzero(np.diff(path.last)) + 1):
        if held[-1] - held[0] >= _STUCK_SECONDS:
            steps.append(Step("extra", held[0], held[-1], None, None, 1, ""))
    paired = path.nearest
    errors = costs[np.arange(len(times)), paired]
    return Timeline(
        "time-warping", errors.mean().item(), steps, times.tolist(), errors.tolist(), demo_times[paired].tolist()
    )


def _costs(demonstration: Features, imitation: Features) -> tuple[Floats, Floats, Floats]:
    times, demo_times = sample_times(imitation.duration), sample_times(demonstration.duration)
    ours = imitation.arrays["times"].searchsorted(times, "right") - 1
    theirs = demonstration.arrays["times"].searchsorted(demo_times, "right") - 1
    cosines = unit(imitation.arrays["embeddings"]) @ unit(demonstration.arrays["embeddings"]).T
    return times, demo_times, 1 - cosines[np.ix_(ours, theirs)]
