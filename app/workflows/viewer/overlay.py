"""Draws masks and text on a picture, for exported video and reports."""

from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import NDArray

from app.media.lettering import set_line
from model_zoo.arrays import Image, Mask

Colour = tuple[int, int, int]
Points = NDArray[np.int32]
"""N x 2: x and y."""
DARK = (24, 24, 24)
_TEXT_SIZE = 14
_PADDING = 3
_OUTLINE = 2
_DASH = 6
_LONGEST_NAME = 40


def draw_mask(picture: Image, mask: Mask, colour: Colour, suggested: bool, opacity: float = 0) -> Points | None:
    """Tint and outline a mask of the picture's size, and return the outline. A suggestion is paler and dashed."""
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    if not width:
        return None
    rows = slice(max(top - _OUTLINE, 0), top + height + _OUTLINE)
    columns = slice(max(left - _OUTLINE, 0), left + width + _OUTLINE)
    inside, region = mask[rows, columns].view(np.uint8), picture[rows, columns]
    solid = np.empty_like(region)
    cv2.rectangle(solid, (0, 0), solid.shape[1::-1], colour, cv2.FILLED)
    opacity = opacity or (0.2 if suggested else 0.45)
    cv2.copyTo(cv2.addWeighted(region, 1 - opacity, solid, opacity, 0), inside, region)
    brush = np.ones((2 * _OUTLINE + 1,) * 2, np.uint8)
    edge = inside - cv2.erode(inside, brush, borderValue=(0,))
    if 2 * cv2.countNonZero(edge) > cv2.countNonZero(inside):
        # The outline would paint over most of so small an object.
        edge = cv2.dilate(inside, brush) - inside
    outline = cv2.findNonZero(edge if edge.any() else inside).reshape(-1, 2)
    outline += np.array([columns.start, rows.start], np.int32)
    if suggested:
        down, across = (np.arange(length) // _DASH % 2 for length in edge.shape)
        edge &= down[:, None] == across
    cv2.copyTo(solid, edge, region)
    return outline


@lru_cache(1024)
def label_of(text: str, colour: Colour, size: int) -> Image:
    """Return the text on a patch of colour. The array is shared: do not change it."""
    cover = np.pad(set_line(text, size), ((0, 0), (_PADDING, _PADDING)))[..., None] / 255
    ink = 0 if sum(colour) > 200 else 255
    return np.rint(cover * ink + (1 - cover) * colour).astype(np.uint8)


def draw_label(picture: Image, text: str, above: tuple[int, int], colour: Colour, size: int = _TEXT_SIZE) -> None:
    """Write on a patch of colour whose bottom left is at `above`, or as near as fits."""
    label = label_of(text, colour, size)
    height, width = label.shape[:2]
    left, top = max(min(above[0], picture.shape[1] - width), 0), max(above[1] - height, 0)
    patch = picture[top : top + height, left : left + width]
    patch[:] = label[: len(patch), : patch.shape[1]]


def shortened(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 1]}…"
