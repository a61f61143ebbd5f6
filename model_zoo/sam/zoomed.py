"""SAM for a person who has zoomed in: it looks at the part in sight, which gives small things many more cells."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from model_zoo.arrays import Image, Mask, check_mask
from model_zoo.matcher import Candidate
from model_zoo.sam.crops import Box, Crop, Point

if TYPE_CHECKING:
    from model_zoo.sam.segmenter import Segmenter


@dataclass(frozen=True)
class Zoomed:
    """Has the segmenter's tools, in the whole picture's pixels. What runs past the crop is drawn on the whole."""

    segmenter: "Segmenter"
    crop: Crop

    def prepare(self, image: Image) -> None:
        self.segmenter.prepare(self.crop.of(image))

    def click(self, image: Image, point: Point) -> list[Candidate]:
        return self._draw(image, [point], lambda part, points: self.segmenter.click(part, points[0]))

    def box(self, image: Image, box: Box) -> list[Candidate]:
        return self._draw(image, [box[:2], box[2:]], lambda part, at: self.segmenter.box(part, (*at[0], *at[1])))

    def scribble(self, image: Image, points: Sequence[Point]) -> list[Candidate]:
        return self._draw(image, points, self.segmenter.scribble)

    def add_part(self, image: Image, mask: Mask, points: Sequence[Point]) -> Mask:
        return self._change(image, mask, points, self.segmenter.add_part)

    def remove_part(self, image: Image, mask: Mask, points: Sequence[Point]) -> Mask:
        return self._change(image, mask, points, self.segmenter.remove_part)

    def _draw(
        self, image: Image, points: Sequence[Point], tool: Callable[[Image, Sequence[Point]], list[Candidate]]
    ) -> list[Candidate]:
        crop = self.crop
        found = tool(crop.of(image), crop.moved_in(points)) if crop.holds(points) else []
        if not found or crop.cuts(found[0].mask):
            return tool(image, points)
        inside = [Candidate(crop.in_whole(one.mask), one.score) for one in found if not crop.cuts(one.mask)]
        if len(inside) == len(found) or not self.segmenter.is_prepared(image):
            return inside
        # The larger extents stay on offer, uncut.
        beyond = [one for one in tool(image, points) if crop.cuts(crop.of(one.mask))]
        return inside + [Candidate(one.mask, min(one.score, inside[-1].score)) for one in beyond]

    def _change(
        self, image: Image, mask: Mask, points: Sequence[Point], tool: Callable[[Image, Mask, Sequence[Point]], Mask]
    ) -> Mask:
        crop = self.crop
        if mask.any():
            check_mask(mask, image)
        if crop.holds(points):
            before = np.ascontiguousarray(crop.of(mask))
            change = before ^ tool(crop.of(image), before, crop.moved_in(points))
            if not crop.cuts(change):
                return mask ^ crop.in_whole(change)
        return tool(image, mask, points)
