"""SAM 2.1 following one object: when it looks again, what it believes, and what it remembers."""

import numpy as np
from scipy.special import expit

from model_zoo.arrays import Mask
from model_zoo.tracking import crops
from model_zoo.tracking.bank import Shown
from model_zoo.tracking.colours import Colours
from model_zoo.tracking.frames import Frame
from model_zoo.tracking.looks import Look, Looker
from model_zoo.tracking.pieces import without_strays
from model_zoo.tracking.readings import Readings
from model_zoo.tracking.rounds import Looking, together
from model_zoo.tracking.search import Search
from model_zoo.tracking.tracker import Track, TrackedMask
from model_zoo.tracking.whereabouts import Glimpse, could_be
from model_zoo.windows import Patch

DOUBTFUL_BELOW = 0.7
DOUBTFUL_HIDDEN_BELOW = 0.55
"""SAM is seldom sure that an object has gone, even when it has."""
SUDDEN_GROWTH = 2
DOUBTFUL_GROWN_BELOW = 0.9
"""An object that comes closer grows too, but SAM stays sure of it. It is less so when it takes in a hand."""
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
CLOSER_ZOOM = 1.6
"""A small object gets a second look, if that enlarges it so much more."""


class SamTrack(Track):
    def __init__(self, looker: Looker) -> None:
        self._looker, self._bank = looker, looker.new_bank()
        self._given: list[Glimpse] = []
        self._search: Search
        self._seen: Readings
        """The best look of the last step that took any."""

    def teach(self, frame: Frame, mask: Mask | None) -> None:
        glimpse = _glimpse(frame, None if mask is None else Patch.of(mask))
        self._bank.expect(Shown(frame, glimpse.patch if glimpse else None, for_good=True))
        if glimpse:
            self._given.append(glimpse)
            self._search = Search(self._bank, glimpse, glimpse, glimpse.patch.box.size, 0)
        else:
            self._arrive(None)

    def replay(self, frame: Frame, mask: Mask | None) -> None:
        self._bank.steps += 1
        if glimpse := _glimpse(frame, None if mask is None else Patch.of(mask)):
            self._bank.expect(Shown(frame, glimpse.patch, for_good=False))
        self._arrive(glimpse)

    def step(self, frame: Frame) -> TrackedMask:
        return together(self._looker, [self.follow(frame)])[0]

    def follow(self, frame: Frame) -> Looking[TrackedMask]:
        self._bank.steps += 1
        best: tuple[bool, float] | None = None
        for look in self._search.looks(frame):
            seen = yield from self._look(look)
            rank = self._believes(frame, seen), seen.presence
            if best is None or rank > best:
                best, self._seen = rank, seen
            if best >= (True, SURE_PRESENCE):
                break
        return self._conclude(frame, best is not None and best[0], self._seen)

    def _look(self, look: Look) -> Looking[Readings]:
        """Look again if what is found is cut off, or too small to outline well."""
        frame, seen = look.frame, (yield from self._glance(look))
        if not seen.patch:
            return seen
        box = seen.patch.box
        if seen.is_cut(frame.shape):
            both = box.joined(look.expected.box)
            wider = crops.around(both, both.span, frame.shape)
            return (yield from self._glance(Look(frame, wider, self._bank, seen.patch, box.span)))
        closer = crops.closer(box, frame.shape)
        if crops.is_small(box, seen.crop) and closer.zoom >= CLOSER_ZOOM * seen.crop.zoom:
            again = yield from self._glance(Look(frame, closer, self._bank, seen.patch))
            if again.patch or seen.presence < CERTAIN_PRESENCE:
                return again
        return seen

    def _glance(self, look: Look) -> Looking[Readings]:
        seen = yield look
        return without_strays(seen, look.expected, look.frame.sketch, self._search.last) if seen.presence > 0 else seen

    def _believes(self, frame: Frame, seen: Readings) -> bool:
        if seen.patch is None or (seen.presence < SURE_PRESENCE and seen.quality < UNSURE_QUALITY):
            return False
        in_place = seen.patch.box.meets(self._search.expected.box)
        certain = seen.presence >= CERTAIN_PRESENCE and not self._search.lost
        if certain and in_place:
            return True
        if self._search.lost and (seen.presence < REFOUND_PRESENCE or seen.quality < REFOUND_QUALITY):
            return False
        if not (certain or in_place) and seen.evidence()["returned"] < LEAST_RETURNED:
            return False
        return could_be(frame, seen.patch, self._given, self._search.last)

    def _conclude(self, frame: Frame, visible: bool, seen: Readings) -> TrackedMask:
        evidence, surprise = seen.evidence() | {"lost": self._search.lost}, 0.0
        if glimpse := _glimpse(frame, seen.patch if visible else None):
            patch, expected = glimpse.patch, self._search.expected
            surprise = float(np.abs(patch.box.centre - expected.box.centre).max())
            evidence |= {"growth": patch.area / expected.area, "jump": surprise / expected.box.span}
            evidence |= glimpse.colours.evidence([given.colours for given in self._given])
            self._bank.expect(seen.lesson())
        self._arrive(glimpse, surprise)
        return _result(frame, seen, visible, evidence)

    def _arrive(self, glimpse: Glimpse | None, surprise: float = 0) -> None:
        old = self._search
        if glimpse is None:
            old.lost += 1
            return
        size = np.maximum(glimpse.patch.box.size, SHRINKING * old.size)
        self._search = Search(self._bank, glimpse, self._given[-1], size, max(surprise, CALMING * old.surprise))


def _glimpse(frame: Frame, patch: Patch | None) -> Glimpse | None:
    return Glimpse(frame.sketch, patch, Colours.of(frame.image, patch)) if patch else None


def _result(frame: Frame, seen: Readings, visible: bool, evidence: dict[str, float]) -> TrackedMask:
    chance = float(expit(seen.presence))
    if not visible:
        score = 1 - chance * seen.quality
        return TrackedMask.hidden(frame.shape, score, score < DOUBTFUL_HIDDEN_BELOW, evidence)
    score = chance * seen.quality
    least = DOUBTFUL_GROWN_BELOW if evidence["growth"] > SUDDEN_GROWTH else DOUBTFUL_BELOW
    return TrackedMask(seen.logits, frame.shape, score, score < least, seen.crop.window, evidence)
