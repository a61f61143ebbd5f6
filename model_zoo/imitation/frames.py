"""Turns video frames into DINOv2 features."""

import math
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import Dinov2Model

from model_zoo import catalog
from model_zoo.arrays import Image
from model_zoo.runtime import pretrained
from model_zoo.runtime.device_guard import using
from model_zoo.runtime.devices import fast_dtype, pick_device
from model_zoo.runtime.priority import make_pausable
from model_zoo.sam.encoder import normalize, resize

PATCHES = 192
"""For each frame, whatever its shape: 12 x 16 at 4:3."""
_BATCH = 4


class FrameEncoder:
    def __init__(self, checkpoint: str | Path | None = None, device: str | None = None) -> None:
        chosen = pick_device(device)
        self.name = str(checkpoint or catalog.FRAME_ENCODER)
        self._model = pretrained.load(Dinov2Model, self.name, "DINOv2", chosen, fast_dtype(chosen))
        self.width: int = 2 * self._model.config.hidden_size
        make_pausable(self._model.encoder.layer)

    def rows(self, frames: Iterable[Image]) -> NDArray[np.float32]:
        """Return frames x `width`: each frame's class token, then the mean of its patches."""
        return np.stack([np.concatenate([whole, grid.mean((0, 1))]) for whole, grid in self.tokens(frames)])

    def tokens(self, frames: Iterable[Image]) -> Iterator[tuple[NDArray[np.float32], NDArray[np.float32]]]:
        """Take frames of one size. Yield each one's class token, and its patches as rows x columns x channels."""
        frames, patch = iter(frames), self._model.config.patch_size
        while batch := list(islice(frames, _BATCH)):
            height, width = batch[0].shape[:2]
            rows = min(max(round(math.sqrt(PATCHES * height / width)), 1), PATCHES)
            columns = PATCHES // rows
            images = np.stack([resize(frame, columns * patch, rows * patch) for frame in batch])
            with using(self._model.device, "DINOv2"), torch.inference_mode():
                hidden = self._model(normalize(images, self._model.embeddings.cls_token)).last_hidden_state
                output = hidden.float().cpu()
            for tokens in output.numpy():
                yield tokens[0], tokens[1:].reshape(rows, columns, -1)
