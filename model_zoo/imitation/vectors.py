"""The arithmetic of rows of numbers."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]
Indices = NDArray[np.intp]


def unit(vectors: Floats) -> Floats:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9)


def standard(values: Floats, axis: int | None = None) -> Floats:
    return (values - values.mean(axis, keepdims=True)) / (values.std(axis, keepdims=True) + 1e-6)


def smooth(values: Floats, sigma: float) -> Floats:
    """Blur along the first axis."""
    offsets = np.arange(len(values), dtype=np.float32)
    kernel = np.exp(-np.minimum(((offsets[:, None] - offsets) / np.float32(sigma)) ** 2 / 2, 30))
    return kernel / kernel.sum(1, keepdims=True) @ values


def pool(values: Floats, edges: Floats) -> Floats:
    """Return the mean along the first axis between each two edges, which ascend and need not be whole."""
    whole = np.minimum(edges.astype(np.intp), len(values) - 1)
    before = np.cumsum(values, 0, float)[whole]
    totals = before - (values[whole].T * (whole + 1 - edges)).T
    return (np.diff(totals, axis=0).T / np.maximum(np.diff(edges), 1e-9)).T.astype(np.float32)
