"""Fixed cameras as the numbers that are fitted."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.spatial.transform import Rotation

from model_zoo.geometry.camera import Camera
from model_zoo.geometry.estimation.matches import Pair
from model_zoo.geometry.lens import Lens
from model_zoo.geometry.vectors import Floats, dot, unit

NUDGE = 1e-4


@dataclass(frozen=True, eq=False)
class Layout:
    views: tuple[int, ...]
    rotations: Floats
    """N x 3 x 3, from the world to each camera."""
    positions: Floats
    """N x 3. The first two cameras start one unit apart."""
    lens: Floats
    """Shared by all: the logarithm of the focal length in long sides, and a fisheye's first coefficient."""

    @property
    def pairs(self) -> list[Pair]:
        return list(combinations(sorted(self.views), 2))

    @property
    def no_step(self) -> Floats:
        return np.zeros(6 * len(self.views) + len(self.lens))

    def moved(self, step: Floats) -> "Layout":
        """`step` has a turn and a shift for each camera, and then the change of the lens."""
        rotations, positions = self.poses_after(step)
        return Layout(self.views, rotations, positions, self.lens + step[-2:])

    def poses_after(self, steps: Floats) -> tuple[Floats, Floats]:
        """Return the rotations and the positions after each of a stack of steps."""
        by_camera = steps[..., :-2].reshape(*steps.shape[:-1], -1, 6)
        turns = Rotation.from_rotvec(by_camera[..., :3].reshape(-1, 3)).as_matrix()
        return turns.reshape(*by_camera.shape[:-1], 3, 3) @ self.rotations, self.positions + by_camera[..., 3:]

    def joined(self, view: int, rotation: Floats, position: Floats) -> "Layout":
        rotations, positions = np.concatenate([self.rotations, [rotation]]), np.vstack([self.positions, position])
        return Layout((*self.views, view), rotations, positions, self.lens)

    def fans(self, pairs: Sequence[Pair], steps: Floats) -> Floats:
        """Return ... x pairs x 2 x 3 x 2: two directions across each baseline, in the axes of each of its cameras."""
        rotations, positions = self.poses_after(steps)
        first, second = np.array([[self.views.index(view) for view in pair] for pair in pairs]).T
        baselines = unit(positions[..., second, :] - positions[..., first, :])
        down = self.rotations[first, 1] + self.rotations[second, 1]
        down = unit(down - dot(down, baselines)[..., None] * baselines)
        across = np.stack([down, np.cross(baselines, down)], axis=-1)
        return np.stack([rotations[..., side, :, :] @ across for side in (first, second)], axis=-3)

    def cameras(self, sizes: dict[int, tuple[int, int]], error: float) -> dict[int, Camera]:
        poses = np.concatenate([self.rotations, -self.rotations @ self.positions[..., None]], axis=2)
        lenses = (to_lens(self.lens, sizes[view]) for view in self.views)
        return {
            view: Camera(lens, pose[None], None, error)
            for view, lens, pose in zip(self.views, lenses, poses, strict=True)
        }


def nudged(numbers: Floats) -> Floats:
    """Return the numbers, and under them a row for each with that one nudged: for finite differences."""
    return numbers + NUDGE * np.eye(len(numbers) + 1, len(numbers), -1)


def to_lens(numbers: Floats, size: tuple[int, int]) -> Lens:
    focal = float(np.exp(numbers[0]) * max(size))
    return Lens("fisheye", *size, (focal, focal), ((size[0] - 1) / 2, (size[1] - 1) / 2), (float(numbers[1]),))
