"""One object's labels in one view, with all that is known about them but their pixels."""

from array import array
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]


class Extent(NamedTuple):
    """Of a mask, in widths of its picture. All is zero where the object is hidden."""

    area: float = 0
    left: float = 0
    top: float = 0
    width: float = 0
    height: float = 0

    @classmethod
    def of(cls, pixels: float, box: Sequence[float], picture_width: int) -> Self:
        return cls(pixels / picture_width**2, *(length / picture_width for length in box))


class Step(NamedTuple):
    time: float
    source: float
    """The time of the label that it was tracked from, or else its own."""
    extent: Extent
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
    def diagonals(self) -> Floats:
        return np.linalg.norm(self.boxes[:, 2:], axis=1)

    @cached_property
    def seeds(self) -> NDArray[np.int64]:
        """For each step, the one that it was tracked from. Where that is gone, the step itself."""
        found = self.nearest(self.sources)
        return np.where(self.times[found] == self.sources, found, np.arange(len(self)))

    @cached_property
    def overlaps(self) -> Floats:
        """The IoU of each box with the next: N - 1 values."""
        starts, ends = self.boxes[:, :2], self.boxes[:, :2] + self.boxes[:, 2:]
        shared = (np.minimum(ends[1:], ends[:-1]) - np.maximum(starts[1:], starts[:-1])).clip(0).prod(1)
        sizes = self.boxes[:, 2:].prod(1)
        return shared / np.maximum(sizes[1:] + sizes[:-1] - shared, np.finfo(float).tiny)

    def nearest(self, times: Floats) -> NDArray[np.int64]:
        return np.searchsorted((self.times[1:] + self.times[:-1]) / 2, times)


class Recorder:
    """Takes steps in order of time. It keeps no object for each, as there may be a million."""

    def __init__(self) -> None:
        self._count = 0
        self._numbers = array("d")
        self._noted: dict[str, array[float]] = defaultdict(lambda: array("d"))

    def add(self, step: Step) -> None:
        self._numbers.extend((step.time, step.source, step.answered, *step.extent))
        for name, value in step.evidence.items():
            self._noted[name].extend((self._count, value))
        self._count += 1

    def trail(self) -> Trail:
        table = np.array(self._numbers).reshape(-1, 8)
        evidence = {name: np.full(self._count, np.nan) for name in self._noted}
        for name, pairs in self._noted.items():
            evidence[name][np.array(pairs[::2], np.int64)] = pairs[1::2]
        return Trail(table[:, 0], table[:, 1], table[:, 3], table[:, 4:], table[:, 2] > 0, evidence)
