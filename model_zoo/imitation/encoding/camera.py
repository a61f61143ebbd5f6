"""What a few frames from all through a video tell of its camera."""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from model_zoo.arrays import Image
from model_zoo.imitation.encoding.flow import flow, grey, reduced
from model_zoo.imitation.encoding.work_area import box_around
from model_zoo.imitation.timeline import Box

PIXELS = 384 * 216
"""The size at which a fixed camera's picture is searched. A head is about 15 pixels wide in it."""
_FISHEYE_HANDS: Box = 0.2, 0.35, 0.85, 1.0
_FIXED_PIXELS, _FIXED_SHARE = 0.9, 0.35
"""So many of a fixed camera's edges are this near to their usual places. The rest may be a robot's arm."""
_EDGE_LEVELS = 60, 120
_BLACK_LEVELS = 24
_FISHEYE_CORNERS = 0.04
"""So much of the picture, at least, is outside a fisheye's circle."""
_UNUSUAL_LEVELS = 30
_HOLES = np.ones((7, 7), np.uint8)
_WORK_SIDES = 0.25, 0.65
"""The least and the most of the picture's shorter side that a crop takes. A near person's legs are left out."""


@dataclass(frozen=True, eq=False)
class Camera:
    fixed: bool
    usual: Image
    """The median picture, which from a fixed camera is the room without the person."""
    hands: Box
    """Where the work is, if the camera moves."""
    work_side: float
    """How large the work is, if the camera is fixed, as a share of the picture's shorter side."""


def camera_of(survey: Iterable[Image]) -> Camera:
    frames = [reduced(frame, PIXELS) for frame in survey]
    usual = np.median(frames, axis=0).astype(np.uint8)
    fixed = np.median([_in_place(grey(frame), grey(usual)) for frame in frames]) > _FIXED_SHARE
    black = np.max(frames, axis=(0, 3)) <= _BLACK_LEVELS
    fisheye = black[[0, 0, -1, -1], [0, -1, 0, -1]].all() and _is_round(~black)
    extent = np.quantile([_extent(unusual(frame, usual)) for frame in frames], 0.75)
    # A wide picture's sides show the room, by which a step would be mistaken for another in the same room.
    hands = _FISHEYE_HANDS if fisheye else box_around(np.full(2, 0.5), 1, *usual.shape[1::-1])
    return Camera(bool(fixed), usual, hands, float(np.clip(extent, *_WORK_SIDES)))


def unusual(frame: Image, usual: Image) -> NDArray[np.bool_]:
    return cv2.absdiff(frame, usual).max(2) > _UNUSUAL_LEVELS


def _in_place(frame: np.ndarray, usual: np.ndarray) -> float:
    """Return the share of the frame's edges that the usual picture has too. A bare table looks alike from anywhere."""
    edges = cv2.Canny(frame, *_EDGE_LEVELS) > 0
    # A camera that roams has a blur for its usual picture, and no flow is found towards a blur.
    kept = cv2.absdiff(frame, usual) <= _UNUSUAL_LEVELS
    near = np.linalg.norm(flow(frame, usual), axis=2) < _FIXED_PIXELS
    return float((kept & near)[edges].mean()) if edges.any() else 1


def _is_round(lit: NDArray[np.bool_]) -> bool:
    """Black bars around a picture leave a rectangle, which fills its own bounds."""
    _, _, width, height = cv2.boundingRect(lit.astype(np.uint8))
    return bool(lit.sum() < (1 - _FISHEYE_CORNERS) * width * height)


def _extent(mask: NDArray[np.bool_]) -> float:
    """Return the longer side of the largest region, as a share of the picture's shorter one."""
    regions = cv2.connectedComponentsWithStats(cv2.morphologyEx(mask.astype(np.uint8), cv2.MORPH_CLOSE, _HOLES))[2][1:]
    if not len(regions):
        return 0
    largest = regions[regions[:, cv2.CC_STAT_AREA].argmax()]
    return float(largest[[cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]].max() / min(mask.shape))
