"""Each object's colour, the same on the page and in exported video."""

import colorsys
from collections import Counter
from collections.abc import Iterable

from app.project import TakeObject
from app.project.classes import ClassList
from app.workflows.classes.palette import PALETTE
from app.workflows.viewer.overlay import Colour

_SHADES = ((0, 0, 0), (0.04, 1, 0.55), (-0.06, 0, 0.25), (0.1, 1, 0.2), (-0.1, 1, 0.45), (0.05, 0, 0.35))
"""A turn of the hue, and how far the lightness goes towards black or white."""


def colour_of(object_id: int) -> Colour:
    return PALETTE[(object_id - 1) % len(PALETTE)]


def colours_of(things: Iterable[TakeObject], classes: ClassList) -> dict[int, Colour]:
    """An object has its class's colour. A take's further objects of that class have other shades of it."""
    colours, counts = {}, Counter[int]()
    for thing in things:
        if (own := classes.of(thing)) is None:
            colours[thing.id] = colour_of(thing.id)
            continue
        colours[thing.id] = _shade(own.colour, counts[own.id])
        counts[own.id] += 1
    return colours


def _shade(colour: str, number: int) -> Colour:
    hue, lightness, saturation = colorsys.rgb_to_hls(*(value / 255 for value in bytes.fromhex(colour[1:])))
    turn, towards, share = _SHADES[number % len(_SHADES)]
    red, green, blue = colorsys.hls_to_rgb((hue + turn) % 1, lightness + share * (towards - lightness), saturation)
    return round(255 * red), round(255 * green), round(255 * blue)
