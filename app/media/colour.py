"""Brings HDR, wide-gamut and deep pixels to 8-bit sRGB, in which the page, the models and the exports work."""

from collections.abc import Iterable
from functools import cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from model_zoo.arrays import Image

FULL = 65535
_PQ, _HLG = 16, 18
"""Transfer functions, as ITU-T H.273 numbers them."""
_SRGB_PRIMARIES = (0.64, 0.33), (0.3, 0.6), (0.15, 0.06)
_WIDE_PRIMARIES = {
    9: ((0.708, 0.292), (0.17, 0.797), (0.131, 0.046)),  # BT.2020
    12: ((0.68, 0.32), (0.265, 0.69), (0.15, 0.06)),  # Display P3
}
_D65 = 0.3127, 0.329
_WHITE_NITS = 203
"""How bright white paper is in HDR, by ITU-R BT.2408."""
_HEADROOM = 8
"""Light is kept in 16 bits, up to this many times white."""
_KNEE = 0.75
"""Up to this share of white, HDR keeps its light. All that is brighter is squeezed into the rest."""


def white_of(pictures: Iterable[NDArray[Any]]) -> float:
    """Return the value that deep pictures show as white. Cameras put 10, 12 or 14 bits in files of 16, and do not say.

    Floating-point pictures run to 1, or to their brightest value.
    """
    white = 1.0
    for values in pictures:
        if values.dtype.kind == "f":
            white = max(white, float(values.max(initial=0, where=np.isfinite(values))))
        else:
            # The highest value of all marks a dead pixel, or a depth that is not known.
            bits = int(values.max(initial=255, where=values != FULL)).bit_length()
            white = max(white, 2 ** (bits + bits % 2) - 1)
    return white


def to_8_bits(values: NDArray[Any], white: float) -> NDArray[np.uint8]:
    values = values if values.dtype == np.uint16 else np.nan_to_num(values.astype(np.float32)).clip(0, white)
    return cv2.convertScaleAbs(values, alpha=255 / white)


def needs_mapping(transfer: int, primaries: int) -> bool:
    return transfer in (_PQ, _HLG) or primaries in _WIDE_PRIMARIES


def map_to_srgb(signal: NDArray[np.uint16], transfer: int, primaries: int) -> Image:
    """Convert H x W x 3 values of 16 bits. The curve is fixed, so that a colour is the same in every frame."""
    to_light, mixing, to_signal = _tables(transfer, primaries)
    return cv2.LUT(cv2.transform(cv2.LUT(signal, to_light), mixing), to_signal)


@cache
def _tables(transfer: int, primaries: int) -> tuple[NDArray[np.uint16], NDArray[np.floating], NDArray[np.uint8]]:
    steps, hdr = np.linspace(0, 1, FULL + 1), transfer in (_PQ, _HLG)
    to_light = np.rint(np.minimum(_light(steps, transfer) / _HEADROOM, 1) * FULL).astype(np.uint16)
    # HDR that does not name its primaries has BT.2020's.
    own = _WIDE_PRIMARIES.get(primaries, _SRGB_PRIMARIES if primaries == 1 else _WIDE_PRIMARIES[9])
    mixing = np.linalg.solve(_to_xyz(_SRGB_PRIMARIES), _to_xyz(own))
    light = steps * _HEADROOM
    over = np.maximum(light - _KNEE, 0)
    mapped = light - over + over / (1 + over / (1 - _KNEE)) if hdr else np.minimum(light, 1)
    signal = np.where(mapped <= 0.0031308, 12.92 * mapped, 1.055 * mapped ** (1 / 2.4) - 0.055)
    return to_light, mixing, np.rint(255 * signal).astype(np.uint8)


def _light(signal: NDArray[np.float64], transfer: int) -> NDArray[np.float64]:
    """Return what a screen gives off, with white at 1. The HDR formulas are those of ITU-R BT.2100."""
    if transfer == _PQ:
        root = signal ** (1 / 78.84375)
        nits = 10_000 * (np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)) ** (1 / 0.1593017578125)
        return nits / _WHITE_NITS
    if transfer == _HLG:
        scene = np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12)
        # The gamma of a 1,000-nit screen, applied to each channel and not to the luminance, which lets it be a table.
        return 1000 * scene**1.2 / _WHITE_NITS
    return np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)


def _to_xyz(primaries: tuple[tuple[float, float], ...]) -> NDArray[np.float64]:
    *columns, white = [(x / y, 1, (1 - x - y) / y) for x, y in (*primaries, _D65)]
    matrix = np.array(columns).T
    return matrix * np.linalg.solve(matrix, white)
