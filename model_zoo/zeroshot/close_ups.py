"""Compares the query with the best proposals on crops in which each has the same size.

In a whole picture, one view of an object may fill a hundred patches and the other half of one.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from model_zoo.arrays import Image, Mask
from model_zoo.sam import crops
from model_zoo.sam.encoder import resize
from model_zoo.sam.grids import enlarge, shrink
from model_zoo.sam.proposer import Proposal
from model_zoo.zeroshot.backbone import Backbone
from model_zoo.zeroshot.proposals import pairwise_iou
from model_zoo.zeroshot.ranking import SAME_ANSWER_IOU
from model_zoo.zeroshot.similarity import core_of

PATCHES_ACROSS = 6
CONTEXT = 1.5
"""The crop's side, in lengths of the object."""


class _CloseUp(NamedTuple):
    picture: Image
    inside: Tensor
    """Which of its patches are on the object."""


def likeness(
    backbone: Backbone, queries: Sequence[tuple[Image, Mask]], target: Image, proposals: Sequence[Proposal]
) -> Tensor:
    """Return, for each proposal, the mean cosine of its and the queries' patches with their best partners."""
    side = PATCHES_ACROSS * backbone.encoder.patch
    # Each query goes alone, so that it is found in the cache whatever the target.
    wanted = [_describe(backbone, [_close_up(image, mask, side)])[0] for image, mask in queries]
    masks = (enlarge(proposal.cleaned().logits, target.shape) for proposal in proposals)
    found = _describe(backbone, [_close_up(target, mask, side) for mask in masks])
    return torch.tensor([[_both_ways(one @ other.T) for other in wanted] for one in found]).mean(1)


def spread(alike: Tensor, listed: list[int], proposals: list[Proposal]) -> Tensor:
    """Give each proposal the likeness of the `listed` one that is the same object, or else the lowest."""
    ious, nearest = torch.from_numpy(pairwise_iou(proposals))[:, listed].max(1)
    return torch.where(ious > SAME_ANSWER_IOU, alike[nearest], alike.min())


def _close_up(image: Image, mask: Mask, side: int) -> _CloseUp:
    crop = crops.around(crops.corners_of(mask), CONTEXT, image.shape).slices
    cover = torch.from_numpy(shrink(mask[crop], PATCHES_ACROSS)).flatten()
    return _CloseUp(resize(image[crop], side, side), core_of(cover))


def _describe(backbone: Backbone, close_ups: list[_CloseUp]) -> list[Tensor]:
    """Return the features of each object's own patches."""
    features = backbone.embed_crops(np.stack([one.picture for one in close_ups]))
    return [patches[one.inside] for patches, one in zip(features, close_ups, strict=True)]


def _both_ways(cosines: Tensor) -> float:
    return float(cosines.amax(0).mean() + cosines.amax(1).mean()) / 2
