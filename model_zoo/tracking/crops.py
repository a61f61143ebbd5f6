"""Chooses the part of a picture that SAM looks at, and how many pixels it gets."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from model_zoo.windows import Pair, Window

SMALL_SIDE, LARGE_SIDE = 224, 448
"""One and four of the encoder's attention windows, so that it pads nothing."""
CONTEXT = 0.5
"""The surroundings on each side of an object, as a share of its span."""
STEADY_REACH = 0.22
MOVING_REACH = 0.6
"""A window's least side, as a share of the picture's span: where nothing moves much, and from a moving camera."""
STEADY_SPANS = 12
"""A steady window is no more than so many times as wide as its object, which gives a speck its pixels."""
SMALL_ZOOM = 1.4
"""The small input will do for a window that it enlarges so much."""
SHARED_ZOOM = 0.75
"""Objects share a crop if each keeps this much of its magnification."""


class Crop(NamedTuple):
    window: Window
    side: int
    """Of the square that the window is stretched to."""

    @classmethod
    def of(cls, window: Window) -> "Crop":
        return cls(window, SMALL_SIDE if window.span * SMALL_ZOOM <= SMALL_SIDE else LARGE_SIDE)

    @property
    def zoom(self) -> float:
        return self.side / self.window.span


def framing(box: Window) -> Pair:
    """Return the size of a window that shows an object with its surroundings."""
    return box.size + 2 * CONTEXT * box.span


def around(box: Window, slack: float, moving: bool, shape: tuple[int, ...]) -> Crop:
    """Return a crop for an object that is expected in `box`, give or take `slack` pixels."""
    span = Window.whole(shape).span
    least = MOVING_REACH * span if moving else min(STEADY_REACH * span, max(STEADY_SPANS * box.span, SMALL_SIDE / 2))
    size = np.maximum(np.maximum(framing(box), box.size + 2 * slack), least)
    return Crop.of(Window.around(box.centre, size, shape))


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
