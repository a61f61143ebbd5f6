"""Cuts the demonstration into the parts that are judged."""

from dataclasses import dataclass

import numpy as np

from model_zoo.imitation.departures import Departure
from model_zoo.imitation.dtw import WarpingPath
from model_zoo.imitation.moments import Floats, Indices, Moments
from model_zoo.imitation.timeline import THRESHOLD, DemoStep

SLIVER = 2
"""So few moments do not make a part."""


@dataclass(frozen=True)
class Plan:
    """The demonstration, cut into parts."""

    bounds: Indices
    """The moment at which each part starts, and then the number of moments."""
    times: Floats
    """The same in seconds."""
    texts: list[str | None]
    """None for a gap between the user's steps, which is not judged."""

    def step_of(self, moments: Indices) -> Indices:
        return self.bounds.searchsorted(moments, "right") - 1


def outline(
    demonstration: Moments, steps: list[DemoStep], given: bool, path: WarpingPath, found: list[Departure]
) -> Plan:
    """The detector's own steps are cut afresh around what was missed or moved: the imitation shows where they end."""
    if given:
        times = np.unique([0, *(time for step in steps for time in (step.start, step.end)), demonstration.duration])
        texts = {step.start: step.text for step in steps}
        bounds = np.append(demonstration.times.searchsorted(times[:-1]), len(demonstration))
        return Plan(bounds, times, [texts.get(time) for time in times[:-1]])
    cuts = {0, len(demonstration)}
    for one in found:
        if one.score >= THRESHOLD and one.kind == "missed":
            cuts |= {one.start, one.end}
        elif one.score >= THRESHOLD and one.kind == "out_of_order":
            cuts |= {path.first[one.start], path.last[one.end - 1] + 1}
    starts = demonstration.times.searchsorted([step.start for step in steps])
    bounds = np.unique([*cuts, *(start for start in starts if min(abs(start - cut) for cut in cuts) > SLIVER)])
    middles = (bounds[:-1] + bounds[1:] - 1) // 2
    return Plan(bounds, demonstration.edges[bounds], [steps[n].text for n in starts.searchsorted(middles, "right") - 1])
