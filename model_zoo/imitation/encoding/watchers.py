"""Finds the work in a video's frames, and measures how the person moves, in a way for each kind of camera.

A row of the video comes as a burst of frames. From each of them to the next is a tick, which has one movement.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice, pairwise

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d

from model_zoo.arrays import Image
from model_zoo.imitation.encoding.camera import PIXELS, Camera, unusual
from model_zoo.imitation.encoding.flow import flow, grey, reduced, shrunk
from model_zoo.imitation.encoding.work_area import box_around, follow
from model_zoo.imitation.timeline import Box
from model_zoo.imitation.vectors import Floats

_HEAD_PIXELS = 132 * 132
_CELL = 6
_LENS = 0.85
"""The square of the radius within which a moving camera's flow is trusted. Beyond it a fisheye is black."""
_NOISE_LEVELS = 4
"""Of 255: what compression and a sensor's noise change."""
_CHUNK_ROWS = 32
"""So many rows' pictures wait for their boxes, which saves decoding the video twice."""
_BODY_REACH = 0.33, 1.0
"""Across and up, in sides of the crop: what is nearer to its centre is taken for the person."""
_HEAD_SHARE = 0.1
"""The head is this top share of what moves."""
_OUTLINE_TICKS = 3


@dataclass(frozen=True, eq=False)
class Row:
    picture: Image
    box: Box
    movement: Floats
    """Ticks x channels. All are zero for a tick whose two frames are the same."""


def watch_moving(camera: Camera, bursts: Iterable[Sequence[Image]]) -> Iterator[Row]:
    """The channels are the flow that no turn of the head explains, then the terms of the rest.

    Those are 1, x, y, x², xy and y², for the flow to the right and then for the flow down.
    """
    for burst in bursts:
        pictures = [grey(reduced(frame, _HEAD_PIXELS)) for frame in burst]
        movement = np.array([_head_movement(*pair) for pair in pairwise(pictures)])
        yield Row(_middle(burst), camera.hands, movement)


def watch_fixed(camera: Camera, bursts: Iterable[Sequence[Image]]) -> Iterator[Row]:
    """The channels are how much the person's pixels change, their speed, and the head's flow right and down."""
    rows, last = (_glance(camera, burst) for burst in bursts), None
    while chunk := list(islice(rows, _CHUNK_ROWS)):
        pictures, ticks, strangers = zip(*chunk, strict=True)
        moving = np.array([shrunk(_moving(own).mean(0), 2) for own in ticks])
        centres = follow(moving, np.array(strangers), camera.work_side, last)
        movements = _body_movement(np.concatenate(ticks), centres.repeat(len(ticks[0]), 0), camera.work_side)
        for picture, centre, movement in zip(pictures, centres, np.split(movements, len(chunk)), strict=True):
            yield Row(picture, box_around(centre, camera.work_side, *picture.shape[1::-1]), movement)
        last = centres[-1]


def _middle(burst: Sequence[Image]) -> Image:
    return burst[(len(burst) - 1) // 2]


def _head_movement(first: np.ndarray, second: np.ndarray) -> Floats:
    field = shrunk(flow(first, second), _CELL // 2)
    inside, terms, solver = _quadratic(*field.shape[:2])
    weights = solver @ field[inside]
    unexplained = np.linalg.norm(field[inside] - terms @ weights, axis=1).mean()
    return np.append(unexplained, weights.T)


@cache
def _quadratic(height: int, width: int) -> tuple[np.ndarray, Floats, Floats]:
    """Return the cells within the lens, their terms, and what fits those by least squares."""
    x, y = np.meshgrid(np.linspace(-1, 1, width), np.linspace(-1, 1, height))
    inside = x**2 + y**2 < _LENS
    terms = np.stack([np.ones_like(x), x, y, x * x, x * y, y * y], -1)[inside]
    return inside, terms, np.linalg.pinv(terms)


def _glance(camera: Camera, burst: Sequence[Image]) -> tuple[Image, Floats, Floats]:
    """Return the row's picture, each tick's cells of flow and change, and coarser cells of what is not the room."""
    pictures, ticks = [reduced(frame, PIXELS) for frame in burst], []
    for first, second in pairwise(map(grey, pictures)):
        change = np.maximum(cv2.absdiff(first, second), _NOISE_LEVELS) - _NOISE_LEVELS
        ticks.append(shrunk(np.dstack([flow(first, second), change]), _CELL))
    usual = cv2.resize(camera.usual, pictures[0].shape[1::-1])
    return _middle(burst), np.array(ticks), shrunk(unusual(_middle(pictures), usual), 2 * _CELL)


def _moving(ticks: Floats) -> Floats:
    """Return how surely each cell moves, from 0 to 1."""
    return ticks[..., 2] / (ticks[..., 2] + _NOISE_LEVELS)


def _body_movement(ticks: Floats, centres: Floats, side: float) -> Floats:
    _, height, width, _ = ticks.shape
    reach = np.multiply(_BODY_REACH, side * min(height, width))
    across = (np.arange(width) + 0.5 - centres[:, :1] * width) / reach[0]
    down = (np.arange(height) + 0.5 - centres[:, 1:] * height) / reach[1]
    near = np.exp(-(down**4))[:, :, None] * np.exp(-(across**4))[:, None]
    body = (near * gaussian_filter1d(_moving(ticks), _OUTLINE_TICKS, axis=0)) ** 1.5
    above = body.sum(2).cumsum(1) / (body.sum((1, 2))[:, None] + 1e-6)
    head = body * np.exp(-((above / _HEAD_SHARE) ** 2))[..., None]
    speed = _mean(np.hypot(ticks[..., 0], ticks[..., 1]), body)
    change = (near * ticks[..., 2]).sum((1, 2))
    return np.column_stack([change, speed, _mean(ticks[..., 0], head), _mean(ticks[..., 1], head)])


def _mean(values: Floats, weights: Floats) -> Floats:
    """Half a cell of stillness is added, so that a few noisy cells do not pass for movement."""
    return (values * weights).sum((1, 2)) / (weights.sum((1, 2)) + 0.5)
