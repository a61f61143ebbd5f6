"""Chooses where to look for an object, from one glimpse until the next. No model runs here."""

from collections.abc import Iterator

import numpy as np

from model_zoo.tracking import crops
from model_zoo.tracking.bank import Bank
from model_zoo.tracking.crops import Crop
from model_zoo.tracking.frames import Frame, Motion, Sketch
from model_zoo.tracking.looks import Look
from model_zoo.tracking.whereabouts import Glimpse, Spots
from model_zoo.windows import Pair, Window

SLACK = 2
"""How many times its last surprise, or the motion around it, an object may be from where it is expected."""
UNCOVERED_SHARE = 0.1
"""A part that showed nothing is looked at again when it has changed over this much of the object's area."""
PATIENCE, LONGEST_PAUSE = 6, 4
"""The pause between wider searches grows by a step for each so many that the object is lost, up to the longest."""
MOVING_SPOTS = 2
"""From a moving camera everything looks new, so spots are tried for only so many steps."""


class Search:
    """`size` is the box to allow for, and `surprise` how far the object has lately been from where it was expected."""

    def __init__(self, bank: Bank, last: Glimpse, given: Glimpse, size: Pair, surprise: float) -> None:
        self.last, self.size, self.surprise = last, size, surprise
        self.expected = last.patch
        """The last mask, moved with the picture since."""
        self.lost = self._paused = 0
        """For how many steps."""
        self._bank, self._spots, self._sketch = bank, Spots(last, given), last.sketch
        self._seen_near: Sketch | None = None
        self._seen_whole: Sketch | None = None

    def looks(self, frame: Frame) -> Iterator[Look]:
        """Step into a frame, and yield where to look, the likeliest place first."""
        motion, self._sketch = frame.sketch.motion_since(self._sketch), frame.sketch
        # What hides an object from a fixed camera does not take it along.
        if motion.of_camera or not self.lost:
            self.expected = self.expected.moved(motion.shift(self.expected))
        box = Window.around(self.expected.box.centre, self.size, frame.shape)
        if motion.is_abrupt:
            yield from self._everywhere(frame)
        elif not self._seen_near or (self.expected.box.meets(frame.whole) and self._changed(box, self._seen_near)):
            yield self._near(frame, box, motion)
        self._paused += 1
        if self._paused <= min(self.lost // PATIENCE, LONGEST_PAUSE - 1):
            return
        self._paused = 0
        is_small = crops.is_small(self.expected.box, Crop.of(frame.whole))
        if motion.of_camera or not is_small:
            yield from self._everywhere(frame)
        if is_small and (not motion.of_camera or self.lost < MOVING_SPOTS) and (spot := self._spots.next(frame.sketch)):
            yield Look(frame, crops.closer(spot.box, frame.shape), self._bank, spot, spot.box.span)

    def _near(self, frame: Frame, box: Window, motion: Motion) -> Look:
        slack = SLACK * (motion.pan if self.lost else max(self.surprise, motion.unrest(box), motion.pan))
        crop, self._seen_near = crops.around(box, slack, frame.shape), frame.sketch
        if crop.window == frame.whole:
            self._seen_whole = frame.sketch
        return Look(frame, crop, self._bank, self.expected, slack)

    def _everywhere(self, frame: Frame) -> Iterator[Look]:
        if not self._seen_whole or self._changed(frame.whole, self._seen_whole):
            self._seen_whole = frame.sketch
            yield Look(frame, Crop.of(frame.whole), self._bank, self.expected, frame.whole.span)

    def _changed(self, window: Window, since: Sketch) -> bool:
        share = self._sketch.changes_since(since)[self._sketch.part(window)].mean()
        return bool(share * window.span**2 >= UNCOVERED_SHARE * np.prod(self.size))
