"""A video's rows, brought to a fixed number of moments, so that its rate, its length and its pauses do not matter."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from model_zoo.imitation.detector import Features
from model_zoo.imitation.vectors import Floats, pool, smooth, unit
from model_zoo.runtime.cache import Cache, content_key

_PER_STEP = 30
_FEWEST, _MOST = 180, 1200
_STILL = 0.15
"""A row that changes by less than this share of the video's usual change counts for less time."""
_LEAST_WEIGHT = 0.02
"""Of a row in a pause. Above zero, so that every second maps to a place of its own."""
_JITTER_STEPS = 0.06
"""What changes within this share of a step is mostly the head turning, and not the work."""
_SLOW_KEPT = 0.2
"""How much of the slower change is whitened too, so that no one long scene outweighs the others."""
_SHRINKAGE = 2.5
"""In mean eigenvalues. More whitens less."""


@dataclass(frozen=True, eq=False)
class Moments:
    """A place in the video runs from 0 to the number of moments."""

    rows: Floats
    """One unit vector a moment."""
    places: Floats
    times: Floats
    """The place and the second at which each of the encoder's rows begins, and the last one ends."""
    persistence: float
    """How alike each of those rows is to the next, apart from their mean. About 0 if there is only noise."""

    def __len__(self) -> int:
        return len(self.rows)

    def place_of(self, time: ArrayLike) -> Floats:
        return np.interp(np.asarray(time, float), self.times, self.places)

    def time_of(self, place: ArrayLike) -> Floats:
        return np.interp(np.asarray(place, float), self.places, self.times)

    def within(self, start: float, end: float) -> slice:
        """Return the moments between two seconds: at least one."""
        first, last = self.place_of([start, end]).round().astype(int).tolist()
        first = min(first, len(self) - 1)
        return slice(first, max(last, first + 1))


_kept: Cache[Moments] = Cache(64 << 20)
"""Each pin aligns again, with the same videos and examples."""


def moments_of(video: Features, rows: Floats, step_count: int) -> Moments:
    """`rows` are the video's, or made from them.

    What a video shows throughout is its room, person and camera, so their mean is taken away.
    """
    key = content_key(video.rows), content_key(rows), video.duration, step_count
    return _kept.get(key, lambda: _moments(video, rows, step_count))


def _moments(video: Features, rows: Floats, step_count: int) -> Moments:
    count = int(np.clip(_PER_STEP * step_count, _FEWEST, _MOST))
    places = np.append(0, np.cumsum(_weights(video.rows, count)))
    places *= count / places[-1]
    rows = unit(rows - np.diff(places).astype(np.float32) @ rows / count)
    pooled = pool(rows, np.interp(np.arange(count + 1), places, np.arange(len(places))))
    whitened = _whitened(unit(pooled - pooled.mean(0)), count / step_count, rank=min(*rows.shape, count))
    persistence = np.vdot(rows[1:], rows[:-1]) / len(rows)
    return Moments(whitened, places, np.linspace(0, video.duration, len(places)), float(persistence))


def _weights(rows: Floats, count: int) -> Floats:
    """Return how much time each row counts for. A pause counts for almost none."""
    lag = max(len(rows) // count, 1)
    if len(rows) <= lag:
        return np.ones(len(rows))
    change = np.pad(np.linalg.norm(rows[lag:] - rows[:-lag], axis=1).astype(float), (0, lag), "edge")
    usual = (change**2).sum() / (change.sum() + 1e-9)
    return np.clip((change / (_STILL * usual + 1e-9)) ** 2, _LEAST_WEIGHT, 1)


def _whitened(rows: Floats, per_step: float, rank: int) -> Floats:
    """Shrink the directions in which the video jitters. The eigenvectors are found among moments, which are fewer."""
    jitter = rows - (1 - _SLOW_KEPT) * smooth(rows, _JITTER_STEPS * per_step)
    values, vectors = np.linalg.eigh(jitter @ jitter.T)
    floor = _SHRINKAGE * max(values.sum(), 1e-9) / rank
    values = np.maximum(values, 1e-6 * floor)
    directions = vectors.T @ jitter
    shrunk = (1 - np.sqrt(floor / (values + floor))) / values
    return unit(rows - (rows @ directions.T * shrunk) @ directions)
