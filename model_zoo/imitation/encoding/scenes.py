"""Keeps what a fixed camera's whole picture shows, patch by patch, at a few moments from the first to the last."""

from functools import cache

import numpy as np
import PIL.Image

from model_zoo.arrays import Image
from model_zoo.encoders import PatchEncoder, grid_shape
from model_zoo.imitation.detector import Features, Video
from model_zoo.imitation.vectors import Floats, unit

SAME_VIEW = 0.2
"""Two pictures show another room or viewpoint if a patch is usually so far from the other's nearest."""
_MOMENTS = 24
_PATCHES = 192
_MAX_SIDE = 448
_CHANNELS = 128
_INT8_SCALE = 300
"""A unit vector's components seldom pass 0.4, so this fills the range of int8."""


def encode_scenes(video: Video, encoder: PatchEncoder) -> np.ndarray:
    """Return the array `scenes`: moments x rows x columns x channels, in int8."""
    frames = video.frames(scene_times(video.duration).tolist(), _MAX_SIDE)
    grids = np.stack([patch_grid(frame, encoder, _PATCHES) for frame in frames])
    return np.rint(unit(grids @ _projection(encoder.width)) * _INT8_SCALE).clip(-127, 127).astype(np.int8)


def scene_times(duration: float) -> Floats:
    # A video has no frame at its very end.
    return np.linspace(0, max(duration - 0.1, 0), _MOMENTS)


def scenes_of(features: Features) -> Floats:
    """Return moments x patches x channels, as unit vectors."""
    scenes = features.arrays["scenes"]
    return unit(scenes.reshape(len(scenes), -1, scenes.shape[-1]).astype(np.float32))


def patch_grid(picture: Image, encoder: PatchEncoder, count: int) -> Floats:
    """Return about `count` unit vectors as rows x columns x channels, whatever the picture's size and shape."""
    rows, columns = grid_shape(picture, count)
    resized = PIL.Image.fromarray(picture).resize((columns * encoder.patch, rows * encoder.patch))
    return unit(encoder.tokens(np.array(resized)[None])[0, 1:]).reshape(rows, columns, -1)


@cache
def _projection(channels: int) -> Floats:
    # The legacy generator's numbers never change, and kept features depend on them.
    return np.linalg.qr(np.random.RandomState(0).randn(channels, _CHANNELS))[0].astype(np.float32)
