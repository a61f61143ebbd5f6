"""Arithmetic on stacks of vectors, which lie along the last axis."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
TINY = 1e-9
"""Keeps a divisor from zero."""


def dot(a: Floats, b: Floats) -> Floats:
    return np.einsum("...i,...i->...", a, b)


def length(vectors: Floats) -> Floats:
    return np.sqrt(dot(vectors, vectors))


def unit(vectors: Floats) -> Floats:
    return vectors / (length(vectors)[..., None] + TINY)


def angle_of(vectors: Floats) -> Floats:
    """Take vectors of a plane."""
    return np.arctan2(vectors[..., 1], vectors[..., 0])
