"""SAM 2.1 following one object: where it looks, where it looks again, and what it remembers."""

from collections.abc import Generator, Sequence
from typing import TypeVar

import numpy as np
from scipy.special import expit

from model_zoo.arrays import Image, Mask
from model_zoo.tracking import crops
from model_zoo.tracking.bank import Shown
from model_zoo.tracking.colours import Colours
from model_zoo.tracking.crops import Crop
from model_zoo.tracking.frames import Frame, Motion
from model_zoo.tracking.looks import Look, Looker
from model_zoo.tracking.readings import Readings
from model_zoo.tracking.tracker import Track, TrackedMask
from model_zoo.windows import Patch, Window

DOUBTFUL_BELOW = 0.7
DOUBTFUL_HIDDEN_BELOW = 0.55
"""SAM is seldom sure that an object has gone, even when it has."""
SUDDEN_GROWTH = 2
DOUBTFUL_GROWN_BELOW = 0.9
"""An object that comes closer grows too, but SAM stays sure of it. It is less so when it takes in a hand."""
SLACK = 2
"""How many times its last surprise, and the unrest around it, an object may be from where it is expected."""
SHRINKING = 0.9
"""A window shrinks no faster, as an object that is partly hidden may soon show again."""
SURE_PRESENCE = 2.0
"""With a lower logit, a wider look may find the object elsewhere."""
REFOUND_PRESENCE, REFOUND_QUALITY = 1.0, 0.6
"""What it takes to believe in an object that had been lost."""
CLOSER_ZOOM = 1.6
"""A second look is taken if it would enlarge the object so much more."""
SEARCH_PATIENCE, LONGEST_PAUSE = 4, 8
"""The pause between searches for a lost object grows by a step for each so many that it is lost, up to the longest."""

Result = TypeVar("Result")
Looking = Generator[Look, Readings, Result]
"""Asks for looks, and is sent their readings, so that many tracks' looks can be taken together."""


