"""Brings one mask up to the wanted IoU, as a person who sees the truth would: by the cheapest means first."""

from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np

from app.masks.rle import Rle, rle_to_mask
from app.project import Annotation, State
from benchmarks.simulated.goal import NEARLY_IOU, WANTED_IOU, Goal, mask_of
from benchmarks.simulated.page import Page
from benchmarks.takes.truth import Label
from model_zoo.arrays import Mask
from model_zoo.sam.grids import bounds

PART_CLICKS = 2
MOST_STROKES = 20
_BOX_MARGIN = 0.05
_MOST_POINTS = 20_000


def quality(shown: Annotation | None, truth: Mask | None) -> float:
    """Return the IoU. No mask is right where the object is not visible."""
    return Label(truth).overlap(mask_of(shown))


class Hand:
    """Works on one object in one view. With no `object_id`, its first mark starts the object."""

    def __init__(self, page: Page, object_id: int | None, view: int, goal: Goal, others: set[int]) -> None:
        assert goal.label.mask is not None
        self.page, self.object_id, self.view, self.others = page, object_id, view, others
        self.goal, self.truth = goal, goal.label.mask

    @property
    def shown(self) -> Annotation | None:
        return self.page.shown(self.object_id, self.view)

    @property
    def quality(self) -> float:
        return self.goal.quality(mask_of(self.shown))

    def draw(self) -> None:
        self._pick()
        for kind, fields in self._attempts():
            if self.quality >= WANTED_IOU:
                return
            self._try(kind, fields)
            self._pick()

    def _attempts(self) -> Iterator[tuple[str, dict[str, Any]]]:
        if self.quality < NEARLY_IOU and not _is_accepted(self.shown):
            yield "click", {"points": [_deepest(self.truth)[1]]}
        for _ in range(PART_CLICKS):
            if self.quality >= NEARLY_IOU:
                missing, (_, point) = max(((m, _deepest(wrong)) for m, wrong in self._errors()), key=lambda e: e[1])
                before = self.quality
                yield "add" if missing else "remove", {"points": [point]}
                if self.quality <= before:
                    break
        # A box on an accepted mask of something else would start a new object.
        if _is_accepted(self.shown) and self.quality < NEARLY_IOU / 2:
            yield "clear", {}
        corners = np.reshape(bounds(self.truth), (2, 2))
        yield "box", {"points": (corners + _BOX_MARGIN * (corners - corners[::-1])).tolist()}
        for _ in range(MOST_STROKES):
            missing, piece = max(((m, _largest(wrong)) for m, wrong in self._errors()), key=lambda e: e[1].sum())
            yield "brush" if missing else "erase", {"points": _walk(piece), "size": 1}

    def _try(self, kind: str, fields: dict[str, Any]) -> None:
        """Make an edit, and undo it if it did harm."""
        page, before = self.page, self.quality
        # A click beside the selected object's accepted mask starts a new object by itself.
        if self.object_id or kind != "click" or not _is_accepted(page.shown(page.selected, self.view)):
            page.select(self.object_id)
        made = page.edit(kind, self.view, **fields)
        if self.object_id is None and page.selected not in self.others:
            self.object_id = page.selected
        if made and kind != "clear" and (page.selected != self.object_id or self.quality < before):
            page.edit("undo")

    def _pick(self) -> None:
        """The page shows a match's candidates, and a click's extents, as thumbnails."""
        offered = self.shown.extra.get("alternatives", ()) if self.shown else ()
        overlaps = [self.goal.quality(rle_to_mask(Rle.from_coco(each))) for each in offered]
        best, now = max(overlaps, default=0), self.quality
        if now < WANTED_IOU <= best or now < NEARLY_IOU <= best:
            self.page.select(self.object_id)
            self.page.edit("alternative", self.view, index=overlaps.index(best))

    def _errors(self) -> list[tuple[bool, Mask]]:
        return self.goal.errors(mask_of(self.shown))


def _is_accepted(shown: Annotation | None) -> bool:
    return shown is not None and shown.state == State.ACCEPTED


def _deepest(mask: Mask) -> tuple[float, tuple[float, float]]:
    """Return how far the innermost pixel is from the edge, and its centre."""
    depth = cv2.distanceTransform(np.pad(mask, 1).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)[1:-1, 1:-1]
    row, column = np.unravel_index(depth.argmax(), depth.shape)
    return float(depth.max()), (float(column) + 0.5, float(row) + 0.5)


def _largest(mask: Mask) -> Mask:
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask.astype(np.uint8), connectivity=4)
    return labels == 1 + stats[1:, cv2.CC_STAT_AREA].argmax() if mask.any() else mask


def _walk(piece: Mask) -> list[tuple[float, float]]:
    """Return one stroke that covers a connected piece and never leaves it."""
    left = {(x, y) for y, x in np.argwhere(piece).tolist()}
    trail = sorted(left)[:1]
    points: list[tuple[float, float]] = []
    while left and len(points) < _MOST_POINTS:
        x, y = trail[-1]
        left.discard((x, y))
        points.append((x + 0.5, y + 0.5))
        onward = [step for step in ((x, y - 1), (x, y + 1), (x - 1, y), (x + 1, y)) if step in left]
        trail[-1:] = [(x, y), onward[0]] if onward else []
    return points
