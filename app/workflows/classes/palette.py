"""The colours that objects and classes start with."""

import colorsys

# Okabe and Ito's colours for colour-blind readers, then three of Paul Tol's. The dark ones vanish on footage.
PALETTE = (
    (86, 180, 233),
    (230, 159, 0),
    (0, 190, 140),
    (240, 228, 66),
    (214, 121, 177),
    (235, 94, 0),
    (60, 120, 255),
    (187, 204, 51),
    (255, 170, 187),
    (153, 221, 255),
    # Each of these is the bright colour that is furthest, in Lab, from all before it.
    (255, 0, 102),
    (153, 136, 85),
    (85, 255, 119),
    (238, 17, 170),
    (204, 102, 255),
    (204, 238, 170),
    (51, 153, 17),
    (17, 255, 255),
    (221, 102, 85),
    (187, 170, 255),
)
_GOLDEN_TURN = 0.381966
"""Hues that are this far apart never repeat."""


def class_colour(position: int) -> str:
    if position < len(PALETTE):
        return f"#{bytes(PALETTE[position]).hex()}"
    shares = colorsys.hls_to_rgb(position * _GOLDEN_TURN % 1, (0.5, 0.62, 0.74)[position % 3], 0.85)
    return f"#{bytes(round(255 * share) for share in shares).hex()}"
