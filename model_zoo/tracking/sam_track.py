"""SAM 2.1 following one object: where it looks, where it looks again, and what it believes."""

from collections.abc import Iterator

import numpy as np
from scipy.special import expit

from model_zoo.arrays import Mask
from model_zoo.tracking import crops
from model_zoo.tracking.bank import Shown
from model_zoo.tracking.colours import Colours
from model_zoo.tracking.crops import Crop
from model_zoo.tracking.frames import Frame, Motion, Sketch
from model_zoo.tracking.looks import Look, Looker
from model_zoo.tracking.pieces import without_strays
from model_zoo.tracking.readings import Readings
from model_zoo.tracking.rounds import Looking, together
from model_zoo.tracking.tracker import Track, TrackedMask
from model_zoo.tracking.whereabouts import Sighting, Spots, could_be
from model_zoo.windows import Patch, Window

DOUBTFUL_BELOW = 0.7
DOUBTFUL_HIDDEN_BELOW = 0.55
"""SAM is seldom sure that an object has gone, even when it has."""
SUDDEN_GROWTH = 2
DOUBTFUL_GROWN_BELOW = 0.9
"""An object that comes closer grows too, but SAM stays sure of it. It is less so when it takes in a hand."""
SLACK = 2
"""How many times its last surprise, or the motion around it, an object may be from where it is expected."""
CALMING, SHRINKING = 0.5, 0.9
"""The surprise and the size that a window allows for fall no faster: a partly hidden object may soon show again."""
SURE_PRESENCE, CERTAIN_PRESENCE = 2.0, 4.0
"""Logits. Below the first, the object is looked for elsewhere too. Below the second, the mask must be checked."""
UNSURE_QUALITY = 0.6
"""If SAM is not sure that the object is there, a poorer mask is most likely on what it left behind."""
REFOUND_PRESENCE, REFOUND_QUALITY = 1.0, 0.5
"""What it takes to believe in an object that had been lost."""
LEAST_RETURNED = 0.05
"""Of a mask that is found after a loss or a jump, so much must land on the object when it is tracked back."""
SMALL_PIXELS, CLOSER_ZOOM = 40, 1.6
"""An object that spans less of the input gets a second look, if that enlarges it so much more."""
UNCOVERED_SHARE = 0.1
"""A hidden object's place is looked at again when this much of it has changed."""
SEARCH_PATIENCE, LONGEST_PAUSE = 6, 4
"""The pause between searches for a lost object grows by a step for each so many that it is lost, up to the longest."""


