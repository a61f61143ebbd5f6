"""Takes back the masks of a matched track that the other cameras contradict."""

from collections import Counter
from collections.abc import Sequence
from itertools import compress, pairwise

import numpy as np

from app.masks.rle import Rle, rle_iou
from app.project import How
from app.workflows.geometry import Rig
from app.workflows.propagate import agreement
from app.workflows.propagate.lanes import Lane
from app.workflows.propagate.moment import Moment
from app.workflows.propagate.origins import GEOMETRY, origin_of, suggestion
from model_zoo.runtime.priority import give_way

VETOED_BELOW = 0.2
CONFIRMED_ABOVE = 0.9
_LINKED_IOU = 0.3
"""Masks that overlap so much, one after the other, are on one thing."""
_CHECKED_SECONDS = 0.5
"""Masks are compared across views at most this often. Those in between share the verdict of the nearest."""


def veto(lanes: Sequence[Lane], rig: Rig) -> None:
    """Take one object's lanes. What was tracked from a person's mask is only ever doubted, never taken back."""
    verdicts = _verdicts(lanes, rig)
    for lane, own in verdicts.items():
        if any(chance < VETOED_BELOW for chance in own.values()):
            _take_back(lane, own)


def _verdicts(lanes: Sequence[Lane], rig: Rig) -> dict[Lane, dict[int, float]]:
    """Return the chance of each mask that was compared with the other views', by frame."""
    times = np.unique(np.concatenate([lane.times(lane.frames) for lane in lanes]))
    verdicts: dict[Lane, dict[int, float]] = {lane: {} for lane in lanes}
    for time in times[np.unique(np.round(times / _CHECKED_SECONDS), return_index=True)[1]]:
        give_way()
        seen = list(Moment(lanes[0].workspace, lanes[0].step.take_id, float(time), rig).seen(lanes))
        for one, (chance,) in zip(seen, agreement.weigh([one.offer for one in seen], rig), strict=True):
            verdicts[one.lane][one.frame] = chance
    return verdicts


def _take_back(lane: Lane, verdicts: dict[int, float]) -> None:
    """A contradicted mask is on a look-alike, and its track stays on that for as far as nothing confirms it.

    A track that is contradicted more often than confirmed has never been on anything else.
    """
    checked = np.array(sorted(verdicts))
    tracked = [
        (frame, found, origin, verdicts[int(checked[np.abs(checked - frame).argmin()])])
        for frame, found in lane.read(lane.frames)
        if found and found.rle and (origin := origin_of(found)) and origin.matched
    ]
    against = Counter(origin.seed for *_, origin, chance in tracked if chance < VETOED_BELOW)
    confirmed = Counter(origin.seed for *_, origin, chance in tracked if chance > CONFIRMED_ABOVE)
    chances = np.array([chance for *_, chance in tracked])
    lost = np.array([against[origin.seed] > confirmed[origin.seed] + 1 for _, _, origin, _ in tracked], bool)
    vetoed = (chances < VETOED_BELOW) | (lost & (chances <= CONFIRMED_ABOVE))
    masks = [found.rle for _, found, *_ in tracked]
    for one, other in [*pairwise(range(len(masks))), *pairwise(reversed(range(len(masks))))]:
        if vetoed[one] and chances[other] <= CONFIRMED_ABOVE and _is_same(masks[one], masks[other]):
            vetoed[other] = True
    for frame, old, origin, chance in compress(tracked, vetoed):
        new = suggestion(None, How.TRACKED, GEOMETRY, 1 - chance, False, origin, {"vetoed": 1})
        lane.write([(frame, old, new)], (frame, frame))


def _is_same(one: Rle | None, other: Rle | None) -> bool:
    return one is not None and other is not None and rle_iou(one, other) >= _LINKED_IOU
