"""Parts of a fixed camera's picture that are known not to be an object, for as long as they look the same."""

from collections import deque

from app.masks.rle import Rle, mask_to_rle, rle_iou, rle_to_mask
from app.workflows.propagate.stillness import Snapshot
from model_zoo.arrays import Image, Mask

_KEPT = 8
_SAME_IOU = 0.5


class Scenery:
    def __init__(self) -> None:
        self._parts: deque[tuple[Rle, Snapshot]] = deque(maxlen=_KEPT)

    def add(self, picture: Image, mask: Mask) -> None:
        if not self.has(picture, mask):
            self._parts.append((mask_to_rle(mask), Snapshot.of(picture, mask)))

    def has(self, picture: Image, mask: Mask) -> bool:
        asked = mask_to_rle(mask)
        return any(rle_iou(asked, rle) >= _SAME_IOU and snapshot.holds_in(picture) for rle, snapshot in self._parts)

    def masks_in(self, picture: Image) -> list[Mask]:
        return [rle_to_mask(rle) for rle, snapshot in self._parts if snapshot.holds_in(picture)]
