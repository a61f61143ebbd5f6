"""What every tracker takes and gives."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from model_zoo.arrays import Image, Mask, check_image, check_mask

Encoded = Any
"""Whatever a tracker's `encode` makes of a picture. Only that tracker's tracks read it."""


@dataclass(frozen=True)
class TrackedMask:
    logits: NDArray[np.float32]
    """A grid of any size, stretched over the whole picture. Above zero is inside."""
    shape: tuple[int, ...]
    """The picture's height and width."""
    score: float
    """0 to 1: how sure the model is of the mask or, if there is none, that the object is hidden."""
    doubtful: bool
    """Whether a person should look at it."""

    @cached_property
    def mask(self) -> Mask | None:
        """H x W bool, or None if the object is not visible."""
        mask = self.full_logits() > 0
        return mask if mask.any() else None

    def full_logits(self) -> NDArray[np.float32]:
        return cv2.resize(self.logits, self.shape[::-1])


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
        """Do the work on a picture (H x W x 3 uint8) that all its objects share."""
        check_image(image)
        return self._encode(image)

    def start(self, image: Image, mask: Mask) -> Track:
        """Begin to follow the object that `mask` (H x W bool) marks. Step it through later or earlier frames."""
        check_image(image)
        check_mask(mask, image)
        track = self._new_track()
        track.teach(self.encode(image), mask)
        return track

    @abstractmethod
    def _encode(self, image: Image) -> Encoded: ...

    @abstractmethod
    def _new_track(self) -> Track: ...
