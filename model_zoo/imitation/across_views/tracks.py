"""What a fixed camera and a head camera can both tell of a performance, at chosen moments."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d, median_filter

from model_zoo.imitation.detector import Features
from model_zoo.imitation.vectors import Floats, standard, unit

_BLUR_SECONDS = 0.1
_STILL = 0.2
"""Of the usual movement. On a log scale, less than this is all much the same."""
_BURST_MOMENTS = 5
"""A burst is movement above the mean of so many moments to either side."""
_BENDING = np.array([0, 1, 0, 0, 0, 0, -1, 0, 1, 0, 0, 0])
"""Of a head camera's terms. As the head goes down, its picture grows and slides up."""
_WHITENING_FLOOR = 0.1
"""Of the strongest direction's variance."""


@dataclass(frozen=True, eq=False)
class Track:
    """Each has one entry a moment. Measures of movement are standardised, as the cameras' units differ."""

    times: Floats
    amount: Floats
    bursts: Floats
    bending: Floats
    directions: Floats
    """A head camera's terms of flow, or the head's flow in a fixed one."""
    meanings: Floats
    """Unit vectors, less what the video shows throughout."""
    looks: Floats
    kinship: Floats
    """Moments x moments: how alike they look within this video."""

    def backwards(self) -> "Track":
        return Track(
            self.times,
            self.amount[::-1],
            self.bursts[::-1],
            -self.bending[::-1],
            -self.directions[::-1],
            self.meanings[::-1],
            self.looks[::-1],
            self.kinship[::-1, ::-1],
        )


def track_of(video: Features, times: Floats, spacing: float) -> Track:
    """`spacing` is the usual time from one of `times` to the next."""
    amount, directions = movement_at(video, times, spacing)
    rows = np.minimum((times * video.rate).astype(np.intp), len(video.rows) - 1)
    meanings, looks = video.arrays["meanings"], video.arrays["looks"]
    return Track(
        times,
        amount,
        standard(amount - gaussian_filter1d(amount, _BURST_MOMENTS)),
        directions[:, 1] if video.arrays["fixed"] else standard(directions @ _BENDING),
        directions,
        unit(meanings - meanings.mean(0))[rows],
        looks[rows],
        (_kinship(meanings) + _kinship(looks))[np.ix_(rows, rows)] / 2,
    )


def movement_at(video: Features, times: Floats, spacing: float) -> tuple[Floats, Floats]:
    """Return a track's `amount` and `directions`."""
    movement = _steadied(video.arrays["movement"])
    tick = video.duration / len(movement)
    blurred = gaussian_filter1d(movement, max(_BLUR_SECONDS, spacing / 2) / tick, axis=0)
    ticks = (np.arange(len(movement)) + 0.5) * tick
    sampled = np.column_stack([np.interp(times, ticks, channel) for channel in blurred.T])
    amounts, directions = np.split(sampled, [2 if video.arrays["fixed"] else 1], axis=1)
    amounts = np.log(amounts + _STILL * np.median(amounts, 0) + 1e-6)
    directions = np.arcsinh(directions / (np.median(np.abs(directions), 0) + 1e-6))
    return standard(standard(amounts, 0).sum(1)), standard(directions, 0)


def _steadied(movement: Floats) -> Floats:
    """Share a frame's movement among the ticks that it was held for, and drop what lasts one tick, as a cut does."""
    moved = np.flatnonzero(movement.any(1))
    if not len(moved):
        return movement
    held = np.diff(moved, prepend=-1)
    shared = np.repeat(movement[moved] / held[:, None], held, axis=0)
    return median_filter(np.pad(shared, ((0, len(movement) - len(shared)), (0, 0))), (3, 1))


def _kinship(rows: Floats) -> Floats:
    """Return cosines after whitening, so that not only the video's largest change counts."""
    centred = rows - rows.mean(0)
    values, vectors = np.linalg.eigh(centred @ centred.T)
    values = values.clip(0)
    whitened = unit(vectors * np.sqrt(values / (values + _WHITENING_FLOOR * values[-1] + 1e-9)))
    return whitened @ whitened.T
