"""One object's labels in one view, with all that is known about them but their pixels."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
NO_BOX = 0.0, 0.0, 0.0, 0.0


class Step(NamedTuple):
    time: float
    source: float
    """The time of the label that it was tracked from, or else its own."""
    area: float
    box: tuple[float, ...]
    """Left, top, width and height. Lengths are in widths of the picture. All are zero where the object is hidden."""
    answered: bool
    """Whether a person has looked at it, and stands behind it."""
    evidence: Mapping[str, float]


@dataclass(frozen=True)
class Trail:
    """The fields of N steps, in order of time."""

    times: Floats
    sources: Floats
    areas: Floats
    boxes: Floats
    answered: Flags
    evidence: Mapping[str, Floats]
    """NaN where a step lacks it."""

    @classmethod
    def of(cls, steps: Iterable[Step]) -> Self:
        """Keep no object for each step, as there may be a million."""
        numbers = array("d")
        noted: dict[str, array[float]] = defaultdict(lambda: array("d"))
        for index, step in enumerate(steps):
            numbers.extend((step.time, step.source, step.area, step.answered, *step.box))
            for name, value in step.evidence.items():
                noted[name].extend((index, value))
        table = np.array(numbers).reshape(-1, 8)
        evidence = {name: np.full(len(table), np.nan) for name in noted}
        for name, pairs in noted.items():
            evidence[name][np.array(pairs[::2], np.int64)] = pairs[1::2]
        return cls(table[:, 0], table[:, 1], table[:, 2], table[:, 4:], table[:, 3] > 0, evidence)

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, name: str) -> Floats:
        return self.evidence.get(name, np.full(len(self), np.nan))

    def knowing(self, **evidence: Floats) -> Self:
        return replace(self, evidence={**self.evidence, **evidence})

    @cached_property
    def visible(self) -> Flags:
        return self.areas > 0

    @cached_property
    def centres(self) -> Floats:
        return self.boxes[:, :2] + self.boxes[:, 2:] / 2

    @cached_property
    def seeds(self) -> NDArray[np.int64]:
        """For each step, the one that it was tracked from. Where that is gone, the step itself."""
        found = self.nearest(self.sources)
        return np.where(self.times[found] == self.sources, found, np.arange(len(self)))

    @cached_property
    def previous(self) -> NDArray[np.int64]:
        """For each step, the one that the tracker saw just before it. A seed is its own."""
        towards_seed = np.sign(self.sources - self.times).astype(np.int64)
        return (np.arange(len(self)) + towards_seed).clip(0, len(self) - 1)

    @cached_property
    def overlaps(self) -> Floats:
        """The IoU of each box with the next: N - 1 values."""
        starts, ends = self.boxes[:, :2], self.boxes[:, :2] + self.boxes[:, 2:]
        shared = (np.minimum(ends[1:], ends[:-1]) - np.maximum(starts[1:], starts[:-1])).clip(0).prod(1)
        sizes = self.boxes[:, 2:].prod(1)
        return shared / np.maximum(sizes[1:] + sizes[:-1] - shared, np.finfo(float).tiny)

    def nearest(self, times: Floats) -> NDArray[np.int64]:
        return np.searchsorted((self.times[1:] + self.times[:-1]) / 2, times)
