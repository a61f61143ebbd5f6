"""Asks the matcher for one object, as it looks at one moment."""

from collections.abc import Sequence
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from app.masks.rle import Crop, crop_to_rle
from app.workflows.geometry import Expectation
from app.workflows.propagate.finds import Finds
from app.workflows.propagate.hints import gather
from app.workflows.propagate.lanes import Lane
from app.workflows.propagate.moment import Moment, Seen
from model_zoo import Hints
from model_zoo.arrays import Image, Mask
from model_zoo.describer.phrases import to_phrase
from model_zoo.windows import Window

CLOSE_SIDE = 512
"""The size at which the matcher looks at a part of a picture."""
QUERY_SIDE = 768
NOT_VISIBLE_SCORE = 0.4
"""The most that a candidate counts for if the matcher thinks that the object is not there."""
_LEAST_SCORE = 0.005


class Query:
    """The object as it is now, if that is beyond doubt in some view; or else the seed nearest in time."""

    def __init__(self, moment: Moment, lanes: Sequence[Lane], seen: Sequence[Seen]) -> None:
        self._moment, self._workspace = moment, moment.workspace
        workspace, time = moment.workspace, moment.time
        self._matcher = workspace.models.matcher()
        if sure := [one for one in seen if one.lane.is_known(one.annotation) and not one.annotation.doubtful]:
            best = max(sure, key=lambda one: (one.trust, one.sighting.radius))
            self._lane, self._frame = best.lane, best.frame
        else:
            given = [(lane, seed.frame) for lane in lanes for seed in lane.seeds.values() if seed.visible]
            self._lane, self._frame = min(given, key=lambda one: abs(workspace.time_of(one[0].view, one[1]) - time))

    def look(self, finds: Finds, window: Window | None = None, along: Expectation | None = None) -> None:
        """Match in the whole picture or, more closely, in a window of it; anywhere there, or only where expected."""
        picture = finds.picture
        if not self._matcher.uses_hints:
            window = along = None
        part = window or Window.whole(picture.shape)
        if (part in finds.searched and not along) or not (example := self._example):
            return
        hints = self._hints(finds, window, along) if self._matcher.uses_hints else None
        match = self._matcher.match(*example, np.ascontiguousarray(picture[part.slices]), self._text, hints)
        # A window is often empty, so the verdict on one is strict, and the score says more.
        most = 1 if match.visible or window else NOT_VISIBLE_SCORE
        candidates = [
            (crop_to_rle(Crop(one.mask, part.top, part.left), *picture.shape[:2]), min(one.score, most))
            for one in match.candidates
            if one.score >= _LEAST_SCORE and one.mask.any()
        ]
        finds.add(part, candidates, guided=along is not None)

    def _hints(self, finds: Finds, window: Window | None, along: Expectation | None) -> Hints:
        lane, picture = finds.lane, finds.picture
        part = window or Window.whole(picture.shape)
        places = lane.place(finds.frame), self._lane.place(self._frame)
        known = gather(self._workspace, *places, picture.shape, self._moment.picture)
        others = [mask[part.slices] for mask in (*known.taken, *lane.scenery.masks_in(picture))]
        where = _part_of(along.grid(), part, picture.shape) if along else None
        # What the wearer looks at is large, and easy to find again from the wearer's own mask.
        side = CLOSE_SIDE if window or (lane.view.role == "ego" and lane.has_masks) else None
        return Hints(known.examples, [mask for mask in others if mask.any()], where, side=side, query_side=QUERY_SIDE)

    @cached_property
    def _example(self) -> tuple[Image, Mask] | None:
        mask = self._lane.mask(self._lane.at(self._frame))
        return None if mask is None else (self._moment.picture(self._lane.view, self._frame), mask)

    @cached_property
    def _text(self) -> str | None:
        if not self._matcher.uses_text:
            return None
        with self._workspace.project.read() as reader:
            return to_phrase(reader.object(self._lane.object_id).description) or None


def _part_of(grid: NDArray[np.float32], part: Window, shape: tuple[int, ...]) -> NDArray[np.float32]:
    """Take a grid that is stretched over the whole picture."""
    cells = np.array(grid.shape[::-1]) / shape[1::-1]
    size = np.ceil(part.size * cells).astype(int)
    return cv2.getRectSubPix(grid, size.tolist(), (part.centre * cells - 0.5).tolist()).clip(0, 1)
