"""Outlines what one picture shows and another lacks."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from model_zoo.arrays import Image
from model_zoo.encoders import PatchEncoder
from model_zoo.imitation.attempts import Floats
from model_zoo.imitation.scenes import patch_grid

Polygon = list[tuple[float, float]]
"""Corners as x and y, in shares of the picture."""

_PATCHES = 576
_NO_COUNTERPART = 0.45
"""The cosine distance from the other picture's nearest patch at which a patch has no counterpart."""
_MOST_DIFFERENT = 0.25
"""If a greater share of either picture differs, so does the scene, and no part of it is to blame."""
_SMALLEST = 0.005
"""Of the picture's area."""
_FINER = 8


@dataclass(frozen=True)
class Outlines:
    """Both are empty if it is not known what differs."""

    polygons: list[Polygon] = field(default_factory=list)
    demo_polygons: list[Polygon] = field(default_factory=list)


def outline_differences(picture: Image, demo_picture: Image, encoder: PatchEncoder) -> Outlines:
    """Patches are matched by what they show, so a thing that has only moved does not differ."""
    ours, theirs = patch_grid(picture, encoder, _PATCHES), patch_grid(demo_picture, encoder, _PATCHES)
    distances = 1 - np.tensordot(ours, theirs, (2, 2))
    lacks = distances.min((2, 3)), distances.min((0, 1))
    if max((lack > _NO_COUNTERPART).mean() for lack in lacks) > _MOST_DIFFERENT:
        return Outlines()
    return Outlines(*map(_polygons, lacks))


def _polygons(lack: Floats) -> list[Polygon]:
    fine = cv2.resize(lack, None, fx=_FINER, fy=_FINER, interpolation=cv2.INTER_CUBIC)
    mask = (cv2.GaussianBlur(fine, (0, 0), _FINER / 2) > _NO_COUNTERPART).astype(np.uint8)
    contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    large = [contour for contour in contours if cv2.contourArea(contour) >= _SMALLEST * mask.size]
    corners = [(cv2.approxPolyDP(contour, 1, True)[:, 0] + 0.5) / mask.shape[::-1] for contour in large]
    return [[(x, y) for x, y in polygon.tolist()] for polygon in corners]
