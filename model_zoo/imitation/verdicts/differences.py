"""Outlines what one picture shows and another lacks."""

from dataclasses import dataclass, field

import cv2
import numpy as np
from scipy import ndimage
from scipy.spatial.distance import cdist

from model_zoo.arrays import Image
from model_zoo.encoders import PatchEncoder
from model_zoo.imitation.encoding.scenes import SAME_VIEW, patch_grid
from model_zoo.imitation.vectors import Floats

Polygon = list[tuple[float, float]]
"""Corners as x and y, in shares of the picture."""

_PATCHES = 576
_COLOUR_WEIGHT = 0.01
"""The distance added for each unit of CIELAB's a and b, as DINOv2 hardly tells a green block from a blue one."""
_NO_COUNTERPART = 0.48
"""A region is outlined if a patch of it is so far from all of the other picture's."""
_EDGE = 0.38
"""The distance at which such a region ends."""
_MARGIN = 0.12
"""What has its middle so near the picture's edge may only lie outside the other picture."""
_SMALLEST = 1.5
"""In patches."""
_FINER = 8
"""Outlines are traced on a grid with so many cells to a patch's side."""


@dataclass(frozen=True)
class Outlines:
    """Both are empty if it is not known what differs."""

    polygons: list[Polygon] = field(default_factory=list)
    demo_polygons: list[Polygon] = field(default_factory=list)


def outline_differences(picture: Image, demo_picture: Image, encoder: PatchEncoder) -> Outlines:
    """Patches are matched by what they show, so a thing that has only moved does not differ.

    In another room or from another viewpoint, what differs most is the furniture, so nothing is outlined.
    """
    ours, theirs = patch_grid(picture, encoder, _PATCHES), patch_grid(demo_picture, encoder, _PATCHES)
    distances = 1 - np.tensordot(ours, theirs, (2, 2))
    if max(np.median(distances.min(other)) for other in ((2, 3), (0, 1))) > SAME_VIEW:
        return Outlines()
    hues = cdist(_colours(picture, ours), _colours(demo_picture, theirs))
    distances += _COLOUR_WEIGHT * hues.reshape(distances.shape)
    return Outlines(_polygons(distances.min((2, 3))), _polygons(distances.min((0, 1))))


def _colours(picture: Image, grid: Floats) -> Floats:
    """Return each patch's a and b, less the picture's cast."""
    small = cv2.resize(picture, grid.shape[1::-1], interpolation=cv2.INTER_AREA)
    colours = cv2.cvtColor(small, cv2.COLOR_RGB2LAB)[:, :, 1:].reshape(-1, 2)
    return colours - np.median(colours, axis=0)


def _polygons(distances: Floats) -> list[Polygon]:
    enlarged = cv2.resize(distances, None, fx=_FINER, fy=_FINER, interpolation=cv2.INTER_CUBIC)
    fine = cv2.GaussianBlur(enlarged, (0, 0), _FINER / 3)
    regions = ndimage.binary_propagation(fine > _NO_COUNTERPART, mask=fine > _EDGE)
    contours, _ = cv2.findContours(regions.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    size, polygons = fine.shape[::-1], []
    for contour in contours:
        middle = contour[:, 0].mean(0) / size
        if cv2.contourArea(contour) >= _SMALLEST * _FINER**2 and np.abs(middle - 0.5).max() < 0.5 - _MARGIN:
            corners = (cv2.approxPolyDP(contour, 1, closed=True)[:, 0] + 0.5) / size
            polygons.append([(x, y) for x, y in corners.tolist()])
    return polygons
