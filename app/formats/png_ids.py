"""Tells which object each pixel of a painted mask belongs to, however an editor saved it."""

from collections.abc import Sequence
from functools import reduce

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

MAX_OBJECTS = 1000
Labels = NDArray[np.unsignedinteger]
"""H x W; 0 is background and any other value is an object's id."""

Painted = Labels | NDArray[np.bool_]
"""A picture of one white or unnumbered object has no id to give."""

_WHITE = 0xFFFFFF
COLOURS_FROM = 1 << 24
"""A colour outside `PALETTE` has this plus its RGB value as its id."""
WHITES = (255, 65535, COLOURS_FROM + _WHITE)
"""The id of white where it is one of several objects."""
# PASCAL VOC's colours, which DAVIS uses too: an id's bits are dealt out to red, green and blue from the top down.
PALETTE = [
    sum(((index >> (3 * bit + channel)) & 1) << (7 - bit) for bit in range(3))
    for index in range(256)
    for channel in range(3)
]
_ID_OF_COLOUR = {int.from_bytes(bytes(PALETTE[3 * index : 3 * index + 3])): index for index in range(256)}


def image_to_labels(image: Image.Image) -> Painted | None:
    """Return None for what looks like a photograph."""
    if image.mode == "1":
        return np.asarray(image.convert("L")) != 0
    if image.mode in ("L", "I;16"):
        return _from_grey(np.asarray(image))
    if image.mode == "P" and _indices_are_ids(image):
        return np.asarray(image)
    if image.mode == "RGB" and not image.has_transparency_data:
        return _from_colours(cv2.split(np.asarray(image)))
    *colours, alpha = cv2.split(np.asarray(image.convert("RGBA")))
    if alpha.min() == alpha.max():
        return _from_colours(colours)
    painted = alpha > alpha.max() // 2
    colours = [channel * painted for channel in colours]
    labels = _from_colours(colours)
    is_flat_paint = labels is not None and labels.any() and not _is_shaded(reduce(np.maximum, colours), 0)
    return labels if is_flat_paint else painted


def _indices_are_ids(image: Image.Image) -> bool:
    """Editors and optimisers reorder a palette, or fill it with the greys of a soft edge."""
    colours = np.array(image.getpalette() or [0, 0, 0]).reshape(-1, 3)
    used = [index for index, count in enumerate(image.histogram()[: len(colours)]) if count]
    if (
        len(used) > 8
        and colours[used].max() == 255
        and _is_shaded(colours.max(axis=1).take(np.asarray(image), mode="clip"), 255)
    ):
        return False
    if "transparency" in image.info:
        clear = image.info["transparency"]
        return clear == 0 or (isinstance(clear, bytes) and (clear[:1] == b"\0" or b"\0" not in clear))
    return not colours[0].any() or bool(colours[used].any(axis=1).all())


def _from_grey(grey: Labels) -> Painted | None:
    top = int(grey.max())
    if top < 128:
        return grey
    between = np.count_nonzero(grey) - np.count_nonzero(grey == top)
    if not between:
        return grey != 0 if top in WHITES else grey
    if _is_shaded(grey, top):
        return grey > top // 2 if between < 0.4 * grey.size else None
    return grey if np.count_nonzero(np.bincount(grey.ravel())) <= MAX_OBJECTS else None


def _from_colours(colours: Sequence[NDArray[np.uint8]]) -> Painted | None:
    """Take red, green and blue apart: NumPy is slow along an axis of three."""
    red, green, blue = colours
    if (red == green).all() and (red == blue).all():
        return _from_grey(red)
    brightest = reduce(np.maximum, colours)
    if _is_shaded(brightest, int(brightest.max())):
        return _from_grey(brightest) if brightest.max() >= 128 or (brightest == red).all() else None
    # Each stretch of one colour is looked up once.
    changes = reduce(np.logical_or, (channel.ravel()[1:] != channel.ravel()[:-1] for channel in colours))
    starts = np.concatenate(([0], np.flatnonzero(changes) + 1))
    packed = np.stack([channel.ravel()[starts] for channel in colours], axis=1) @ np.array([1 << 16, 1 << 8, 1])
    if packed.all():
        packed[packed == _WHITE] = 0
    values, which = np.unique(packed, return_inverse=True)
    if len(values) > MAX_OBJECTS:
        return None
    ids = np.array([_ID_OF_COLOUR.get(value, value + COLOURS_FROM) for value in values.tolist()], np.uint32)
    return ids[which].repeat(np.diff(starts, append=red.size)).reshape(red.shape)


def _is_shaded(grey: Labels, top: int) -> bool:
    """Whether the values between 0 and `top` are shading, as at a soft edge, and not flat regions."""
    corner = grey[:-1, :-1]
    between = (corner != 0) & (corner != top)
    flat = between & (corner == grey[1:, :-1]) & (corner == grey[:-1, 1:])
    return bool(2 * np.count_nonzero(flat) < np.count_nonzero(between)) and len(np.unique(corner[between])) > 7
