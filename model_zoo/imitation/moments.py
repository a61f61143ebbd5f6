"""Reduces a video to the moments at which something has changed, so that a pause counts for nothing."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from model_zoo.arrays import Image
from model_zoo.imitation.detector import Features, Video

Floats = NDArray[np.floating]
Indices = NDArray[np.intp]
Tokens = Callable[[Iterable[Image]], Iterator[tuple[Floats, Floats]]]

MAX_SIDE = 448
"""Frames need be no larger than this."""
_MOST_FRAMES = 1800
"""A longer video is sampled more thinly, which bounds the similarity matrices."""
_SHORT_SECONDS = 15
"""A video no longer than this is sampled twice as often."""
_THUMBNAIL = 48, 36
_CHANGED_LEVELS = 14
_CHANGED_CELLS = 4
"""A frame is encoded if so many of its thumbnail's pixels have changed by more than `_CHANGED_LEVELS` of 255."""
_CHANNELS = 64
"""Patches are projected to so many, to keep an embedding small."""
_INT8_SCALE = 400
"""A unit vector's components seldom pass 0.3, so this fills the range of int8."""
_NOISE = 0.3
"""A frame begins a moment once it is this far from the last, as a share of the usual distance between two."""


@dataclass(frozen=True, eq=False)
class Moments:
    duration: float
    times: Floats
    """The second at which each moment begins, ascending."""
    patches: NDArray[np.int8]
    """Moments x rows x columns x channels: unit vectors, scaled to int8."""
    embeddings: Floats
    """One vector for each moment, of what is where in the picture."""
    gram: Floats
    """The products of the embeddings, less their mean, in units of the mean square distance between two."""

    def __len__(self) -> int:
        return len(self.times)

    @property
    def strides(self) -> Floats:
        """How much the picture changes from each moment to the next."""
        own = np.diag(self.gram)
        return np.sqrt(np.maximum(own[:-1] + own[1:] - 2 * np.diag(self.gram, 1), 1e-12))

    @property
    def weights(self) -> Floats:
        """Each moment's share of the change. It stands in for time, which depends on the pace."""
        strides = np.minimum(self.strides, 1)
        return np.convolve(np.pad(strides, 1, "edge"), [0.5, 0.5], "valid")

    @property
    def edges(self) -> Floats:
        """The time at which each moment begins, and the last one ends."""
        return np.append(self.times, self.duration)

    def grid(self, moment: int) -> Floats:
        """Return the moment's patches as unit vectors, rows x columns x channels."""
        return unit(self.patches[moment].astype(np.float32))


def sample_times(duration: float) -> Floats:
    interval = max(0.25 if duration <= _SHORT_SECONDS else 0.5, duration / _MOST_FRAMES)
    return np.arange(0, duration - 0.01, interval)


def embed_frames(video: Video, tokens: Tokens) -> Features:
    """Encode the frames that differ visibly from the last one encoded."""
    wanted, times = sample_times(video.duration), []

    def changed() -> Iterator[Image]:
        last = np.full((*_THUMBNAIL[::-1], 3), -255, np.int16)
        for time, frame in zip(wanted, video.frames(wanted.tolist(), MAX_SIDE), strict=True):
            small = cv2.resize(frame, _THUMBNAIL, interpolation=cv2.INTER_AREA).astype(np.int16)
            if np.count_nonzero(np.abs(small - last).max(2) > _CHANGED_LEVELS) >= _CHANGED_CELLS:
                last = small
                times.append(time)
                yield frame

    patches, embeddings = [], []
    for _, grid in tokens(changed()):
        grid = unit(grid)
        patches.append(np.rint(grid * _INT8_SCALE).clip(-127, 127).astype(np.int8))
        embeddings.append(_embedding(grid))
    arrays = {"times": np.array(times), "patches": np.stack(patches), "embeddings": np.stack(embeddings)}
    return Features(video.duration, arrays)


def moments_of(features: Features) -> Moments:
    """Leave out the frames that only differ as a shaking camera or a flickering lamp makes them."""
    times, patches, embeddings = (features.arrays[name] for name in ("times", "patches", "embeddings"))
    centred = embeddings - embeddings.mean(0)
    gram = centred @ centred.T
    gram /= 2 * np.diag(gram).mean() + 1e-9
    distances, kept = distances_of(gram), [0]
    for frame in range(1, len(times)):
        if distances[kept[-1], frame] > _NOISE:
            kept.append(frame)
    return Moments(features.duration, times[kept], patches[kept], embeddings[kept], gram[np.ix_(kept, kept)])


def unit(vectors: Floats) -> Floats:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9)


def distances_of(gram: Floats) -> Floats:
    own = np.diag(gram)
    return np.sqrt(np.maximum(own[:, None] + own - 2 * gram, 0))


def _embedding(grid: Floats) -> Floats:
    rows, columns, channels = grid.shape
    return (_pooling(rows, columns) @ (grid.reshape(-1, channels) @ _projection(channels))).ravel()


@cache
def _projection(channels: int) -> Floats:
    # The legacy generator's numbers never change, and kept features depend on them.
    return np.linalg.qr(np.random.RandomState(0).randn(channels, _CHANNELS))[0].astype(np.float32)


@cache
def _pooling(rows: int, columns: int) -> Floats:
    """Pool a grid of any shape into fine cells, which see a pose, and coarse ones, which forgive another layout."""

    def blur(count: int, cells: int) -> Floats:
        offsets = (np.arange(count) + 0.5) / count * cells - (np.arange(cells)[:, None] + 0.5)
        shares = np.exp(-4 * (offsets**2 - (offsets**2).min(1, keepdims=True)))
        return shares / shares.sum(1, keepdims=True)

    fine, coarse = np.kron(blur(rows, 11), blur(columns, 16)), np.kron(blur(rows, 3), blur(columns, 4))
    return np.vstack([fine, 4 * coarse]).astype(np.float32)
