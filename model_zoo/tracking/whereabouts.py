"""Where an object that has left its place may be, and what cannot be it. No model runs here."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from model_zoo.tracking import colours
from model_zoo.tracking.colours import Colours
from model_zoo.tracking.frames import SKETCH_SIDE, Frame, Sketch
from model_zoo.windows import Patch, Window

SCENERY_CHANGE = 0.25
"""A thing was already there if no more of its pixels have changed."""
MATCH_MARGIN, LEAST_CORRELATION = 0.12, 0.8
"""How far a moving camera may have shifted a thing, as a share of the picture, and how alike it must still be."""
LEAST_COLOURS = 0.45
LEAST_SALIENCE = 0.3
"""A spot must stand out at least this much as clearly as the object last did."""
FAINTEST = 0.05
CORE_SPANS, SURROUNDING_SPANS = 0.7, 2.8
"""The sides of the two squares whose colours are compared."""
TRIED_SPOTS = 6


@dataclass(frozen=True)
class Glimpse:
    sketch: Sketch
    patch: Patch
    colours: Colours

    def rules_out(self, sketch: Sketch, patch: Patch) -> bool:
        """Say whether a thing lay where it is now while the object was seen elsewhere, which makes it a look-alike."""
        if patch.box.meets(self.patch.box):
            return False
        cover = patch.cover(sketch.whole, SKETCH_SIDE)
        return bool(cover[sketch.changes_since(self.sketch)].sum() <= SCENERY_CHANGE * cover.sum())

    def showed_beside(self, sketch: Sketch, box: Window) -> bool:
        """Say whether what is now in a box was in this picture too, and not as part of the object."""
        margin = MATCH_MARGIN * sketch.whole.span
        around = self.sketch.part(Window.around(box.centre, box.size + 2 * margin, sketch.shape))
        thing = sketch.pixels[sketch.part(box)]
        _, best, _, (x, y) = cv2.minMaxLoc(cv2.matchTemplate(self.sketch.pixels[around], thing, cv2.TM_CCOEFF_NORMED))
        if best < LEAST_CORRELATION:
            return False
        cover = self.patch.cover(sketch.whole, SKETCH_SIDE)[around]
        return not cover[y : y + thing.shape[0], x : x + thing.shape[1]].any()


def could_be(frame: Frame, patch: Patch, given: Sequence[Glimpse], last: Glimpse) -> bool:
    """Say whether a thing has the object's colours, and is not part of the scenery."""
    glimpses = [*given, last]
    # The last glimpse may be a mistake, which must not keep a track from going back to a given mask.
    at_home = any(patch.box.meets(one.patch.box) for one in given)
    if not at_home and any(one.rules_out(frame.sketch, patch) for one in glimpses):
        return False
    likeness = Colours.of(frame.image, patch).evidence([one.colours for one in glimpses])["colours"]
    return likeness >= LEAST_COLOURS


class Spots:
    """Offers places that have changed since an object was last seen, and have its colours."""

    def __init__(self, last: Glimpse, given: Glimpse) -> None:
        self._last, self._shares = last, (last.colours.inside + given.colours.inside) / 2
        self._tried: deque[tuple[Window, Sketch]] = deque(maxlen=TRIED_SPOTS)

    def next(self, sketch: Sketch) -> Patch | None:
        """Return the last mask, moved to the best spot. None is offered twice, unless it has changed again."""
        last, box = self._last, self._last.patch.box
        new = sketch.changes_since(last.sketch)
        for window, then in self._tried:
            new[sketch.part(window)] &= sketch.changes_since(then)[sketch.part(window)]
        if not new.any():
            return None
        salience = self._salience(colours.affinity(sketch.pixels, self._shares) * new)
        salience[sketch.part(box)] = 0
        _, best, _, place = cv2.minMaxLoc(salience)
        own = self._salience(colours.affinity(last.sketch.pixels, self._shares))[sketch.part(box)].max()
        if best <= LEAST_SALIENCE * max(own, FAINTEST):
            return None
        spot = last.patch.moved((np.array(place) + 0.5) * sketch.whole.size / SKETCH_SIDE - box.centre)
        self._tried.append((Window.around(spot.box.centre, 2 * box.size, sketch.shape), sketch))
        return spot

    def _salience(self, affinity: NDArray[np.float32]) -> NDArray[np.float32]:
        span = self._last.patch.box.span * SKETCH_SIDE / self._last.sketch.whole.size
        core, surroundings = (np.ceil(spans * span).astype(int).tolist() for spans in (CORE_SPANS, SURROUNDING_SPANS))
        return cv2.blur(affinity, core) - cv2.blur(affinity, surroundings)
