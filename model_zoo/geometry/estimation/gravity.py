"""Which way is down for each camera, and how its lens bends, from the upright edges of the room."""

from collections.abc import Mapping
from typing import NamedTuple

import cv2
import numpy as np

from model_zoo.geometry.estimation.layout import to_lens
from model_zoo.geometry.estimation.movement import Grey
from model_zoo.geometry.vectors import TINY, Floats, length, unit

_LENSES = np.array([(np.log(0.46), 0.05), (np.log(0.58), 0.05), (np.log(0.7), 0.33)])
"""An action camera, a milder fisheye, and a pinhole."""
_PITCH, _ROLL = (np.radians(grid.ravel()) for grid in np.meshgrid(np.arange(-15, 70), np.arange(-12, 13)))
_DOWNS = np.column_stack([np.sin(_ROLL) * np.cos(_PITCH), np.cos(_ROLL) * np.cos(_PITCH), np.sin(_PITCH)])
_SHORTEST = 0.02
"""In long sides. A shorter edge's direction is too rough."""
_SLACK = np.radians(1.5)
_CLEAR = 2.5
"""How many times the usual direction's votes the best must have. Rooms give 3 to 6."""


class Gravity(NamedTuple):
    down: Floats
    """In the camera's axes."""
    error: float
    """In radians."""


_UNKNOWN = Gravity(unit(np.array([0, 1, 0.35])), np.radians(15))
_FOUND_ERROR = np.radians(2.5)


def lens_and_gravity(scenes: Mapping[int, Grey]) -> tuple[Floats, dict[int, Gravity]]:
    """Take each view's picture. Return the kind of lens through which most edges point one way, and those ways."""
    edges = {view: _edges(scene) for view, scene in scenes.items()}
    by_lens = [{view: _votes(edges[view], lens, scene) for view, scene in scenes.items()} for lens in _LENSES]
    best = int(np.argmax([sum(votes.max() for votes in by_view.values()) for by_view in by_lens]))
    return _LENSES[best], {view: _winner(votes) for view, votes in by_lens[best].items()}


def _edges(scene: Grey) -> Floats:
    """Return the ends of the straight edges, N x 2 x 2, in pixels."""
    found = cv2.createLineSegmentDetector().detect(scene)[0]
    ends = np.zeros((0, 2, 2)) if found is None else found.reshape(-1, 2, 2).astype(float)
    return ends[length(ends[:, 0] - ends[:, 1]) > _SHORTEST * max(scene.shape)]


def _votes(ends: Floats, lens: Floats, scene: Grey) -> Floats:
    """Return the length of the edges that point along each of the directions."""
    height, width = scene.shape
    rays = to_lens(lens, (width, height)).rays((ends.reshape(-1, 2) + 0.5) / (width, height)).reshape(-1, 2, 3)
    normals, middles = unit(np.cross(rays[:, 0], rays[:, 1])), unit(rays.sum(axis=1))
    slants = (_DOWNS @ normals.T) ** 2 / (1 + TINY - (_DOWNS @ middles.T) ** 2)
    return np.exp(-np.minimum(slants / (2 * _SLACK**2), 30)) @ length(ends[:, 0] - ends[:, 1])


def _winner(votes: Floats) -> Gravity:
    is_clear = votes.max() > _CLEAR * np.median(votes)
    return Gravity(_DOWNS[votes.argmax()], _FOUND_ERROR) if is_clear else _UNKNOWN
