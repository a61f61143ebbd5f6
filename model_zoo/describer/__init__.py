"""Names and describes a selected object, or a step. Importing this package does not import torch."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

from model_zoo.arrays import Image, Mask, check_image, check_mask


@dataclass(frozen=True)
class Description:
    name: str
    """A few words with no article, such as "red mug". Empty if the model gave no usable answer."""
    sentence: str
    """One sentence. Empty if `name` is."""


class Describer(ABC):
    """Safe to share between threads. It gives way to more urgent work between layers."""

    name: str
    """The weights that it runs, as recorded with each result."""

    def describe(self, image: Image, mask: Mask) -> Description:
        """Take `image` (H x W x 3 uint8) and the object's `mask` (H x W bool)."""
        check_image(image)
        check_mask(mask, image)
        return self._describe(image, mask)

    def name_action(self, frames: Sequence[Image]) -> str:
        """Return a verb and an object for what these frames of one step show. Empty if it is unsure, or cannot."""
        return ""

    @abstractmethod
    def _describe(self, image: Image, mask: Mask) -> Description: ...
