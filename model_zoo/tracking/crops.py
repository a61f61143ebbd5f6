"""Chooses the part of a picture that SAM looks at, and how many pixels it gets."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from model_zoo.windows import Pair, Window

SMALL_SIDE, LARGE_SIDE = 224, 448
"""One and four of the encoder's attention windows, so that it pads nothing."""
WIDEST_WINDOWS = {SMALL_SIDE: 160, 320: 190}
"""The inputs that will do for a window which spans no more of the picture's pixels."""
CONTEXT, CLOSE_CONTEXT = 0.3, 1.5
"""The surroundings on each side of an object, in its spans: at least, and in a closer look at a small one."""
LEAST_SHARE, MOST_SPANS = 0.22, 12
"""A window spans this share of the picture, but no more than so many of its object, which gives a speck its pixels."""
SMALL_PIXELS = 40
"""SAM easily overlooks an object that spans less of its input, and outlines it coarsely."""
NEARLY_WHOLE = 0.9
SHARED_ZOOM = 0.75
"""Objects share a crop if each keeps this much of its magnification."""
SIZES_AN_OCTAVE, PLACES_ACROSS = 4, 8


class Crop(NamedTuple):
    window: Window
    side: int
    """Of the square that the window is stretched to."""

    @classmethod
    def of(cls, window: Window) -> "Crop":
        return cls(window, next((side for side, widest in WIDEST_WINDOWS.items() if window.span <= widest), LARGE_SIDE))

    @property
    def zoom(self) -> float:
        return self.side / self.window.span


def framing(box: Window) -> Pair:
    """Return the size of a window that shows an object with its surroundings."""
    return box.size + 2 * CONTEXT * box.span


def around(box: Window, slack: float, shape: tuple[int, ...]) -> Crop:
    """Return a crop for an object that is expected in `box`, give or take `slack` pixels."""
    whole = Window.whole(shape)
    least = min(LEAST_SHARE * whole.span, max(MOST_SPANS * box.span, SMALL_SIDE / 2))
    size = np.maximum(np.maximum(framing(box), box.size + 2 * slack), least)
    window = snapped(box.centre, size, shape)
    return Crop.of(whole if window.span > NEARLY_WHOLE * whole.span else window)


def is_small(box: Window, crop: Crop) -> bool:
    return box.span * crop.zoom < SMALL_PIXELS


def closer(box: Window, shape: tuple[int, ...]) -> Crop:
    """Return a small crop for an object whose place is known."""
    return Crop(
        snapped(box.centre, np.maximum(box.size + 2 * CLOSE_CONTEXT * box.span, SMALL_SIDE / 3), shape), SMALL_SIDE
    )


def snapped(centre: Pair, size: Pair, shape: tuple[int, ...]) -> Window:
    """Return one of a few sizes and places, so that a crop is often one that has been encoded already."""
    # A size that was snapped and then rounded to pixels must not go up again.
    size = 2 ** (np.ceil(SIZES_AN_OCTAVE * np.log2(size - 0.5)) / SIZES_AN_OCTAVE)
    step = size / PLACES_ACROSS
    return Window.around(np.round(centre / step) * step, size, shape)


def share(wanted: Sequence[Crop]) -> list[Crop]:
    """Return a crop that holds each wanted one. Those that are close together get the same."""
    groups: list[tuple[Crop, list[Crop]]] = []
    for crop in sorted(set(wanted), key=lambda crop: (crop.zoom, crop)):
        for index, (shared, members) in enumerate(groups):
            joint = Crop(shared.window.joined(crop.window), max(shared.side, crop.side))
            if all(joint.zoom >= SHARED_ZOOM * member.zoom for member in (*members, crop)):
                groups[index] = joint, [*members, crop]
                break
        else:
            groups.append((crop, [crop]))
    given = {member: shared for shared, members in groups for member in members}
    return [given[crop] for crop in wanted]
