"""Tracks each token of a crop back into the frames whose masks were given, by the encoder's features alone.

It leaves out the memories of the steps in between, so it does not drift with them.
"""

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor

TEMPERATURE = 0.02
"""Of the softmax over cosines."""
_NOTHING = 1e-6

Grid = NDArray[np.float32]


class WayBack:
    def __init__(self) -> None:
        self._features: list[Tensor] = []
        self._covers: list[Tensor] = []

    def add(self, coarse: Tensor, logits: Grid) -> None:
        """Take a crop's side x side x 256 features, and its given mask."""
        cover = _cover(logits, len(coarse))
        self._features.append(_directions(coarse))
        self._covers.append(torch.from_numpy(cover / max(cover.max(), _NOTHING)).to(coarse.device, non_blocking=True))

    def trace(self, coarse: Tensor) -> Tensor:
        """Return, for each token, the chance that it lands on the object. This does not wait for the device."""
        cosines = _directions(coarse) @ torch.cat(self._features).T
        return (cosines.float() / TEMPERATURE).softmax(-1) @ torch.cat(self._covers)


def evidence(traced: Grid, logits: Grid) -> dict[str, float]:
    """Return the share of a mask that lands on the object, and the share of what lands there that the mask lacks."""
    cover = _cover(logits, round(len(traced) ** 0.5))
    core = cover * (cover >= cover.max() / 2)
    return {
        "returned": float(traced @ core / max(core.sum(), _NOTHING)),
        "left_out": float(traced[cover == 0].sum() / max(traced.sum(), _NOTHING)),
    }


def _directions(coarse: Tensor) -> Tensor:
    return F.normalize(coarse.flatten(0, 1), dim=-1)


def _cover(logits: Grid, side: int) -> Grid:
    return cv2.resize((logits > 0).astype(np.float32), (side, side), interpolation=cv2.INTER_AREA).ravel()
