"""What every matcher takes and gives."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from model_zoo.arrays import Image, Mask, check_image, check_mask
from model_zoo.encoders import SIDE_STEP
from model_zoo.errors import ModelError


@dataclass(frozen=True)
class Candidate:
    mask: Mask
    """H x W, bool, at the target's size."""
    score: float
    """0 to 1; higher is surer."""


@dataclass(frozen=True)
class Match:
    visible: bool
    candidates: list[Candidate]
    """Distinct masks, best first. Never empty, even when the object is not visible."""


MOST_EXAMPLES = 2
LEAST_SIDE = 128


@dataclass(frozen=True)
class Hints:
    """What is already known, and how much work is wanted. A matcher that cannot use it ignores it."""

    examples: Sequence[tuple[Image, Mask]] = ()
    """The same object in other pictures, from any camera. The first `MOST_EXAMPLES` are read."""
    taken: Sequence[Mask] = ()
    """Other objects in the target."""
    where: NDArray[np.float32] | None = None
    """A grid of any size, stretched over the target: how plausible each place is for the object's middle, 0 to 1."""
    side: int | None = None
    """Has the target looked at as if it were this many pixels square, which suits a crop. A multiple of 32."""
    query_side: int | None = None
    """The same for the query and the examples."""


class Matcher:
    """Finds, in a target picture, the object that a mask marks in a query picture. Safe to share between threads."""

    name: str
    """The kind of matcher and the weights that it runs, as recorded with each result."""

    uses_text: bool = False
    uses_hints: bool = False
    parallel: bool = True
    """Whether calls from two threads really run at once."""

    @property
    def kind(self) -> str:
        """Its name in the registry."""
        return self.name.split()[0].lower()

    def match(
        self, query: Image, mask: Mask, target: Image, text: str | None = None, hints: Hints | None = None
    ) -> Match:
        """Take `query` (H x W x 3 uint8), its `mask` (H x W bool) and `target` (uint8 RGB of any size)."""
        check_image(query, "query")
        check_image(target, "target")
        check_mask(mask, query)
        if hints is None:
            return self._match(query, mask, target, text)
        examples = hints.examples[:MOST_EXAMPLES]
        for image, example in examples:
            check_image(image, "example")
            check_mask(example, image)
        for other in hints.taken:
            check_mask(other, target)
        _check_search(hints)
        return self._match_with(query, mask, target, text, replace(hints, examples=examples))

    def match_at(self, query: Image, mask: Mask, target: Image, point: Sequence[float]) -> list[Candidate]:
        """Return masks at a `point` of `target` that a person says is the object, the most like the query first."""
        raise ModelError(f"{self.name} cannot rank the masks at a point.")

    def prepare(self, image: Image) -> None:
        """Do and cache the costly work on `image`, if any, for its use as a query or as a target."""

    def _match(self, query: Image, mask: Mask, target: Image, text: str | None) -> Match:
        raise NotImplementedError("A matcher needs a method match(query, mask, target).")

    def _match_with(self, query: Image, mask: Mask, target: Image, text: str | None, hints: Hints) -> Match:
        return self._match(query, mask, target, text)

    def heat_map(self, query: Image, mask: Mask, target: Image, text: str | None = None) -> NDArray[np.float32]:
        """Return how much each place of `target` draws the matcher, from 0 to 1, at a resolution of its own."""
        check_image(query, "query")
        check_image(target, "target")
        check_mask(mask, query)
        return self._heat_map(query, mask, target, text)

    def _heat_map(self, query: Image, mask: Mask, target: Image, text: str | None) -> NDArray[np.float32]:
        raise ModelError(f"{self.name} has no heat map.")


def _check_search(hints: Hints) -> None:
    if (where := hints.where) is not None:
        is_grid = isinstance(where, np.ndarray) and where.ndim == 2 and where.size
        if not is_grid or not ((where >= 0) & (where <= 1)).all():
            raise ModelError("`where` must be an H x W array of numbers from 0 to 1.")
    for side in (hints.side, hints.query_side):
        if side is not None and (side < LEAST_SIDE or side % SIDE_STEP):
            raise ModelError(f"A side must be a multiple of {SIDE_STEP}, from {LEAST_SIDE} up, not {side}.")
