"""The part of a picture around a mask, enlarged so that a tiny object can be judged."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from app.masks.rle import Rle
from app.masks.run_lengths import area_and_box
from app.media import Clip, FrameReader
from app.media.picture import to_jpeg
from app.project import View

_CONTEXT = 1.8
"""A close-up's side, in lengths of its object."""
_FEWEST_PIXELS = 32
"""The least of a picture that a close-up shows: any less is only a blur."""
_UNNOTICED_ENLARGEMENT = 1.5


class Box(NamedTuple):
    left: int
    top: int
    width: int
    height: int


def window_around(box: Box, width: int, height: int) -> Box:
    """Return what to show of a picture of this size. For an empty box, that is all of it."""
    if not box.width:
        return Box(0, 0, width, height)
    whole = np.array([width, height])
    size = np.minimum(max(round(_CONTEXT * max(box.width, box.height)), _FEWEST_PIXELS), whole)
    centre = np.array([box.left + box.width // 2, box.top + box.height // 2])
    return Box(*(centre - size // 2).clip(0, whole - size).tolist(), *size.tolist())


def window_on(view: View, rle: Rle | None) -> Box:
    """A mask may have another resolution than its view."""
    box = Box(0, 0, 0, 0)
    if rle:
        scales = np.array([view.width / rle.width, view.height / rle.height] * 2)
        box = Box(*np.ceil(scales * area_and_box(rle)[1]).astype(int).tolist())
    return window_around(box, view.width, view.height)


def crop(frames: FrameReader, clip: Clip, frame: int, window: Box, side: int, rough: bool) -> tuple[bytes, bool]:
    """Return the window as a JPEG whose longer side is `side`, and whether the original would show more.

    It may be so only if `rough`: a reduced copy is many times quicker to read.
    """
    zoom = side / max(window.width, window.height)
    needed = math.ceil(min(zoom, 1) * max(clip.width, clip.height))
    copy = frames.reduced(clip, frame)
    is_blurred = copy is not None and _UNNOTICED_ENLARGEMENT * max(copy[0].width, copy[0].height) < needed
    source = copy if copy and (rough or not is_blurred) else (clip, frame)
    pixels = frames.read(*source, needed, lane="close-ups")
    # Cut at whole pixels of a reduced picture, the crop would lie visibly beside its outline.
    across, down = zoom * clip.width / pixels.shape[1], zoom * clip.height / pixels.shape[0]
    matrix = [[across, 0, (across - 1) / 2 - zoom * window.left], [0, down, (down - 1) / 2 - zoom * window.top]]
    size = max(round(zoom * window.width), 1), max(round(zoom * window.height), 1)
    zoomed = cv2.warpAffine(pixels, np.array(matrix), size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    return to_jpeg(zoomed), rough and is_blurred
