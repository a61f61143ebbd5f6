"""A lens, and where it stood."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from model_zoo.geometry.lens import Lens
from model_zoo.geometry.vectors import Floats

USUAL_ERROR = 0.6
"""Degrees. A calibration is seldom worse, and neither is the centre of a mask that is a few pixels wide."""
_QUARTER_TURN = np.array([[0.0, -1, 0], [1, 0, 0], [0, 0, 1]])


@dataclass(frozen=True, eq=False)
class Camera:
    lens: Lens
    poses: Floats
    """N x 3 x 4: [R | t], which takes a point of the world to the camera's axes."""
    frames: NDArray[np.int64] | None = None
    """The frame of each pose, ascending; None for a fixed camera, which has one pose."""
    error: float = USUAL_ERROR
    """By how many degrees a ray may be off."""

    def pose(self, frame: int) -> Floats | None:
        if self.frames is None:
            return self.poses[0]
        position = int(self.frames.searchsorted(frame))
        return self.poses[position] if position < len(self.frames) and self.frames[position] == frame else None

    def turned(self) -> "Camera":
        """Return the camera of the picture turned a quarter clockwise."""
        return replace(self, lens=self.lens.turned(), poses=_QUARTER_TURN @ self.poses)


def position_of(poses: Floats) -> Floats:
    """Return where cameras with these poses, ... x 3 x 4, are in the world."""
    return -np.einsum("...ji,...j->...i", poses[..., :3], poses[..., 3])


def inverted(poses: Floats) -> Floats:
    """Turn poses from the world to the camera, ... x 3 x 4, into poses from the camera to the world, or back."""
    return np.concatenate([poses[..., :3].swapaxes(-1, -2), position_of(poses)[..., None]], axis=-1)
