"""Describes each patch of a picture by its embedding and by colour."""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from model_zoo.arrays import Image
from model_zoo.encoders import PatchEncoder
from model_zoo.kinds import AUTO
from model_zoo.registry import PATCH_ENCODERS
from model_zoo.runtime.cache import Cache, content_key
from model_zoo.runtime.devices import Precision
from model_zoo.runtime.pinned_cache import PinnedCache
from model_zoo.sam.encoder import resize
from model_zoo.sam.grids import Grid

PATCHES = 2304
"""About how many a picture is cut into, whatever its size. More find smaller objects, and take longer."""
FULL_SIDE = 1024
"""The side, in SAM's terms, that `PATCHES` stands for."""
MOST_ELONGATED = 16
COLOUR_SIDE = 256
"""Of the thumbnail that colours are read from: that of SAM's masks."""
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
    """A patch encoder, and the embeddings that it has made."""

    def __init__(self, encoder: PatchEncoder, name: str) -> None:
        self.name = name
        self.width = encoder.width
        self.encoder = encoder
        self._embeddings: Cache[PatchEmbeddings] = PinnedCache(140 << 20)
        self._crops: Cache[Tensor] = Cache(10 << 20)

    def embed(self, image: Image, side: int | None = None) -> PatchEmbeddings:
        patches = PATCHES * min((side or FULL_SIDE) / FULL_SIDE, 1) ** 2
        return self._embeddings.get((content_key(image), patches), lambda: self._embed(image, patches))

    def embed_crops(self, crops: Image) -> Tensor:
        """Turn B x H x W x 3, in whole patches, into B x N x D unit vectors."""

        def embed() -> Tensor:
            return F.normalize(torch.from_numpy(self.encoder.tokens(crops)[:, 1:]), dim=2)

        return self._crops.get(content_key(crops), embed)

    def _embed(self, image: Image, patches: float) -> PatchEmbeddings:
        aspect = min(max(image.shape[1] / image.shape[0], 1 / MOST_ELONGATED), MOST_ELONGATED)
        rows, columns = round(math.sqrt(patches / aspect)), round(math.sqrt(patches * aspect))
        patch = self.encoder.patch
        image = resize(image, columns * patch, rows * patch)
        features = torch.from_numpy(self.encoder.patches(image))
        # What all patches of a picture share says more about the camera than about any object.
        features = F.normalize(features - features.mean(0) / 2, dim=1)
        return PatchEmbeddings(rows, columns, features, resize(image, COLOUR_SIDE, COLOUR_SIDE))


def to_lab(rgb: Image) -> Tensor:
    """Turn N x 3 colours into weighted CIELAB."""
    lab = cv2.cvtColor(rgb[None].astype(np.float32) / 255, cv2.COLOR_RGB2Lab)[0]
    return torch.from_numpy(lab) * torch.tensor(LAB_WEIGHTS)


@lru_cache(maxsize=1)
def load(source: str | Path, device: torch.device, precision: Precision) -> Backbone:
    """Matchers with and without an adapter share the model and its embeddings, while the precision stays."""
    return Backbone(PATCH_ENCODERS.spec(AUTO, source, str(device)).load(), str(source))
