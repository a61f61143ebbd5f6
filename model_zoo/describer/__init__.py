"""Names and describes a selected object, or a step. Importing this package does not import torch."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

from model_zoo.arrays import Image, Mask, check_image, check_mask
from model_zoo.encoders import Floats

Sight = tuple[Image, Mask]
"""One object in one picture."""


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

    def describe(self, image: Image, mask: Mask, others: Sequence[Sight] = (), noun: str | None = None) -> Description:
        """Take `image` (H x W x 3 uint8) and the object's `mask` (H x W bool).

        `others` show it from other sides, and `noun` is what it is known to be. A model may ignore both.
        """
        for picture, own in ((image, mask), *others):
            check_image(picture)
            check_mask(own, picture)
        return self._describe_with(image, mask, others, noun)

    def write_sentence(self, image: Image, mask: Mask, name: str) -> str:
        """Return a sentence about an object whose name is known. Empty if it has nothing to add, or cannot."""
        return ""

    def name_action(self, frames: Sequence[Image]) -> str:
        """Return a verb and an object for what these frames of one step show. Empty if it is unsure, or cannot."""
        return ""

    @abstractmethod
    def _describe(self, image: Image, mask: Mask) -> Description: ...

    def _describe_with(self, image: Image, mask: Mask, others: Sequence[Sight], noun: str | None) -> Description:
        return self._describe(image, mask)


class Classifier(Describer):
    """A describer that puts objects and words in one space, and so can choose among any list of names."""

    nouns: Sequence[str]
    noun_rows: Floats
    """`name_rows` of its own `nouns`."""

    @abstractmethod
    def look(self, sights: Sequence[Sight]) -> Floats:
        """Return a unit vector for one object."""

    @abstractmethod
    def name_rows(self, names: Sequence[str]) -> Floats:
        """Return a row for each name, whose product with a look is a logit. It is slow, so keep them."""
