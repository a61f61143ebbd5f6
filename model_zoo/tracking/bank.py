"""All that SAM remembers of one object, in a fixed amount of memory."""

from collections import deque
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from model_zoo.tracking.crops import Crop
from model_zoo.tracking.frames import Frame
from model_zoo.tracking.memory import Recollection
from model_zoo.tracking.way_back import WayBack
from model_zoo.windows import Pair, Patch, Window


@dataclass(frozen=True)
class Shown:
    """A mask from outside, which no crop has been chosen for yet. None means that the object is hidden."""

    frame: Frame
    patch: Patch | None
    for_good: bool


@dataclass(frozen=True)
class Lesson:
    """A crop and the object's mask in it, ready for the memory encoder."""

    crop: Crop
    coarse: Tensor
    logits: NDArray[np.float32]
    token: Tensor
    centre: Pair
    for_good: bool = False


@dataclass(frozen=True)
class Memory:
    values: Tensor
    """N x 64."""
    offsets: NDArray[np.float64]
    """N x 2: how far each cell was from the object's centre, in the picture's pixels."""
    log_areas: NDArray[np.float32]
    pointer: Tensor


class Bank:
    def __init__(self, frames: int, pointers: int) -> None:
        self.waiting: list[Shown | Lesson] = []
        """What is to be remembered before the next search, when all objects' lessons make one batch."""
        self.steps = 0
        self.way_back = WayBack()
        self._given: list[Memory] = []
        self._recent: deque[Memory] = deque(maxlen=frames)
        self._pointers: deque[Tensor] = deque(maxlen=pointers)

    def expect(self, lesson: Shown | Lesson) -> None:
        self.waiting.append(lesson)
        passing = [index for index, one in enumerate(self.waiting) if not one.for_good]
        if len(passing) > (self._recent.maxlen or 0):
            del self.waiting[passing[0]]

    def keep(self, memory: Memory, for_good: bool) -> None:
        if for_good:
            self._given.append(memory)
        else:
            self._recent.appendleft(memory)
            self._pointers.appendleft(memory.pointer)

    def recollect(self, window: Window, centre: Pair) -> Recollection:
        """Lay the memories over a window, each with its object at the `centre` where it is expected now."""
        memories = [*self._given, *self._recent]
        ages = [0] * len(self._given) + list(range(1, len(self._recent) + 1))
        offsets = np.concatenate([memory.offsets for memory in memories])
        return Recollection(
            torch.cat([memory.values for memory in memories]),
            (centre + offsets - window.corner) / window.size,
            np.concatenate([memory.log_areas for memory in memories]),
            np.repeat(ages, [len(memory.offsets) for memory in memories]),
            torch.stack([*(memory.pointer for memory in self._given), *self._pointers]),
            np.array([self.steps] * len(self._given) + list(range(1, len(self._pointers) + 1))),
        )
