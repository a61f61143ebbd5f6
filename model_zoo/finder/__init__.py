"""Finds boxes of things by their names. Importing this package does not import torch."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

from scipy.special import expit

from model_zoo.arrays import Image, check_image
from model_zoo.encoders import Floats


@dataclass(frozen=True)
class Boxes:
    """All that may be things in one picture. What they are is asked afterwards, for any number of names."""

    corners: Floats
    """N x 4: x0, y0, x1, y1 in pixels."""
    weights: Floats
    """N x D."""
    biases: Floats

    def scores(self, name_rows: Floats) -> Floats:
        """Return N x names, from 0 to 1."""
        return expit(self.weights @ name_rows.T + self.biases[:, None])


class Finder(ABC):
    """Safe to share between threads."""

    name: str
    """The weights that it runs, as recorded with each result."""

    def boxes(self, image: Image) -> Boxes:
        check_image(image)
        return self._boxes(image)

    @abstractmethod
    def name_rows(self, names: Sequence[str]) -> Floats:
        """Return a row for each name. It is slow, so keep them."""

    @abstractmethod
    def _boxes(self, image: Image) -> Boxes: ...
