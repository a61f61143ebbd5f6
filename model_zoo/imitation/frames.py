"""Turns video frames into DINOv2 features."""

import math
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from model_zoo import catalog
from model_zoo.arrays import Image
from model_zoo.kinds import AUTO
from model_zoo.registry import PATCH_ENCODERS
from model_zoo.sam.encoder import resize

PATCHES = 192
"""For each frame, whatever its shape: 12 x 16 at 4:3."""
_BATCH = 4


class FrameEncoder:
    def __init__(self, checkpoint: str | Path | None = None, device: str | None = None) -> None:
        self.name = str(checkpoint or catalog.FRAME_ENCODER)
        self._encoder = PATCH_ENCODERS.spec(AUTO, self.name, device).load()
        self.width = 2 * self._encoder.width

    def rows(self, frames: Iterable[Image]) -> NDArray[np.float32]:
        """Return frames x `width`: each frame's class token, then the mean of its patches."""
        return np.stack([np.concatenate([whole, grid.mean((0, 1))]) for whole, grid in self.tokens(frames)])

    def tokens(self, frames: Iterable[Image]) -> Iterator[tuple[NDArray[np.float32], NDArray[np.float32]]]:
        """Take frames of one size. Yield each one's class token, and its patches as rows x columns x channels."""
        frames, patch = iter(frames), self._encoder.patch
        while batch := list(islice(frames, _BATCH)):
            height, width = batch[0].shape[:2]
            rows = min(max(round(math.sqrt(PATCHES * height / width)), 1), PATCHES)
            columns = PATCHES // rows
            images = np.stack([resize(frame, columns * patch, rows * patch) for frame in batch])
            for tokens in self._encoder.tokens(images):
                yield tokens[0], tokens[1:].reshape(rows, columns, -1)