class SamTrack(Track):
    def __init__(self, looker: Looker) -> None:
        self._looker, self._bank = looker, looker.new_bank()
        self._patch: Patch | None = None
        """The last mask, moved with the picture since."""
        self._size = np.zeros(2)
        self._colours: list[Colours] = []
        self._surprise = 0.0
        self._lost = self._unsearched = 0
        """For how many steps."""
        self._thumbnail: Image
        self._searched: Image | None = None
        """The thumbnail of the last search that failed."""
        self._missed: tuple[Image, Readings] | None = None

    def teach(self, frame: Frame, mask: Mask | None) -> None:
        patch = None if mask is None else Patch.of(mask)
        self._bank.expect(Shown(frame, patch, for_good=True))
        self._colours += [Colours.of(frame.image, patch)] if patch else []
        self._size = np.zeros(2) if patch else self._size
        self._arrive(frame, patch)

    def replay(self, frame: Frame, mask: Mask | None) -> None:
        self._bank.steps += 1
        if patch := None if mask is None else Patch.of(mask):
            self._bank.expect(Shown(frame, patch, for_good=False))
        self._arrive(frame, patch)

    def step(self, frame: Frame) -> TrackedMask:
        return together(self._looker, [self.follow(frame)])[0]

    def follow(self, frame: Frame) -> Looking[TrackedMask]:
        assert self._patch, "A track starts from a mask."
        self._bank.steps += 1
        motion, last = frame.motion_since(self._thumbnail), self._patch
        # What hides an object from a fixed camera does not take it along.
        expected = last if self._lost and not motion.of_camera else last.moved(motion.shift(last))
        seen = yield from self._look_near(frame, expected, motion)
        searched = False
        if not self._is_sure(seen) and (wide := self._search_area(frame, expected, motion, seen)):
            searched, self._searched, self._unsearched = True, frame.thumbnail, 0
            found = yield Look(frame, wide, self._bank, expected)
            if found.patch and found.presence > (seen.presence if seen else 0):
                found = yield from self._look_closer(frame, found, motion)
            seen = max(found, seen or found, key=lambda one: (self._believes(one), one.presence))
        if seen is None:
            assert self._missed
            seen, patch = self._missed[1], None
        else:
            patch = seen.patch if self._believes(seen) else None
            self._missed = None if patch else (frame.thumbnail, seen)
        evidence = seen.evidence() | {"searched": float(searched), "cut": float(seen.is_cut(frame.whole))}
        evidence["lost"] = self._lost
        if patch:
            self._surprise = float(np.abs(patch.box.centre - expected.box.centre).max())
            evidence |= {"growth": patch.area / last.area, "jump": self._surprise / last.box.span}
            evidence |= Colours.of(frame.image, patch).evidence(self._colours)
            self._bank.expect(seen.lesson())
        self._patch = expected
        self._arrive(frame, patch)
        return _result(frame, seen, patch is not None, evidence)

    def _look_near(self, frame: Frame, expected: Patch, motion: Motion) -> Looking[Readings | None]:
        """Return None if a lost object's place is out of the picture, or as it was when it last showed nothing."""
        box = Window.around(expected.box.centre, np.maximum(expected.box.size, self._size), frame.shape)
        if self._missed and not (expected.box.meets(frame.whole) and frame.changed_since(self._missed[0], box)):
            return None
        slack = 0 if self._lost else SLACK * max(self._surprise, motion.unrest(box))
        seen = yield Look(frame, crops.around(box, slack, motion.of_camera, frame.shape), self._bank, expected)
        if seen.patch and seen.is_cut(frame.whole):
            both = box.joined(seen.patch.box)
            seen = yield Look(
                frame, crops.around(both, both.span, motion.of_camera, frame.shape), self._bank, seen.patch
            )
        return seen

    def _search_area(self, frame: Frame, expected: Patch, motion: Motion, seen: Readings | None) -> Crop | None:
        """Return where else to look, if it is time to and there is anything new to see."""
        self._unsearched += 1
        if self._unsearched < min(self._lost // SEARCH_PATIENCE + 1, LONGEST_PAUSE):
            return None
        changed = frame.changed_since(self._thumbnail if self._searched is None else self._searched, frame.whole)
        if changed is None:
            return None
        size = np.maximum(changed.size + expected.box.size, crops.MOVING_REACH * frame.whole.span)
        wide = Crop.of(Window.around(changed.centre, size, frame.shape))
        if seen and seen.crop.window.joined(wide.window).span < 1.2 * seen.crop.window.span:
            return None
        return wide

    def _look_closer(self, frame: Frame, found: Readings, motion: Motion) -> Looking[Readings]:
        assert found.patch
        closer = crops.around(found.patch.box, 0, motion.of_camera, frame.shape)
        if closer.zoom < CLOSER_ZOOM * found.crop.zoom:
            return found
        return (yield Look(frame, closer, self._bank, found.patch))

    def _believes(self, seen: Readings) -> bool:
        enough = not self._lost or (seen.presence >= REFOUND_PRESENCE and seen.quality >= REFOUND_QUALITY)
        return seen.patch is not None and enough

    def _is_sure(self, seen: Readings | None) -> bool:
        return seen is not None and self._believes(seen) and seen.presence >= SURE_PRESENCE

    def _arrive(self, frame: Frame, patch: Patch | None) -> None:
        self._thumbnail = frame.thumbnail
        self._lost = 0 if patch else self._lost + 1
        if patch:
            self._patch, self._size = patch, np.maximum(patch.box.size, SHRINKING * self._size)
            self._searched = self._missed = None


def together(looker: Looker, steps: Sequence[Looking[TrackedMask]]) -> list[TrackedMask]:
    """Take several tracks' steps, in rounds of one look each."""
    results: dict[int, TrackedMask] = {}
    answers: dict[int, Readings | None] = dict.fromkeys(range(len(steps)))
    while answers:
        looks = {}
        for index, answer in answers.items():
            try:
                looks[index] = next(steps[index]) if answer is None else steps[index].send(answer)
            except StopIteration as end:
                results[index] = end.value
        answers = dict(zip(looks, looker(list(looks.values())), strict=True))
    return [results[index] for index in range(len(steps))]


def _result(frame: Frame, seen: Readings, visible: bool, evidence: dict[str, float]) -> TrackedMask:
    chance = float(expit(seen.presence))
    if not visible:
        score = 1 - chance * seen.quality
        return TrackedMask.hidden(frame.shape, score, score < DOUBTFUL_HIDDEN_BELOW, evidence)
    score = chance * seen.quality
    least = DOUBTFUL_GROWN_BELOW if evidence["growth"] > SUDDEN_GROWTH else DOUBTFUL_BELOW
    return TrackedMask(seen.logits, frame.shape, score, score < least, seen.crop.window, evidence)
