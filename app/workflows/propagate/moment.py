"""A take at one time: each view's frame, the wearer's reach in it, and what is known of an object there."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from app.masks.rle import Rle
from app.masks.run_lengths import has_pixels
from app.project import Annotation, View
from app.workflows.geometry import Rig, Sighting, sighting_of
from app.workflows.propagate.agreement import Offer, Option
from app.workflows.propagate.lanes import Frames, Lane
from app.workflows.runtime.workspace import Workspace
from model_zoo.arrays import Image
from model_zoo.reach import SIDE, Reach, reach_in
from model_zoo.runtime.cache import Cache

AT_ONCE_SECONDS = 0.1
"""Frames of two views that are this close show one moment."""
_COMPARED_SECONDS = 1, 3, 8
"""How long before and after a picture the others are that show who moves in it."""
_SMALL_PICTURES: Cache[Image] = Cache(24 << 20)
"""Moments a few seconds apart compare many of the same."""
_IN_REACH = 0.5
_UNSEEN = 0.3
"""The nearness of a place that is out of a picture which shows the wearer."""
_TRUST = {"given": 0.99, "tracked": 0.9, "matched": 0.8, "doubtful": 0.6}
"""The chance that a mask is on the right object, by where it came from."""


class Seen(NamedTuple):
    """A mask that is in the project."""

    lane: Lane
    frame: int
    annotation: Annotation
    rle: Rle

    @property
    def trust(self) -> float:
        if not self.annotation.how.by_model:
            return _TRUST["given"]
        if self.annotation.doubtful:
            return _TRUST["doubtful"]
        return _TRUST["tracked" if self.lane.is_known(self.annotation) else "matched"]

    @property
    def sighting(self) -> Sighting:
        return sighting_of(self.lane.view.id, self.frame, self.rle)

    @property
    def offer(self) -> Offer:
        return Offer([Option(self.sighting, self.trust)], 0)


class Moment:
    def __init__(self, workspace: Workspace, take_id: int, time: float, rig: Rig | None) -> None:
        self.workspace, self.take_id, self.time, self.rig = workspace, take_id, time, rig
        self._reaches: dict[int, Reach | None] = {}
        self._pictures: dict[tuple[int, int], Image] = {}

    def picture(self, view: View, frame: int) -> Image:
        """Each is asked for often, and a seek can take longer than a match."""
        if (view.id, frame) not in self._pictures:
            self._pictures[view.id, frame] = self.workspace.picture(view, frame)
        return self._pictures[view.id, frame]

    def frame_among(self, view: View, frames: Frames) -> int | None:
        """Return the one of these ascending frames that shows this moment, if any does."""
        if (exact := self.workspace.frame_at(view, self.time)) is None:
            return None
        after = int(frames.searchsorted(exact))
        beside = frames[max(after - 1, 0) : after + 1].tolist()
        nearest = min(beside, key=lambda frame: abs(frame - exact), default=None)
        if nearest is None or nearest == exact:
            return nearest
        return nearest if abs(self.workspace.time_of(view, nearest) - self.time) <= AT_ONCE_SECONDS else None

    def seen(self, lanes: Sequence[Lane]) -> Iterator[Seen]:
        for lane in lanes:
            frame = self.frame_among(lane.view, lane.frames)
            if frame is not None and (found := lane.at(frame)) and found.rle and has_pixels(found.rle):
                yield Seen(lane, frame, found, found.rle)

    def reach(self, view: View) -> Reach | None:
        """Say where the wearer's hands can be in a fixed camera's video."""
        if view.id not in self._reaches:
            self._reaches[view.id] = self._find_reach(view) if view.role == "exo" else None
        return self._reaches[view.id]

    def is_in_reach(self, sighting: Sighting) -> bool:
        reach = self.reach(self._views[sighting.view])
        return reach is not None and reach.at(sighting.x, sighting.y) > _IN_REACH

    def nearness(self, sightings: Sequence[Sighting]) -> float:
        """Say, from 0 to 1, whether the place that they agree on is within the wearer's reach in every other camera.

        In one or two, it may only be behind the wearer.
        """
        shares = [1.0]
        for view in self._views.values():
            frame = self.workspace.frame_at(view, self.time)
            if self.rig and frame is not None and all(one.view != view.id for one in sightings):
                expected, reach = self.rig.expect(sightings, view.id, frame), self.reach(view)
                if expected and reach:
                    shares.append(max((reach.at(x, y) for x, y in expected.points.clip(0, 1)), default=_UNSEEN))
        return min(shares)

    @cached_property
    def _views(self) -> dict[int, View]:
        with self.workspace.project.read() as reader:
            return {view.id: view for view in reader.views(self.take_id)}

    def _find_reach(self, view: View) -> Reach | None:
        times = self.time + np.array([*np.negative(_COMPARED_SECONDS[::-1]), 0, *_COMPARED_SECONDS])
        frames = [self.workspace.frame_at(view, time) for time in times]
        if (now := frames[len(_COMPARED_SECONDS)]) is None:
            return None
        pictures = {frame: self._small(view, frame) for frame in frames if frame is not None}
        before = [picture for frame, picture in pictures.items() if frame < now]
        after = [picture for frame, picture in pictures.items() if frame > now]
        return reach_in(pictures[now], before, after)

    def _small(self, view: View, frame: int) -> Image:
        clip, reader = self.workspace.clip(view), self.workspace.frames
        quickest = reader.reduced(clip, frame) or (clip, frame)
        return _SMALL_PICTURES.get((clip.path, clip.digest, frame), lambda: reader.read(*quickest, SIDE))
