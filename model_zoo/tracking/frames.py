"""A picture of a video, and what has moved or changed in it since another. No model runs here."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from model_zoo.arrays import Image, Mask
from model_zoo.windows import Pair, Patch, Window

THUMBNAIL_SIDE = 192
CHANGED_LEVELS = 12
"""A smaller difference between two thumbnails may be noise."""
STEADY_SHARE = 0.004
"""A camera has moved if half of its picture has shifted by more than this share of it."""


@dataclass(frozen=True)
class Motion:
    flow: NDArray[np.float32]
    """For each pixel of the earlier thumbnail, its shift in x and y, in the picture's pixels."""
    whole: Window

    @cached_property
    def of_camera(self) -> bool:
        return bool(np.median(np.abs(self.flow[::4, ::4]).max(-1)) > STEADY_SHARE * self.whole.span)

    def shift(self, patch: Patch) -> Pair:
        """Return how far a mask has moved or, if it is out of the picture, how far the scene has."""
        cover = patch.cover(self.whole, THUMBNAIL_SIDE)
        return np.median(self.flow[cover >= cover.max() / 2], 0).astype(float)

    def unrest(self, box: Window) -> float:
        """Return how differently the things around a box move, any of which may be carrying the object."""
        near = self.flow[_on_thumbnail(Window.around(box.centre, box.size + box.span, self.whole[:1:-1]), self.whole)]
        return float(np.percentile(np.abs(near - np.median(near, (0, 1))).max(-1), 90))


class Frame:
    """Nothing is encoded until a track asks for a crop."""

    def __init__(self, image: Image) -> None:
        self.image = image
        self.shape = image.shape[:2]
        self.whole = Window.whole(image.shape)
        self._motion: tuple[Image, Motion] | None = None

    @cached_property
    def thumbnail(self) -> Image:
        # Averaging all of a 4K frame would take as long as encoding a crop of it.
        sampled = cv2.resize(self.image, (3 * THUMBNAIL_SIDE,) * 2)
        return cv2.resize(sampled, (THUMBNAIL_SIDE,) * 2, interpolation=cv2.INTER_AREA)

    def motion_since(self, thumbnail: Image) -> Motion:
        known = self._motion
        if known is None or known[0] is not thumbnail:
            estimator = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
            estimator.setFinestScale(1)
            before, after = (cv2.cvtColor(each, cv2.COLOR_RGB2GRAY) for each in (thumbnail, self.thumbnail))
            flow = estimator.calc(before, after, None)  # type: ignore[call-overload]
            known = self._motion = thumbnail, Motion(flow * np.float32(self.whole.size / THUMBNAIL_SIDE), self.whole)
        return known[1]

    def changed_since(self, thumbnail: Image, within: Window) -> Window | None:
        """Return the box around all that has changed in a window, if anything has."""
        changed: Mask = np.zeros((THUMBNAIL_SIDE,) * 2, np.bool_)
        part = _on_thumbnail(within, self.whole)
        changed[part] = cv2.absdiff(self.thumbnail[part], thumbnail[part]).max(-1) > CHANGED_LEVELS
        if (patch := Patch.of(changed)) is None:
            return None
        scale = self.whole.size / THUMBNAIL_SIDE
        return Window.around(patch.box.centre * scale, patch.box.size * scale, self.shape)


def _on_thumbnail(window: Window, whole: Window) -> tuple[slice, slice]:
    scale = THUMBNAIL_SIDE / whole.size
    return Window.around(window.centre * scale, window.size * scale + 1, (THUMBNAIL_SIDE,) * 2).slices
