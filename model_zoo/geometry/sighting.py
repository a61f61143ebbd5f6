"""A mask, reduced to what geometry needs of it."""

import math
from typing import NamedTuple, Self

import cv2
import numpy as np

from model_zoo.arrays import Mask


class Sighting(NamedTuple):
    view: int
    frame: int
    x: float
    y: float
    """In shares of the picture's width and height."""
    radius: float
    """In shares of the picture's width."""

    @classmethod
    def of_mask(cls, view: int, frame: int, mask: Mask) -> Self:
        """`mask` is H x W, and not empty."""
        return cls.of_crop(view, frame, mask, 0, 0, mask.shape)

    @classmethod
    def of_crop(cls, view: int, frame: int, pixels: Mask, top: int, left: int, shape: tuple[int, ...]) -> Self:
        """`pixels` is the part of a mask, whose height and width are `shape`, that holds all of the object."""
        moments = cv2.moments(np.ascontiguousarray(pixels).view(np.uint8), binaryImage=True)
        area = moments["m00"]
        x, y = left + moments["m10"] / area + 0.5, top + moments["m01"] / area + 0.5
        # That of a disc with the same spread. Unlike the area, it hardly changes when a flat thing is seen edge on.
        radius = math.sqrt(2 * (moments["mu20"] + moments["mu02"]) / area + 1 / 3)
        return cls(view, frame, x / shape[1], y / shape[0], radius / shape[1])
