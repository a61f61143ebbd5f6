"""Movement by epipolar plane.

The planes through two cameras fan out around their baseline, and whatever moves does so in the same plane for both.
So if the cameras are rightly posed, their tables of movement by moment and plane are alike, however different their
pictures are.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from model_zoo.geometry.estimation.movement import Movement
from model_zoo.geometry.vectors import TINY, Floats

Table = NDArray[np.float32]
"""Moments x planes."""
COARSE_PLANES, FINE_PLANES = 96, 192
NAT = 0.02
"""The likeness that a unit of log-likelihood is worth: it weighs all other evidence against movement."""
_FLOOR = 0.3
"""Cells' worth of movement, added under the root so that a speck counts for little."""
_BLUR_REACH = 4
_LASTING = 11
"""Moments."""


class Profile:
    """Its table has unit length, so the dot product of two is their correlation: their likeness."""

    def __init__(self, movement: Movement, angles: Floats, planes: int, usable: NDArray[np.bool_]) -> None:
        """`angles` has the plane of each of the movement's points, in radians. `usable` is by moment."""
        self._movement, self._planes = movement, planes
        position = angles * planes / (2 * np.pi) % planes
        below = position.astype(np.intp)
        upper = (position - below)[movement.cells] * movement.amounts
        self._below = movement.moments * planes + (below % planes)[movement.cells]
        self._above = movement.moments * planes + ((below + 1) % planes)[movement.cells]
        size = len(usable) * planes
        sums = np.bincount(self._below, movement.amounts - upper, size) + np.bincount(self._above, upper, size)
        self._roots = np.sqrt(_blurred(sums.astype(np.float32).reshape(-1, planes)) + _FLOOR)
        self._usable = usable.astype(np.float32)[:, None]
        # Any two views of one scene are busy at the same times, and in their usual places. That says nothing of poses.
        self._trivial = np.linalg.qr(np.hstack([self._usable, self._usable * movement.activity[:, None]]))[0]
        table = _sudden(self._telling((self._roots - _FLOOR**0.5) * self._usable))
        self._norm = float(np.linalg.norm(table)) + TINY
        self.table: Table = table / self._norm

    def slopes(self, other: Table) -> Floats:
        """Return how the likeness to another profile's table grows with each point's angle."""
        by_table = (other - self.table * np.vdot(self.table, other)) / self._norm
        by_sums = _blurred(self._telling(_sudden(by_table)) * self._usable / (2 * self._roots)).ravel()
        movement = self._movement
        by_entry = (by_sums[self._above] - by_sums[self._below]) * movement.amounts
        return np.bincount(movement.cells, by_entry, len(movement.points)) * self._planes / (2 * np.pi)

    def _telling(self, table: Table) -> Table:
        return table - self._trivial @ (self._trivial.T @ table)


def _blurred(table: Table) -> Table:
    """Blur each row round its circle of planes, by about one."""
    kernel = np.exp(-0.5 * np.arange(-_BLUR_REACH, _BLUR_REACH + 1, dtype=np.float32) ** 2)[None]
    wrapped = cv2.copyMakeBorder(table, 0, 0, _BLUR_REACH, _BLUR_REACH, cv2.BORDER_WRAP)
    return cv2.filter2D(wrapped, -1, kernel)[:, _BLUR_REACH:-_BLUR_REACH]


def _sudden(table: Table) -> Table:
    """Take away what lasts. Two views' lasting movement lines up under many poses."""
    return table - cv2.blur(table, (1, _LASTING), borderType=cv2.BORDER_CONSTANT)
