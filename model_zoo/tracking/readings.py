"""SAM's three masks for one look at a crop, and what they say of the object."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from model_zoo.arrays import iou
from model_zoo.sam.crops import cuts
from model_zoo.tracking import way_back
from model_zoo.tracking.bank import Lesson
from model_zoo.tracking.crops import Crop
from model_zoo.tracking.tracker import enlarged
from model_zoo.windows import Patch

LEAST_QUALITY = 0.3
"""On a crop SAM may say that a lost object is there, but then expects next to nothing of its mask."""


@dataclass(frozen=True)
class Readings:
    crop: Crop
    all_logits: NDArray[np.float32]
    """3 x N x N, stretched over the crop's window."""
    qualities: NDArray[np.float32]
    presence: float
    """A logit."""
    tokens: list[Tensor]
    coarse: Tensor
    """The crop's features, before any memory was applied."""
    traced: NDArray[np.float32]
    """For each token, the chance that it lands on the object when tracked back."""

    @cached_property
    def best(self) -> int:
        return int(self.qualities.argmax())

    @property
    def logits(self) -> NDArray[np.float32]:
        return self.all_logits[self.best]

    @property
    def quality(self) -> float:
        return float(self.qualities[self.best])

    @cached_property
    def patch(self) -> Patch | None:
        """The best mask, or None if the object is not there."""
        if self.presence <= 0 or self.quality < LEAST_QUALITY:
            return None
        part, logits = enlarged(self.logits, self.crop.window)
        return Patch.of(logits > 0, part.left, part.top)

    def is_cut(self, shape: tuple[int, ...]) -> bool:
        return self.patch is not None and cuts(self.crop.window, self.logits > 0, shape)

    def lesson(self) -> Lesson:
        assert self.patch
        return Lesson(self.crop, self.coarse, self.logits, self.tokens[self.best], self.patch.box.centre)

    def evidence(self) -> dict[str, float]:
        inside = self.logits > 0
        return {
            "presence": self.presence,
            "quality": self.quality,
            "agreement": min(iou(inside, other > 0) for other in self.all_logits),
            **way_back.evidence(self.traced, self.logits),
        }
