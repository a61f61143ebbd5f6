"""Optical flow between small pictures."""

import math

import cv2
import numpy as np

from model_zoo.arrays import Image
from model_zoo.imitation.vectors import Floats

_SIDE_UNIT = 12
"""Sides are multiples of this, so that a picture divides into cells. OpenCV needs two of them at least."""


def reduced(frame: Image, pixels: int) -> Image:
    """Return the frame with about so many pixels, whatever its size and shape."""
    height, width = frame.shape[:2]
    scale = math.sqrt(pixels / (width * height))
    size = [_SIDE_UNIT * max(round(side * scale / _SIDE_UNIT), 2) for side in (width, height)]
    return cv2.resize(frame, size, interpolation=cv2.INTER_AREA)


def grey(picture: Image) -> np.ndarray:
    return cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)


def flow(first: np.ndarray, second: np.ndarray) -> Floats:
    """Take two grey pictures. Return height x width x 2: how far each pixel has moved, right and down."""
    search = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    # The preset stops at a quarter of the size, where a nodding head does not show.
    search.setFinestScale(1)
    return search.calc(first, second, np.empty(0))


def shrunk(values: np.ndarray, factor: int) -> Floats:
    """Return the mean of each square of `factor` x `factor`."""
    return cv2.resize(values.astype(np.float32), None, fx=1 / factor, fy=1 / factor, interpolation=cv2.INTER_AREA)
