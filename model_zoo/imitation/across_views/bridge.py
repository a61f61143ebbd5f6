"""Brings the rows of videos from different cameras into one space."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from model_zoo.imitation.across_views.tracks import movement_at
from model_zoo.imitation.detector import Features
from model_zoo.imitation.vectors import unit

_MOVEMENT_WEIGHT = 0.5


def comparable(
    demonstration: Features, imitation: Features, examples: Sequence[Features] = ()
) -> list[NDArray[np.float32]]:
    """Return each video's rows, in that order, as unit vectors whose product says how alike two moments are."""
    videos = demonstration, imitation, *examples
    rows = [_centred(video.rows) for video in videos]
    if not all("movement" in video.arrays for video in videos):
        return rows
    if len({bool(video.arrays["fixed"]) for video in videos}) == 1:
        return rows
    return [_with_movement(own, video) for own, video in zip(rows, videos, strict=True)]


def _with_movement(rows: NDArray[np.float32], video: Features) -> NDArray[np.float32]:
    """A fixed camera and a head camera agree more on how much the person moves than on how anything looks."""
    amount, _ = movement_at(video, (np.arange(len(rows)) + 0.5) / video.rate, 1 / video.rate)
    return unit(np.column_stack([rows, _MOVEMENT_WEIGHT * amount])).astype(np.float32)


def _centred(rows: np.ndarray) -> NDArray[np.float32]:
    """What a video shows throughout is its room, person and camera."""
    return unit(rows.astype(np.float32) - rows.mean(0, dtype=np.float32)).astype(np.float32)
