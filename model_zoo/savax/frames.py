"""Turns video frames into DINOv2 features."""

from collections.abc import Iterable
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from model_zoo import catalog
from model_zoo.arrays import Image
from model_zoo.encoders import grid_shape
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

    def rows(self, frames: Iterable[Image]) -> NDArray[np.float32]:
        """Take frames of one size. Return a row for each: its class token, then the mean of its patches."""
        frames, patch = iter(frames), self._encoder.patch
        found = []
        while batch := list(islice(frames, _BATCH)):
            rows, columns = grid_shape(batch[0], PATCHES)
            images = np.stack([resize(frame, columns * patch, rows * patch) for frame in batch])
            found += [np.concatenate([tokens[0], tokens[1:].mean(0)]) for tokens in self._encoder.tokens(images)]
        return np.stack(found)
