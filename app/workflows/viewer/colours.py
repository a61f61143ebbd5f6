"""Each object's colour, the same on the page and in exported video."""

# Okabe and Ito's colours for colour-blind readers, then three of Paul Tol's. The dark ones vanish on footage.
_PALETTE = (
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
)


def colour_of(object_id: int) -> tuple[int, int, int]:
    return _PALETTE[(object_id - 1) % len(_PALETTE)]
