"""Between points of a picture and directions from its camera.

A point is (x, y) in shares of the picture's width and height, so a lens serves every resolution of one picture.
Directions have OpenCV's axes: x to the right, y down, z forwards.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import cv2
import numpy as np
from numpy.polynomial.polynomial import polyval
from numpy.typing import NDArray

from model_zoo.geometry.vectors import TINY, Floats, length, unit

Model = Literal["pinhole", "fisheye"]
_UNTIL_CONVERGED = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 100, 1e-6)
_WIDEST = {"pinhole": np.radians(85), "fisheye": np.radians(125)}


@dataclass(frozen=True)
class Lens:
    model: Model
    width: int
    height: int
    focal: tuple[float, float]
    centre: tuple[float, float]
    """In pixels, as in OpenCV: the first pixel's centre is (0, 0)."""
    distortion: tuple[float, ...] = ()
    """OpenCV's coefficients: k1, k2, p1, p2, k3 and so on for a pinhole; k1, k2, k3 and so on for a fisheye."""

    @property
    def matrix(self) -> Floats:
        return np.array([[self.focal[0], 0, self.centre[0]], [0, self.focal[1], self.centre[1]], [0, 0, 1]])

    @property
    def is_regular(self) -> bool:
        """Whether the distortion keeps points in order, at least over the middle of the picture."""
        return bool(self._profile[1][-1] * self.focal[0] > min(self.width, self.height) / 4)

    def rays(self, points: Floats) -> Floats:
        """Return the unit direction, N x 3, of each of N x 2 points."""
        plane = (points * (self.width, self.height) - 0.5 - self.centre) / self.focal
        if self.model == "pinhole":
            return unit(np.column_stack([self._undistorted(plane), np.ones(len(plane))]))
        angles, radii = self._profile
        radius = length(plane)
        angle = np.interp(radius, radii, angles)
        return np.column_stack([plane * (np.sin(angle) / (radius + TINY))[:, None], np.cos(angle)])

    def project(self, directions: Floats) -> Floats:
        """Return the point, N x 2, of each of N x 3 directions. One that is too far aside is put at the lens's rim."""
        across = length(directions[:, :2])
        angle = np.minimum(np.arctan2(across, directions[:, 2]), self._profile[0][-1])
        within = np.column_stack([unit(directions[:, :2]) * np.sin(angle)[:, None], np.cos(angle)])
        return (self._to_plane(within) * self.focal + self.centre + 0.5) / (self.width, self.height)

    def sees(self, directions: Floats, margins: Floats) -> NDArray[np.bool_]:
        """Say which of N x 3 unit directions are in the picture, or within their margin of it, in radians."""
        points = self.project(directions)
        inside = ((points >= 0) & (points <= 1)).all(axis=1) & (directions[:, 2] > np.cos(self._profile[0][-1]))
        return inside | ((directions @ self._border.T).max(axis=1) > np.cos(np.minimum(margins, np.pi)))

    def radians_per_width(self, points: Floats) -> Floats:
        """Return the scale of the picture at each of N x 2 points."""
        step = 1e-3
        inwards = np.where(points > 0.5, -step, step) * (1, self.width / self.height)
        moved = np.concatenate([points, points + inwards * (1, 0), points + inwards * (0, 1)])
        here, across, down = self.rays(moved).reshape(3, -1, 3)
        return (length(across - here) + length(down - here)) / (2 * step) + TINY

    def turned(self) -> "Lens":
        """Return the lens of the picture turned a quarter clockwise. Only radial distortion is the same there."""
        centre = self.height - 1 - self.centre[1], self.centre[0]
        return Lens(self.model, self.height, self.width, self.focal[::-1], centre, self.distortion)

    def _undistorted(self, plane: Floats) -> Floats:
        if not any(self.distortion):
            return plane
        distortion = np.array(self.distortion)
        return cv2.undistortPoints(plane[:, None], np.eye(3), distortion, criteria=_UNTIL_CONVERGED).reshape(-1, 2)

    def _to_plane(self, directions: Floats) -> Floats:
        if self.model == "fisheye":
            across = length(directions[:, :2])
            angle = np.arctan2(across, directions[:, 2])
            radius = angle * polyval(angle**2, (1, *self.distortion))
            return directions[:, :2] * (radius / (across + TINY))[:, None]
        ahead = directions / np.maximum(directions[:, 2:], TINY)
        if not any(self.distortion):
            return ahead[:, :2]
        still = np.zeros(3)
        return cv2.projectPoints(ahead, still, still, np.eye(3), np.array(self.distortion))[0].reshape(-1, 2)

    @cached_property
    def _profile(self) -> tuple[Floats, Floats]:
        """Angles from the axis and their radii, as far as those grow: a polynomial folds back outside the picture."""
        angles = np.linspace(0, _WIDEST[self.model], 512)
        radii = self._to_plane(np.column_stack([np.sin(angles), np.zeros_like(angles), np.cos(angles)]))[:, 0]
        count = 1 + int(np.cumprod(np.diff(radii) > 0).sum())
        return angles[:count], radii[:count]

    @cached_property
    def _border(self) -> Floats:
        along = np.linspace(0, 1, 128)
        sides = [np.column_stack([along, np.full_like(along, end)]) for end in (0, 1)]
        return self.rays(np.concatenate([*sides, *(side[:, ::-1] for side in sides)]))
