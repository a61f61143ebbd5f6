"""SAM for a person who has zoomed in: it looks at the part in sight, which gives small things many more cells."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from model_zoo.arrays import Image, Mask, check_mask
from model_zoo.matcher import Candidate
from model_zoo.sam.crops import Box, Point, cuts, in_whole, moved_in
from model_zoo.windows import Window

if TYPE_CHECKING:
    from model_zoo.sam.segmenter import Segmenter


@dataclass(frozen=True)
class Zoomed:
    """Has the segmenter's tools, in the whole picture's pixels. What runs past the crop is drawn on the whole."""

    segmenter: "Segmenter"
    crop: Window

    def prepare(self, image: Image) -> None:
        self.segmenter.prepare(image[self.crop.slices])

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

    def _holds(self, points: Sequence[Point]) -> bool:
        return all(self.crop.holds(np.array(point)) for point in points)

    def _draw(
        self, image: Image, points: Sequence[Point], tool: Callable[[Image, Sequence[Point]], list[Candidate]]
    ) -> list[Candidate]:
        crop, shape = self.crop, image.shape
        found = tool(image[crop.slices], moved_in(crop, points)) if self._holds(points) else []
        if not found or cuts(crop, found[0].mask, shape):
            return tool(image, points)
        uncut = [one for one in found if not cuts(crop, one.mask, shape)]
        inside = [Candidate(in_whole(crop, one.mask, shape), one.score) for one in uncut]
        if len(inside) == len(found) or not self.segmenter.is_prepared(image):
            return inside
        # The larger extents stay on offer, uncut.
        beyond = [one for one in tool(image, points) if cuts(crop, one.mask[crop.slices], shape)]
        return inside + [Candidate(one.mask, min(one.score, inside[-1].score)) for one in beyond]

    def _change(
        self, image: Image, mask: Mask, points: Sequence[Point], tool: Callable[[Image, Mask, Sequence[Point]], Mask]
    ) -> Mask:
        crop, shape = self.crop, image.shape
        if mask.any():
            check_mask(mask, image)
        if self._holds(points):
            before = np.ascontiguousarray(mask[crop.slices])
            change = before ^ tool(image[crop.slices], before, moved_in(crop, points))
            if not cuts(crop, change, shape):
                return mask ^ in_whole(crop, change, shape)
        return tool(image, mask, points)
