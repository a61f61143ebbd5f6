"""What a person wants of one mask."""

from dataclasses import dataclass

import cv2
import numpy as np

from app.masks.rle import rle_to_mask
from app.project import Annotation
from benchmarks.takes.truth import Label, hull
from model_zoo.arrays import Mask

WANTED_IOU = 0.85
NEARLY_IOU = 0.5


@dataclass(frozen=True)
class Goal:
    label: Label
    forgiving: bool = False
    """Whether a mask that is nearly right may be a pixel off the outline, where two drawings of a tiny thing differ."""

    def quality(self, mask: Mask | None) -> float:
        """Return the IoU. No mask is right where the object is not visible."""
        if not self.label.can_judge(mask):
            return 1.0
        overlap, truth = self.label.overlap(mask), self.label.mask
        if not self.forgiving or overlap < NEARLY_IOU or mask is None or truth is None:
            return overlap
        mask = self._as_compared(mask)
        outline = cv2.morphologyEx(truth.astype(np.uint8), cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) > 0
        return 1 - float(((mask ^ truth) & ~outline).sum() / (mask | truth).sum())

    def errors(self, mask: Mask | None) -> list[tuple[bool, Mask]]:
        """Return the missing pixels and the surplus ones."""
        truth = self.label.mask
        assert truth is not None
        mask = np.zeros_like(truth) if mask is None else self._as_compared(mask)
        return [(True, truth & ~mask), (False, mask & ~truth)]

    def _as_compared(self, mask: Mask) -> Mask:
        return hull(mask) if self.label.is_open else mask


def mask_of(shown: Annotation | None) -> Mask | None:
    return rle_to_mask(shown.rle) if shown and shown.rle else None
