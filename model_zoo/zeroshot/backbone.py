"""Describes each patch of a picture by DINOv2 and by colour."""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor
from transformers import Dinov2Model

from model_zoo.arrays import Image
from model_zoo.runtime import pretrained
from model_zoo.runtime.cache import Cache, content_key
from model_zoo.runtime.device_guard import on_device
from model_zoo.runtime.pinned_cache import PinnedCache
from model_zoo.runtime.priority import give_way
from model_zoo.sam.attention import attend
from model_zoo.sam.encoder import normalize, resize
from model_zoo.sam.grids import Grid

PATCHES = 2304
MOST_ELONGATED = 16
COLOUR_SIDE = 256
LAB_WEIGHTS = (0.3, 1, 1)
"""Two cameras agree less on lightness than on hue."""


@dataclass(frozen=True)
class PatchEmbeddings:
    """One picture, on the CPU. Its N patches run row by row."""

    rows: int
    columns: int
    features: Tensor
    """N x D, float32 unit vectors."""
    thumbnail: Image
    """COLOUR_SIDE x COLOUR_SIDE."""

    @cached_property
    def patch_rgb(self) -> Image:
        """N x 3."""
        return cv2.resize(self.thumbnail, (self.columns, self.rows), interpolation=cv2.INTER_AREA).reshape(-1, 3)

    @cached_property
    def colours(self) -> Tensor:
        """N x 3, weighted CIELAB."""
        return to_lab(self.patch_rgb)

    @cached_property
    def places(self) -> Tensor:
        """N complex numbers: each patch's column and row."""
        patches = torch.arange(self.rows * self.columns)
        return torch.complex((patches % self.columns).float(), (patches // self.columns).float())

    def middle(self, covers: Tensor) -> Tensor:
        """Return the place of the centre of each of `covers`."""
        return (covers * self.places).sum(-1) / covers.sum(-1)

    def cover(self, grid: Grid) -> Tensor:
        """Return how much of each patch a mask covers, given its share of each cell of another grid."""
        return torch.from_numpy(cv2.resize(grid, (self.columns, self.rows), interpolation=cv2.INTER_AREA)).flatten()

    def centres(self, patches: Tensor) -> Tensor:
        """Return x and y, from 0 to 1, of the patches with these numbers."""
        return torch.stack(
            [(patches % self.columns + 0.5) / self.columns, (patches // self.columns + 0.5) / self.rows], -1
        )


class Backbone:
    def __init__(self, model: Any, name: str) -> None:
        self.name = name
        self.width: int = model.config.hidden_size
        self.device = model.device
        self._model = model
        self._embeddings: Cache[PatchEmbeddings] = PinnedCache(140 << 20)

    def embed(self, image: Image) -> PatchEmbeddings:
        return self._embeddings.get(content_key(image), lambda: self._embed(image))

    def _embed(self, image: Image) -> PatchEmbeddings:
        aspect = min(max(image.shape[1] / image.shape[0], 1 / MOST_ELONGATED), MOST_ELONGATED)
        rows, columns = round(math.sqrt(PATCHES / aspect)), round(math.sqrt(PATCHES * aspect))
        patch = self._model.config.patch_size
        image = resize(image, columns * patch, rows * patch)
        features = self.patch_features(image)
        # What all patches of a picture share says more about the camera than about any object.
        features = F.normalize(features - features.mean(0) / 2, dim=1)
        return PatchEmbeddings(rows, columns, features, resize(image, COLOUR_SIDE, COLOUR_SIDE))

    @on_device("DINOv2")
    def patch_features(self, image: Image) -> Tensor:
        """Return what `Dinov2Model` does for the patches of a picture whose sides are whole numbers of them."""
        tokens = self._model.embeddings(normalize(image[None], self._model.embeddings.cls_token))
        for layer in self._model.encoder.layer:
            give_way()
            attention, normed = layer.attention, layer.norm1(tokens)
            parts = attention.q_proj(normed), attention.k_proj(normed), attention.v_proj(normed)
            attended = attention.o_proj(attend(*parts, attention.num_attention_heads))
            tokens = torch.addcmul(tokens, attended, layer.layer_scale1.lambda1)
            tokens = torch.addcmul(tokens, layer.mlp(layer.norm2(tokens)), layer.layer_scale2.lambda1)
        return self._model.layernorm(tokens)[0, 1:].float().cpu()


def to_lab(rgb: Image) -> Tensor:
    """Turn N x 3 colours into weighted CIELAB."""
    lab = cv2.cvtColor(rgb[None].astype(np.float32) / 255, cv2.COLOR_RGB2Lab)[0]
    return torch.from_numpy(lab) * torch.tensor(LAB_WEIGHTS)


@lru_cache(maxsize=1)
def load(source: str | Path, device: torch.device, dtype: torch.dtype) -> Backbone:
    """Matchers with and without a light head share the model and its embeddings."""
    return Backbone(pretrained.load(Dinov2Model, source, "DINOv2", device, dtype), str(source))
