"""Turns a caller's word on where the object may be into logits."""

import cv2
import numpy as np
import torch
from torch import Tensor

from model_zoo.sam.grids import Grid, box_around
from model_zoo.sam.proposer import Proposal
from model_zoo.zeroshot.backbone import PatchEmbeddings

FLOOR = 1e-4
"""An implausible place is still offered, last, as a match is never empty."""
HEAT_WEIGHT = 2
"""The heat spreads about this much wider than the logits that choose a proposal."""


def of_patches(where: Grid | None, target: PatchEmbeddings) -> Tensor | float:
    """Return what to add to the heat. A patch next to a plausible place may be part of an object that is there."""
    if where is None:
        return 0
    grid = target.cover(where.astype(np.float32)).view(target.rows, target.columns).numpy()
    return HEAT_WEIGHT * _logits(cv2.dilate(grid, np.ones((3, 3), np.uint8)).ravel())


def of_proposals(where: Grid | None, proposals: list[Proposal]) -> Tensor | float:
    """Return what to add to each proposal's logit, by the middle of its box."""
    if where is None:
        return 0
    middles = np.stack([box_around(proposal.mask).mean(0) for proposal in proposals])
    columns, rows = (middles * where.shape[::-1]).astype(int).T
    return _logits(where[rows, columns].astype(np.float32))


def _logits(chances: Grid) -> Tensor:
    return torch.from_numpy(chances + FLOOR).log()
