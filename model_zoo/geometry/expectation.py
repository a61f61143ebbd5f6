"""Where in a picture an object must be."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from model_zoo.geometry.vectors import Floats, length

_GRID_SIDE = 96
_FADED = 1.5
"""In tolerances."""
_GAP = 5
"""A curve has left the picture between two points that are this many times their usual distance apart."""


@dataclass(frozen=True, eq=False)
class Expectation:
    """The object's centre is within its tolerance of one of the points. Out of view, there are none."""

    kind: Literal["spot", "curve", "out_of_view"]
    points: Floats
    """N x 2, in shares of the width and height, in order along the curve. They may lie just outside the picture."""
    tolerances: Floats
    radii: Floats
    """N, in shares of the width. `radii` says how large the object would look there."""
    aspect: float
    """The picture's height over its width."""

    def runs(self) -> list[Floats]:
        """Return the points, split where the curve leaves the picture and comes back."""
        if len(self.points) < 2:
            return [self.points] if len(self.points) else []
        steps = length(np.diff(self.points, axis=0))
        return np.split(self.points, np.flatnonzero(steps > _GAP * np.median(steps)) + 1)

    def grid(self) -> NDArray[np.float32]:
        """Return a small H x W map of the picture: 1 where the object may have pixels, and fading to 0 around that."""
        columns = round(_GRID_SIDE / max(self.aspect, 1))
        rows = max(round(columns * self.aspect), 1)
        across = (np.arange(columns) + 0.5) / columns - self.points[:, :1]
        down = ((np.arange(rows) + 0.5) / rows - self.points[:, 1:]) * self.aspect
        reaches = self.tolerances + self.radii + 0.5 / columns
        distances = np.hypot(across[:, None, :], down[:, :, None]) / reaches[:, None, None]
        return np.interp(distances.min(axis=0, initial=np.inf), (1, _FADED), (1, 0)).astype(np.float32)
