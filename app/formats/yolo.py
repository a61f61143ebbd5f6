"""YOLO's label files: a row for each object, with its class's index and then a box or a polygon, in fractions."""

from collections.abc import Mapping

import numpy as np

from app.errors import UserError
from app.formats.coco import read_segmentation
from app.formats.shapes import Shape, box_within

_OVERHANG = 0.5
"""Tools let a shape reach past the picture's edge. Further out than this, the numbers are pixels."""


def read_row(row: str, names: Mapping[int, str], height: int, width: int, has_keypoints: bool) -> Shape:
    """A prediction's row ends with its score. With no `names`, a class is called by its index."""
    try:
        index, *rest = map(float, row.split())
    except ValueError:
        raise UserError("it is not a row of numbers") from None
    numbers = rest[:4] if has_keypoints else rest
    score = numbers.pop() if len(numbers) % 2 else None
    if not index.is_integer() or index < 0 or (names and int(index) not in names):
        raise UserError(f"its class {index:g} is not in the list of {len(names):,} names")
    if len(numbers) < 4:
        raise UserError("it has too few numbers for a box or a polygon")
    if not all(-_OVERHANG <= number <= 1 + _OVERHANG for number in [*numbers, score or 0]):
        raise UserError("its numbers are not fractions of the picture, from 0 to 1")
    own = names.get(int(index))
    name = own or f"Class {index:g}"
    if len(numbers) == 4:
        x, y, across, down = numbers
        return Shape(
            name, box=box_within([x - across / 2, y - down / 2, x + across / 2, y + down / 2], 1, 1), class_name=own
        )
    polygon = np.reshape(numbers, (-1, 2)) * (width, height)
    return Shape(name, read_segmentation([polygon.ravel().tolist()], height, width), class_name=own, score=score)
