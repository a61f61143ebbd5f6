"""Weighs what each view offers for one object at one moment, by the fact that the object is in one place."""

import heapq
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from model_zoo.geometry import Rig, Sighting

GAINS = 1, 4, 10
"""What a sighting gains by fitting none, one or more others exactly. A wrong one may fit one, but seldom two."""
USUAL_MISFITS = 1, 0.45, 0.7
"""The deviations of so many right sightings. The gain falls off from an exact fit as a normal curve of this width."""
MOST_MISFIT = 1.3
MISFIT = 0.02
"""The chance that a right sighting does not fit, as when most of the object is hidden."""
LEAST_ABSENT = 0.1
"""However sure a matcher is, the object may be none of its candidates."""
NEAR = 0.8
"""The chance that what the wearer sees is within the wearer's reach."""
OUT_OF_REACH, IN_REACH = 0.15, 2
"""If it is, how much likelier than any other place each kind of place is."""
_KEPT_EXPLANATIONS = 100
_NEGLIGIBLE = 1e-3
"""As a share of the best explanation's weight."""


class Option(NamedTuple):
    sighting: Sighting
    chance: float
    """That it is the object, by its own view alone."""
    reach: float | None = None
    """0 to 1: whether it is within the wearer's reach. None if that is unknown, or the wearer does not see it."""


class Offer(NamedTuple):
    """One view's options. At most one of them is the object."""

    options: Sequence[Option]
    least_absent: float = LEAST_ABSENT


class _Explanation(NamedTuple):
    weight: float
    near: bool
    choices: tuple[int | None, ...]
    """Which option is the object in each view so far."""
    placed: tuple[Sighting, ...]
    """Those of them that agree on its place."""
    misfit: float = 0


def weigh(
    offers: Sequence[Offer], rig: Rig | None, nearness: Callable[[Sequence[Sighting]], float] | None = None
) -> list[list[float]]:
    """Return each option's chance, given all the views.

    `nearness` says, from 0 to 1, whether the place that sightings agree on is within the wearer's reach.
    """
    explanations = [_Explanation(NEAR, True, (), ()), _Explanation(1 - NEAR, False, (), ())]
    # The surest views go first, so that a fit is judged against them.
    order = sorted(range(len(offers)), key=lambda view: -max((one.chance for one in offers[view].options), default=0))
    for view in order:
        extended = [longer for each in explanations for longer in _extend(each, offers[view], rig)]
        best = heapq.nlargest(_KEPT_EXPLANATIONS, extended, key=lambda each: each.weight)
        explanations = [each for each in best if each.weight >= _NEGLIGIBLE * best[0].weight]
    if nearness:
        explanations = [_within_reach(each, nearness) for each in explanations]
    total = sum(each.weight for each in explanations)
    chances = [[0.0] * len(offer.options) for offer in offers]
    for each in explanations:
        for view, choice in zip(order, each.choices, strict=True):
            if choice is not None:
                chances[view][choice] += each.weight / total
    return chances


def _within_reach(known: _Explanation, nearness: Callable[[Sequence[Sighting]], float]) -> _Explanation:
    if not known.near or len(known.placed) < 2:
        return known
    return known._replace(weight=known.weight * max(nearness(known.placed), OUT_OF_REACH))


def _extend(known: _Explanation, offer: Offer, rig: Rig | None) -> list[_Explanation]:
    offered = sum(option.chance for option in offer.options)
    absent = max(1 - offered, offer.least_absent)
    longer = [known._replace(weight=known.weight * absent, choices=(*known.choices, None))]
    for index, option in enumerate(offer.options):
        weight = known.weight * option.chance * (1 - absent) / max(offered, 1e-9)
        placed, misfit = known.placed, known.misfit
        if known.near and option.reach is not None:
            weight *= OUT_OF_REACH + (IN_REACH - OUT_OF_REACH) * option.reach
        if rig and rig.knows(option.sighting.view, option.sighting.frame):
            if (joint := rig.misfit([*placed, option.sighting])) <= MOST_MISFIT:
                others = min(len(placed), len(GAINS) - 1)
                added = max(joint**2 - misfit**2, 0) / USUAL_MISFITS[others] ** 2
                weight *= GAINS[others] * math.exp(-added / 2)
                placed, misfit = (*placed, option.sighting), joint
            else:
                weight *= MISFIT
        longer.append(_Explanation(weight, known.near, (*known.choices, index), placed, misfit))
    return longer
