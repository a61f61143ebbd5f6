"""What every tracker takes and gives."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import cv2
import numpy as np
from numpy.typing import NDArray

from model_zoo.arrays import Image, Mask, check_image, check_mask
from model_zoo.windows import Patch, Window

GIVEN_LOGIT = np.float32(10)

Encoded = Any
"""Whatever a tracker's `encode` makes of a picture. Only that tracker's tracks read it."""


@dataclass(frozen=True)
class TrackedMask:
    logits: NDArray[np.float32]
    """A grid of any size, stretched over the `window`. Above zero is inside."""
    shape: tuple[int, ...]
    """The picture's height and width."""
    score: float
    """0 to 1: how sure the model is of the mask or, if there is none, that the object is hidden."""
    doubtful: bool
    """Whether a person should look at it."""
    window: Window | None = None
    """The part of the picture that holds the mask: by default, all."""
    evidence: Mapping[str, float] = field(default_factory=dict)
    """Raw measures of how far it can be trusted, by name. A tracker that gives none is taken at its word."""

    def __post_init__(self) -> None:
        if not self.evidence:
            object.__setattr__(self, "evidence", {"doubted": float(self.doubtful)})

    @classmethod
    def hidden(cls, shape: tuple[int, ...], score: float, doubtful: bool, evidence: Mapping[str, float]) -> Self:
        return cls(np.full((1, 1), -1, np.float32), shape, score, doubtful, Window(0, 0, 1, 1), evidence)

    @classmethod
    def given(cls, mask: Mask) -> Self:
        """Return a person's mask, which is not empty, as a result that nothing casts doubt on."""
        patch = Patch.of(mask)
        assert patch
        return cls(np.where(patch.pixels, GIVEN_LOGIT, -GIVEN_LOGIT), mask.shape, 1, False, patch.box)

    @cached_property
    def mask(self) -> Mask | None:
        """H x W bool, or None if the object is not visible."""
        part, logits = self.placed_logits()
        mask = np.zeros(self.shape, np.bool_)
        mask[part] = logits > 0
        return mask if mask[part].any() else None

    def placed_logits(self) -> tuple[tuple[slice, slice], NDArray[np.float32]]:
        """Return rows and columns that hold the mask, and a logit for each of their pixels."""
        part, logits = enlarged(self.logits, self.window or Window.whole(self.shape))
        return part.slices, logits


def enlarged(logits: NDArray[np.float32], window: Window) -> tuple[Window, NDArray[np.float32]]:
    """Stretch logits over a window, but work out only the part around the mask. Return that part and its logits."""
    cells = Window(*cv2.boundingRect((logits > 0).view(np.uint8)))
    cell = window.size / logits.shape[::-1]
    part = Window.around(cells.centre * cell, (cells.size + 2) * cell, (window.height, window.width))
    to_cells = np.column_stack([np.diag(1 / cell), (part.corner + 0.5) / cell - 0.5])
    method = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    placed = cv2.warpAffine(logits, to_cells, part[2:], flags=method, borderMode=cv2.BORDER_REPLICATE)
    return part.moved(window.corner), placed


class Track(ABC):
    """One object's passage through a video, forwards or backwards. A mask of None means that it is hidden."""

    @abstractmethod
    def teach(self, frame: Encoded, mask: Mask | None) -> None:
        """Keep for good what a person said of a frame."""

    @abstractmethod
    def replay(self, frame: Encoded, mask: Mask | None) -> None:
        """Take a step whose result is known already."""

    @abstractmethod
    def step(self, frame: Encoded) -> TrackedMask:
        """Find the object in the next frame."""


class Tracker(ABC):
    """Safe to share between threads: all that belongs to one object is in its `Track`."""

    name: str
    """The weights that it runs, as recorded with each result."""

    def encode(self, image: Image) -> Encoded:
        """Take a picture (H x W x 3 uint8) for all its objects to share. It may be kept, so do not change it."""
        check_image(image)
        return self._encode(image)

    def start(self, image: Image, mask: Mask) -> Track:
        """Begin to follow the object that `mask` (H x W bool) marks. Step it through later or earlier frames."""
        check_image(image)
        check_mask(mask, image)
        track = self._new_track()
        track.teach(self.encode(image), mask)
        return track

    def step_all(self, tracks: Sequence[Track], frame: Encoded) -> list[TrackedMask]:
        """Step several of this tracker's tracks into one frame, which lets them share work."""
        return self.step_each(tracks, [frame] * len(tracks))

    def step_each(self, tracks: Sequence[Track], frames: Sequence[Encoded]) -> list[TrackedMask]:
        """Step each track into a frame of its own, as of several cameras. They may still share batches."""
        return [track.step(frame) for track, frame in zip(tracks, frames, strict=True)]

    @abstractmethod
    def _encode(self, image: Image) -> Encoded: ...

    @abstractmethod
    def _new_track(self) -> Track: ...
