"""Looks for objects in the views that lack them, at a few moments, and writes the masks that the looks agree on."""

import math
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from app.workflows.geometry import Rig, Sighting
from app.workflows.propagate.anchors import anchors_of
from app.workflows.propagate.inquiry import SURE, Inquiry
from app.workflows.propagate.lanes import Frames
from app.workflows.propagate.looks import look_everywhere
from app.workflows.propagate.moment import Moment
from app.workflows.propagate.origins import Round
from app.workflows.propagate.tally import Tally
from app.workflows.propagate.track_gaps import Gap
from app.workflows.runtime.streams import side_by_side
from model_zoo.groups import grouped

PERIOD_SECONDS = 30
"""The moments of about so long vote together."""
MOMENTS = 3
"""In each period. All views and objects share them, and so share the pictures' encodings."""
LONE_PERIOD_SECONDS, LONE_MOMENTS = 15, 4
"""The same where the cameras' geometry is unknown. Then only other moments can outvote a look-alike."""
_RECALLED = 2
"""How many of the moments that settled an object's place are compared with a new one."""
_TRIED_TIMES = 10
"""For each moment, this many times are compared by how well the objects are known then."""


class Period(NamedTuple):
    """Each gap's frames in one stretch of time."""

    frames: dict[Gap, Frames]
    moments: int

    @property
    def looks(self) -> int:
        return sum(min(len(frames), self.moments) for frames in self.frames.values())


def _periods(gaps: Sequence[Gap], seconds: float, moments: int) -> list[Period]:
    """Return what has not been searched since a person last labelled the object."""
    times = {gap: gap.lane.times(gap.frames) for gap in gaps}
    if not times:
        return []
    start, end = min(own[0] for own in times.values()), max(own[-1] for own in times.values())
    inner = np.linspace(start, end, max(round((end - start) / seconds), 1) + 1)[1:-1]
    parts = {gap: np.split(gap.frames, own.searchsorted(inner)) for gap, own in times.items()}
    found = (
        {gap: own[index] for gap, own in parts.items() if len(own[index]) and not _is_searched(gap, own[index])}
        for index in range(len(inner) + 1)
    )
    return [Period(frames, moments) for frames in found if frames]


def _is_searched(gap: Gap, frames: Frames) -> bool:
    return any(gap.is_searched(found) for _, found in gap.lane.read(frames))


def search(gaps: Sequence[Gap], rig: Rig | None, tally: Tally) -> list[list[Sighting]]:
    """Return the sure sightings of each object at each moment."""
    pace = (PERIOD_SECONDS, MOMENTS) if rig else (LONE_PERIOD_SECONDS, LONE_MOMENTS)
    unsearched, sure = _periods(gaps, *pace), []
    tally.left += sum(period.looks for period in unsearched)
    latest: dict[int, deque[Inquiry]] = defaultdict(lambda: deque(maxlen=_RECALLED))
    for period in unsearched:
        asked: dict[Gap, dict[int, Inquiry]] = {gap: {} for gap in period.frames}
        for moment, frames in _moments(period, rig):
            inquiries = inquire(moment, {gap: frame for gap, frame in frames.items() if frame not in asked[gap]})
            by_object = {gap.lane.object_id: inquiry for gap, inquiry in inquiries.items()}
            for object_id, inquiry in by_object.items():
                inquiry.recall(latest[object_id])
            look_everywhere(list(by_object.values()))
            for object_id, inquiry in by_object.items():
                sure.append(inquiry.sightings(SURE))
                latest[object_id].extend([inquiry] if inquiry.is_settled else [])
            for gap, inquiry in inquiries.items():
                asked[gap][frames[gap]] = inquiry
            tally.spend(len(inquiries))
        workspace = next(iter(asked)).lane.workspace
        chosen = side_by_side(workspace, lambda entry: anchors_of(entry[0], list(entry[1].values())), asked.items())
        for gap, anchors in zip(asked, list(chosen), strict=True):
            if anchors:
                gap.record(anchors, Round.SEARCH)
                tally.tick(len(anchors))
            else:
                # Finding nothing is recorded too, so that the period is not searched again.
                first = int(period.frames[gap][0])
                gap.lane.write([(first, gap.lane.at(first), gap.absence(first))], gap.span)
    return sure


def inquire(moment: Moment, frames: dict[Gap, int]) -> dict[Gap, Inquiry]:
    """Return each gap's inquiry, which it shares with the object's gaps in other views. A view has only one."""
    inquiries: dict[Gap, Inquiry] = {}
    for gaps in grouped(frames, lambda gap: gap.lane.object_id).values():
        by_lane = {gap.lane: gap for gap in gaps}
        wanted = {lane: frames[gap] for lane, gap in by_lane.items()}
        inquiries |= dict.fromkeys(by_lane.values(), Inquiry(moment, [gaps[0].lane, *gaps[0].sources], wanted))
    return inquiries


def _moments(period: Period, rig: Rig | None) -> Iterator[tuple[Moment, dict[Gap, int]]]:
    """Yield the moments that all share, then one for any gaps that have none. Each comes with the gaps' frames."""
    lane, left = next(iter(period.frames)).lane, dict(period.frames)
    moment_at = partial(Moment, lane.workspace, lane.step.take_id, rig=rig)
    for time in _best_times(period, moment_at):
        moment = moment_at(time)
        yield moment, (shown := _frames_at(moment, period.frames))
        left = {gap: frames for gap, frames in left.items() if gap not in shown}
    for gap, frames in list(left.items()):
        if gap in left:
            moment = moment_at(float(gap.lane.times(frames)[len(frames) // 2]))
            yield moment, (shown := _frames_at(moment, left))
            left = {gap: frames for gap, frames in left.items() if gap not in shown}


def _frames_at(moment: Moment, gaps: dict[Gap, Frames]) -> dict[Gap, int]:
    shown = {gap: moment.frame_among(gap.lane.view, frames) for gap, frames in gaps.items()}
    return {gap: frame for gap, frame in shown.items() if frame is not None}


def _best_times(period: Period, moment_at: Callable[[float], Moment]) -> Iterator[float]:
    """Spread times over the period, each when the objects are best known."""
    times = np.unique(np.concatenate([gap.lane.times(frames) for gap, frames in period.frames.items()]))
    lanes = list({lane: None for gap in period.frames for lane in gap.sources if lane.has_masks})
    given = np.concatenate([lane.times(np.array(list(lane.seeds))) for lane in lanes] or [times[:0]])

    def knowledge(time: float) -> float:
        return round(sum(seen.trust for seen in moment_at(time).seen(lanes)), 2)

    for part in np.array_split(times, min(period.moments, len(times))):
        tried = [*part[:: math.ceil(len(part) / _TRIED_TIMES)], *given[(given >= part[0]) & (given <= part[-1])][:1]]
        yield float(max(sorted(tried, key=lambda time: abs(time - part.mean())), key=knowledge))
