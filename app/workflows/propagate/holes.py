"""Looks again where the tracks have left an object hidden, if the other cameras or the wearer's hands say where."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from app.masks.rle import rle_iou
from app.project import Annotation
from app.workflows.geometry import Rig
from app.workflows.propagate.anchors import as_anchor
from app.workflows.propagate.finds import SAME_IOU
from app.workflows.propagate.inquiry import SURE
from app.workflows.propagate.lanes import Frames
from app.workflows.propagate.looks import look_again
from app.workflows.propagate.moment import Moment
from app.workflows.propagate.origins import Round, origin_of
from app.workflows.propagate.search import inquire
from app.workflows.propagate.tally import Tally
from app.workflows.propagate.track_gaps import Gap

EVERY_SECONDS = 4
_TRIED = "tried"
"""In a suggestion's `extra`: the revision at which a look at its frame found nothing."""


def holes(gaps: Sequence[Gap]) -> Iterator[Gap]:
    """Yield the runs of frames in which the search's tracks have no mask."""
    for gap in gaps:
        yield from (hole for hole in gap.runs(_is_open) if not _comes_back_in_place(hole))


def _is_open(annotation: Annotation | None) -> bool:
    origin = origin_of(annotation)
    return not (annotation and annotation.rle) or (origin is not None and origin.matched == Round.REPAIR)


def _comes_back_in_place(hole: Gap) -> bool:
    """Then it was only covered for a while."""
    first, last = (bound is not None and hole.lane.at(bound) for bound in (hole.before, hole.after))
    return bool(first and last and first.rle and last.rle and rle_iou(first.rle, last.rle) >= SAME_IOU)


def look_into(all_holes: Sequence[Gap], rig: Rig, tally: Tally) -> bool:
    """Write the masks to track from, and return whether there were any frames that had not been tried."""
    wanted: dict[int, dict[Gap, int]] = {}
    for hole in all_holes:
        for tick, frame in _frames_to_try(hole).items():
            wanted.setdefault(tick, {})[hole] = frame
    tally.left += len(wanted)
    findable = {
        hole.lane.object_id
        for hole in all_holes
        if hole.lane.view.role == "exo" and (hole.before, hole.after) != (None, None)
    }
    for _, frames in sorted(wanted.items()):
        lane = next(iter(frames)).lane
        time = lane.workspace.time_of(lane.view, next(iter(frames.values())))
        moment = Moment(lane.workspace, lane.step.take_id, time, rig)
        inquiries = inquire(moment, {hole: frame for hole, frame in frames.items() if _shows(moment, hole, frame)})
        by_object = {hole.lane.object_id: inquiry for hole, inquiry in inquiries.items()}
        look_again(list(by_object.values()), [by_object[one] for one in sorted(findable & by_object.keys())])
        for hole, frame in frames.items():
            if hole in inquiries and (finds := inquiries[hole].finds[hole.lane]).best(SURE):
                hole.record({frame: as_anchor(finds)}, Round.REPAIR)
                tally.tick(1)
            elif old := hole.lane.at(frame):
                hole.lane.write([(frame, old, replace(old, extra={**old.extra, _TRIED: hole.revision}))], hole.span)
        tally.spend(1)
    return bool(wanted)


def _shows(moment: Moment, hole: Gap, frame: int) -> bool:
    return moment.frame_among(hole.lane.view, np.array([frame])) is not None


def _frames_to_try(hole: Gap) -> dict[int, int]:
    """Return the hole's frames that begin a tick of a clock which all views share, by tick."""
    lane = hole.lane
    ticks = np.floor(lane.times(lane.frames) / EVERY_SECONDS + 0.01).astype(int)
    ticks, firsts = np.unique(ticks, return_index=True)
    frames: Frames = lane.frames[firsts]
    inside = np.isin(frames, hole.frames)
    return {
        int(tick): frame
        for tick, (frame, found) in zip(ticks[inside], lane.read(frames[inside]), strict=True)
        if found and found.extra.get(_TRIED) != hole.revision and not hole.is_searched(found, Round.REPAIR)
    }
