"""One labelled thing in one picture, as other tools' files have it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from pycocotools import mask as coco

from app.errors import UserError
from app.masks.rle import Rle


@dataclass(frozen=True)
class Shape:
    """It has a mask, or else a box or points for SAM to outline. Those are in fractions of the picture."""

    name: str
    rle: Rle | None = None
    box: list[float] | None = None
    """x0, y0, x1, y1."""
    points: list[list[float]] = field(default_factory=list)
    track: str | None = None
    """What it shares with the same object in other frames."""
    class_name: str | None = None
    """None if the file gives it no class of its own choosing."""
    attributes: Mapping[str, Any] = field(default_factory=dict)
    score: float | None = None
    """A model's, which makes it a suggestion."""

    @property
    def is_empty(self) -> bool:
        return not (self.rle or self.box or self.points)


def box_within(corners: Sequence[float], width: float, height: float) -> list[float] | None:
    """Take two opposite corners in pixels. Return the part of the box that is in the picture, if any."""
    (left, right), (top, bottom) = (
        sorted(min(max(value / side, 0), 1) for value in values)
        for values, side in ((corners[::2], width), (corners[1::2], height))
    )
    return [left, top, right, bottom] if left < right and top < bottom else None


def points_within(points: Iterable[Sequence[float]], width: float, height: float) -> list[list[float]]:
    shares = [[x / width, y / height] for x, y in points]
    if not all(0 <= share <= 1 for point in shares for share in point):
        raise UserError("a point of it is outside the picture")
    return shares


def union(masks: Sequence[Rle]) -> Rle:
    merged = coco.merge([rle.to_coco() for rle in masks])
    return Rle(masks[0].height, masks[0].width, merged["counts"].decode("ascii"))