class SamTrack(Track):
    def __init__(self, looker: Looker) -> None:
        self._looker, self._bank = looker, looker.new_bank()
        self._given: list[Sighting] = []
        self._last: Sighting
        self._expected: Patch
        """The last mask, moved with the picture since."""
        self._sketch: Sketch
        self._spots: Spots
        self._size = np.zeros(2)
        self._surprise = 0.0
        self._lost = self._unsearched = 0
        """For how many steps."""
        self._missed: tuple[Sketch, Readings] | None = None

    def teach(self, frame: Frame, mask: Mask | None) -> None:
        sighting = _sighting(frame, None if mask is None else Patch.of(mask))
        self._bank.expect(Shown(frame, sighting and sighting.patch, for_good=True))
        if sighting:
            self._given.append(sighting)
            self._size = np.zeros(2)
        self._arrive(frame, sighting)

    def replay(self, frame: Frame, mask: Mask | None) -> None:
        self._bank.steps += 1
        if sighting := _sighting(frame, None if mask is None else Patch.of(mask)):
            self._bank.expect(Shown(frame, sighting.patch, for_good=False))
        self._arrive(frame, sighting)

    def step(self, frame: Frame) -> TrackedMask:
        return together(self._looker, [self.follow(frame)])[0]

    def follow(self, frame: Frame) -> Looking[TrackedMask]:
        self._bank.steps += 1
        motion = frame.sketch.motion_since(self._sketch)
        # What hides an object from a fixed camera does not take it along.
        if motion.of_camera or not self._lost:
            self._expected = self._expected.moved(motion.shift(self._expected))
        best: tuple[bool, Readings] | None = None
        for look in self._looks(frame, motion):
            seen = yield from self._look(look)
            found = self._believes(frame, seen), seen
            best = max(best or found, found, key=lambda one: (one[0], one[1].presence))
            if best[0] and best[1].presence >= SURE_PRESENCE:
                break
        if best is None:
            assert self._missed
            return self._conclude(frame, False, self._missed[1])
        self._missed = frame.sketch, best[1]
        return self._conclude(frame, *best)

    def _looks(self, frame: Frame, motion: Motion) -> Iterator[Look]:
        """Yield where to look, the likeliest place first."""
        expected, whole = self._expected, Crop.of(frame.whole)
        box = Window.around(expected.box.centre, np.maximum(expected.box.size, self._size), frame.shape)
        slack = SLACK * (motion.pan if self._lost else max(self._surprise, motion.unrest(box), motion.pan))
        near = whole if motion.is_abrupt else crops.around(box, slack, frame.shape)
        everywhere = Look(frame, whole, self._bank, expected, frame.whole.span)
        if motion.is_abrupt:
            yield everywhere
        elif looked := self._may_show(frame, box):
            yield Look(frame, near, self._bank, expected, slack)
        self._unsearched += 1
        if motion.is_abrupt or self._unsearched < min(self._lost // SEARCH_PATIENCE + 1, LONGEST_PAUSE):
            return
        self._unsearched = 0
        if motion.of_camera or expected.box.span * whole.zoom >= SMALL_PIXELS:
            if not (looked and near == whole) and self._has_changed(frame, frame.whole, box):
                yield everywhere
        elif spot := self._spots.next(frame.sketch):
            yield Look(frame, crops.closer(spot.box, frame.shape), self._bank, spot, spot.box.span)

    def _may_show(self, frame: Frame, box: Window) -> bool:
        return not self._missed or (self._expected.box.meets(frame.whole) and self._has_changed(frame, box, box))

    def _has_changed(self, frame: Frame, window: Window, box: Window) -> bool:
        """Say whether enough of a window has changed, since the last miss, to uncover an object of that box's size."""
        if not self._missed:
            return True
        changes = frame.sketch.changes_since(self._missed[0])[frame.sketch.part(window)]
        return bool(changes.mean() * window.span**2 >= UNCOVERED_SHARE * box.span**2)

    def _look(self, look: Look) -> Looking[Readings]:
        """Look again if what is found is cut off, or too small to outline well."""
        frame, seen = look.frame, (yield from self._glance(look))
        if not seen.patch:
            return seen
        box = seen.patch.box
        if seen.is_cut(frame.whole):
            both = box.joined(look.expected.box)
            wider = crops.around(both, both.span, frame.shape)
            return (yield from self._glance(Look(frame, wider, self._bank, seen.patch, box.span)))
        closer = crops.closer(box, frame.shape)
        if box.span * seen.crop.zoom < SMALL_PIXELS and closer.zoom >= CLOSER_ZOOM * seen.crop.zoom:
            again = yield from self._glance(Look(frame, closer, self._bank, seen.patch))
            if again.patch or seen.presence < CERTAIN_PRESENCE:
                return again
        return seen

    def _glance(self, look: Look) -> Looking[Readings]:
        seen = yield look
        return without_strays(seen, look.expected, look.frame.sketch, self._last) if seen.presence > 0 else seen

    def _believes(self, frame: Frame, seen: Readings) -> bool:
        if seen.patch is None or (seen.presence < SURE_PRESENCE and seen.quality < UNSURE_QUALITY):
            return False
        in_place = seen.patch.box.meets(self._expected.box)
        certain = seen.presence >= CERTAIN_PRESENCE and not self._lost
        if certain and in_place:
            return True
        if self._lost and (seen.presence < REFOUND_PRESENCE or seen.quality < REFOUND_QUALITY):
            return False
        if not (certain or in_place) and seen.evidence()["returned"] < LEAST_RETURNED:
            return False
        return could_be(frame, seen.patch, self._given, self._last)

    def _conclude(self, frame: Frame, visible: bool, seen: Readings) -> TrackedMask:
        evidence = seen.evidence() | {"lost": self._lost}
        if sighting := _sighting(frame, seen.patch if visible else None):
            patch, last = sighting.patch, self._expected
            surprise = float(np.abs(patch.box.centre - last.box.centre).max())
            self._surprise = max(surprise, CALMING * self._surprise)
            evidence |= {"growth": patch.area / last.area, "jump": surprise / last.box.span}
            evidence |= sighting.colours.evidence([given.colours for given in self._given])
            self._bank.expect(seen.lesson())
        self._arrive(frame, sighting)
        return _result(frame, seen, visible, evidence)

    def _arrive(self, frame: Frame, sighting: Sighting | None) -> None:
        self._sketch = frame.sketch
        self._lost = 0 if sighting else self._lost + 1
        if sighting:
            self._last, self._expected, self._missed = sighting, sighting.patch, None
            self._size = np.maximum(sighting.patch.box.size, SHRINKING * self._size)
            self._spots = Spots(sighting, self._given[-1])


def _sighting(frame: Frame, patch: Patch | None) -> Sighting | None:
    return patch and Sighting(frame.sketch, patch, Colours.of(frame.image, patch))


def _result(frame: Frame, seen: Readings, visible: bool, evidence: dict[str, float]) -> TrackedMask:
    chance = float(expit(seen.presence))
    if not visible:
        score = 1 - chance * seen.quality
        return TrackedMask.hidden(frame.shape, score, score < DOUBTFUL_HIDDEN_BELOW, evidence)
    score = chance * seen.quality
    least = DOUBTFUL_GROWN_BELOW if evidence["growth"] > SUDDEN_GROWTH else DOUBTFUL_BELOW
    return TrackedMask(seen.logits, frame.shape, score, score < least, seen.crop.window, evidence)
