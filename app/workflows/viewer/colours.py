"""Each object's colour, the same on the page and in exported video."""

import colorsys
import math
from collections import Counter
from collections.abc import Collection, Iterable
from functools import cache

import cv2
import numpy as np

from app.masks.rle import Rle
from app.masks.run_lengths import area_and_box
from app.project import TakeObject
from app.project.classes import ClassList
from app.workflows.classes.palette import PALETTE
from app.workflows.viewer.overlay import Colour

OWN_COLOUR = "colour"
"""In an object's `extra`."""
_NEIGHBOURS = 4
_CLEARLY_APART = 45
"""A distance in Lab. The palette's two light blues are 19 apart."""
_SHADES = ((0, 0, 0), (0.04, 1, 0.55), (-0.06, 0, 0.25), (0.1, 1, 0.2), (-0.1, 1, 0.45), (0.05, 0, 0.35))
"""A turn of the hue, and how far the lightness goes towards black or white."""


def colour_of(object_id: int) -> Colour:
    return PALETTE[(object_id - 1) % len(PALETTE)]


def colours_of(things: Iterable[TakeObject], classes: ClassList) -> dict[int, Colour]:
    """An object has its class's colour. A take's further objects of that class have other shades of it."""
    colours: dict[int, Colour] = {}
    counts = Counter[int]()
    for thing in things:
        if (own := classes.of(thing)) is None:
            red, green, blue = thing.extra.get(OWN_COLOUR) or colour_of(thing.id)
            colours[thing.id] = red, green, blue
            continue
        colours[thing.id] = _shade(own.colour, counts[own.id])
        counts[own.id] += 1
    return colours


def apart_from(mask: Rle, others: Iterable[tuple[Rle, Colour]], used: Collection[Colour]) -> Colour:
    """Choose a new object's colour: the palette's first that is not in use, and is unlike the nearest masks'."""
    nearest = sorted(others, key=lambda other: math.dist(_centre(mask), _centre(other[0])))[:_NEIGHBOURS]
    beside = [_in_lab(colour) for _, colour in nearest]

    def merit(colour: Colour) -> tuple[float, bool]:
        gap = min((math.dist(_in_lab(colour), other) for other in beside), default=_CLEARLY_APART)
        return min(gap, _CLEARLY_APART), colour not in used

    return max(PALETTE, key=merit)


def _centre(rle: Rle) -> tuple[float, float]:
    left, top, width, height = area_and_box(rle)[1]
    return (left + width / 2) / rle.width, (top + height / 2) / rle.width


@cache
def _in_lab(colour: Colour) -> list[float]:
    return cv2.cvtColor(np.array([[colour]], np.float32) / 255, cv2.COLOR_RGB2Lab)[0, 0].tolist()


def _shade(colour: str, number: int) -> Colour:
    hue, lightness, saturation = colorsys.rgb_to_hls(*(value / 255 for value in bytes.fromhex(colour[1:])))
    turn, towards, share = _SHADES[number % len(_SHADES)]
    red, green, blue = colorsys.hls_to_rgb((hue + turn) % 1, lightness + share * (towards - lightness), saturation)
    return round(255 * red), round(255 * green), round(255 * blue)
