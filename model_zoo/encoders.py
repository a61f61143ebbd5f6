"""What the models need of their image encoders. Another backbone or runtime implements one of these.

An encoder holds no cache, is safe to share between threads, and calls `give_way` during long work.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from model_zoo.arrays import Image

if TYPE_CHECKING:
    from model_zoo.sam.encoder import Features

Floats = NDArray[np.float32]
Size = int | tuple[int, int]
"""What SAM looks at, in pixels: a square's side, or a width and a height. Each is a multiple of `SIDE_STEP`."""
SIDE_STEP = 32


class PatchEncoder(ABC):
    """Embeds each patch of a picture whose sides are whole numbers of patches, as DINOv2 does."""

    patch: int
    """A patch's side, in pixels."""
    width: int
    """An embedding's length."""

    @abstractmethod
    def tokens(self, images: NDArray[np.uint8]) -> Floats:
        """Turn B x H x W x 3 into B x (1 + N) x `width`: the whole picture, then its N patches row by row."""

    def patches(self, image: Image) -> Floats:
        """Return N x `width` for one large picture. It may be rounded more than `tokens`, so do not store it."""
        return self.tokens(image[None])[0, 1:]


def grid_shape(image: Image, count: int) -> tuple[int, int]:
    """Return the rows and columns of about `count` patches, in the picture's proportions."""
    height, width = image.shape[:2]
    rows = min(max(round((count * height / width) ** 0.5), 1), count)
    return rows, count // rows


class RegionEncoder(ABC):
    """Embeds a masked object in the space of its captions, as SigLIP does."""

    side: int

    @abstractmethod
    def embed(self, picture: Image, inside: NDArray[np.uint8]) -> Floats:
        """Take `side` x `side` x 3, and the object's share of each pixel from 0 to 255. Return a unit vector."""


class SamEncoder(ABC):
    """Makes the three feature maps that SAM 2.1's decoder and its tracker read."""

    def __call__(self, image: Image, size: Size | None = None) -> "Features":
        return self.batch([image], size)[0]

    @abstractmethod
    def batch(self, images: Sequence[Image], size: Size | None = None) -> list["Features"]:
        """Stretch pictures of any size to `size`, or to the model's own, and encode each.

        The results are on the decoder's device, in its dtype.
        """
