"""Brings the rows of videos from different cameras into one space."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from model_zoo.imitation.detector import Features


def comparable(
    demonstration: Features, imitation: Features, examples: Sequence[Features] = ()
) -> list[NDArray[np.float32]]:
    """Return each video's rows, in that order, as unit vectors whose product says how alike two moments are."""
    return [_centred(video.rows) for video in (demonstration, imitation, *examples)]


def _centred(rows: np.ndarray) -> NDArray[np.float32]:
    """What a video shows throughout is its room, person and camera."""
    centred = rows.astype(np.float32) - rows.mean(0, dtype=np.float32)
    return centred / (np.linalg.norm(centred, axis=1, keepdims=True) + 1e-9)
