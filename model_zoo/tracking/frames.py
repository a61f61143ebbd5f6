"""A picture of a video, and what has moved or changed in it since another. No model runs here."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from model_zoo.arrays import Image, Mask
from model_zoo.sam.encoder import resize
from model_zoo.tracking.crops import Crop
from model_zoo.windows import Pair, Patch, Window

SKETCH_SIDE, FLOW_SIDE = 576, 192
CHANGED_LEVELS = 16
"""A smaller difference between two pixels may be noise."""
STEADY_SHARE = 0.004
"""A camera has moved if half of its picture has shifted by more than this share of it."""
ABRUPT_MISFIT = 0.45


@dataclass(frozen=True)
class Motion:
    flow: NDArray[np.float32]
    """For each cell of a grid over the earlier picture, its shift in x and y, in the picture's pixels."""
    whole: Window
    misfit: float
    """The mean difference in brightness that the flow leaves, as a share of the picture's contrast."""

    @property
    def is_abrupt(self) -> bool:
        """Whether the pictures are too unlike for the flow to say where anything went."""
        return self.misfit > ABRUPT_MISFIT

    @cached_property
    def pan(self) -> float:
        """How far at least half of the picture has shifted."""
        return float(np.median(np.abs(self.flow[::4, ::4]).max(-1)))

    @property
    def of_camera(self) -> bool:
        return self.pan > STEADY_SHARE * self.whole.span

    def shift(self, patch: Patch) -> Pair:
        """Return how far a mask has moved or, if it is out of the picture, how far the scene has."""
        cover = patch.cover(self.whole, FLOW_SIDE)
        return np.median(self.flow[cover >= cover.max() / 2], 0).astype(float)

    def unrest(self, box: Window) -> float:
        """Return how differently the things around a box move, any of which may be carrying the object."""
        around = Window.around(box.centre, box.size + box.span, (self.whole.height, self.whole.width))
        near = self.flow[_on_grid(around, self.whole, FLOW_SIDE)]
        return float(np.percentile(np.abs(near - np.median(near, (0, 1))).max(-1), 90))


class Sketch:
    """A picture stretched to a small square, so that keeping and comparing it costs the same at any size."""

    def __init__(self, image: Image) -> None:
        self.shape, self.whole = image.shape[:2], Window.whole(image.shape)
        # Averaging all of a 4K frame would take as long as encoding a crop of it.
        self.pixels: Image = cv2.resize(image, (SKETCH_SIDE,) * 2)
        self._grey = cv2.resize(
            cv2.cvtColor(self.pixels, cv2.COLOR_RGB2GRAY), (FLOW_SIDE,) * 2, interpolation=cv2.INTER_AREA
        )
        self._motion: tuple[NDArray[np.uint8], Motion] | None = None

    def part(self, window: Window) -> tuple[slice, slice]:
        """Return the sketch's rows and columns for a window of the picture."""
        return _on_grid(window, self.whole, SKETCH_SIDE)

    def changes_since(self, other: "Sketch") -> Mask:
        red, green, blue = cv2.split(cv2.absdiff(self.pixels, other.pixels))
        return cv2.max(cv2.max(red, green), blue) > CHANGED_LEVELS

    def motion_since(self, other: "Sketch") -> Motion:
        """The last answer is kept, as most tracks come from the same frame."""
        known = self._motion
        if known is None or known[0] is not other._grey:
            known = self._motion = other._grey, _motion(other._grey, self._grey, self.whole)
        return known[1]


class Frame:
    """Nothing is encoded until a track asks for a crop."""

    def __init__(self, image: Image) -> None:
        self.image = image
        self.shape = image.shape[:2]
        self.whole = Window.whole(image.shape)
        self._inputs: dict[Crop, Image] = {}

    def pixels(self, crop: Crop) -> Image:
        """Return the encoder's input. Shrinking a 4K frame is slow, so it is done once for all objects."""
        if crop not in self._inputs:
            self._inputs[crop] = resize(self.image[crop.window.slices], crop.side, crop.side)
        return self._inputs[crop]

    @cached_property
    def sketch(self) -> Sketch:
        return Sketch(self.image)


def _motion(before: NDArray[np.uint8], after: NDArray[np.uint8], whole: Window) -> Motion:
    estimator = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    estimator.setFinestScale(1)
    flow = estimator.calc(before, after, None)
    method = cv2.INTER_LINEAR | cv2.WARP_RELATIVE_MAP
    undone = cv2.remap(after, flow, None, method, borderMode=cv2.BORDER_REPLICATE)
    misfit = cv2.absdiff(undone, before).mean() / max(before.std(), 1)
    return Motion(flow * (whole.size / FLOW_SIDE).astype(np.float32), whole, float(misfit))


def _on_grid(window: Window, whole: Window, side: int) -> tuple[slice, slice]:
    scale = side / whole.size
    return Window.around(window.centre * scale, window.size * scale + 1, (side, side)).slices
