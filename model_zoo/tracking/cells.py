"""Chooses the few hundred tokens that stand for a crop: all near the object's outline, a sample elsewhere."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from model_zoo.arrays import Mask

WIDEST = 4
FEW_TOKENS = 256
"""A grid with no more is kept whole."""


@dataclass(frozen=True)
class Cells:
    """A quadtree over the token grid. Each cell is 1, 2 or 4 tokens wide, and one of its tokens stands for it."""

    tokens: NDArray[np.int64]
    """N indices into the flattened grid."""
    owners: NDArray[np.int64]
    """Rows x columns: which of the N cells each token lies in."""
    log_areas: NDArray[np.float32]
    """N floats. Added to attention's logits, they give a cell the weight of all its tokens."""

    @property
    def places(self) -> NDArray[np.float64]:
        """N x 2: each token's centre as x and y, from 0 to 1 across the grid."""
        rows, columns = np.divmod(self.tokens, len(self.owners))
        return (np.stack([columns, rows], 1) + 0.5) / len(self.owners)


def around(cover: NDArray[np.float32], close: int, near: int) -> Cells:
    """Keep each token within `close` of a mask's outline, one in 4 within `near` of the mask, and one in 16 beyond.

    `cover` is the mask's share of each token.
    """
    touched = cover > 0
    if cover.size <= FEW_TOKENS:
        return _cells(np.ones(cover.shape, np.int64))
    return split(grown(touched & grown(cover < 1, 1), close), grown(touched, near))


def split(close: Mask, near: Mask) -> Cells:
    return _cells(np.where(_whole_blocks(close, 2), 1, np.where(_whole_blocks(close | near, WIDEST), 2, WIDEST)))


def grown(tokens: Mask, reach: int) -> Mask:
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * reach + 1, 2 * reach + 1))
    return cv2.dilate(tokens.view(np.uint8), disc).view(np.bool_)


def _cells(widths: NDArray[np.int64]) -> Cells:
    rows, columns = np.indices(widths.shape) // widths * widths + widths // 2
    tokens, owners, areas = np.unique(rows * widths.shape[1] + columns, return_inverse=True, return_counts=True)
    return Cells(tokens, owners.reshape(widths.shape), np.log(areas, dtype=np.float32))


def _whole_blocks(tokens: Mask, width: int) -> Mask:
    blocks = tokens.reshape(-1, width, tokens.shape[1] // width, width).any((1, 3))
    return blocks.repeat(width, 0).repeat(width, 1)
