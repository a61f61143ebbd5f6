"""How similar each patch of one picture is to each patch of another. All queries on the pair share this."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from model_zoo.arrays import Image
from model_zoo.runtime.priority import give_way
from model_zoo.zeroshot.backbone import PatchEmbeddings
from model_zoo.zeroshot.layout import Landmarks

DIRECTIONS = 256
"""The principal components that whitening keeps."""
WHITENING = 0.35
"""At 0.5, every direction of the features would count the same."""
COLOUR_BONUS = 0.45
COLOUR_REACH = 25
"""Equal colours add `COLOUR_BONUS` to a cosine. That falls by a factor e over this distance in CIELAB."""
SHARPNESS = 25
"""Turns scores into the logits of one patch's choice of partner."""
MOST_GAIN = 2
"""The most that white balance may scale a channel by."""


@dataclass(frozen=True)
class Correlation:
    """The query has M patches and the target N. Both come without their features, which are large."""

    query: PatchEmbeddings
    """In the target camera's exposure and white balance."""
    target: PatchEmbeddings
    scores: Tensor
    """M x N, float16: the cosine of the features, and a bonus for like colours."""
    best: Tensor
    """N: each target patch's highest score."""
    total: Tensor
    """N: the sum of its weights for the query's patches, the best having weight one."""
    landmarks: Landmarks

    @classmethod
    def of(cls, query: PatchEmbeddings, target: PatchEmbeddings) -> Self:
        ours, theirs = _whiten(query, target)
        give_way()
        bonus = torch.cdist(_evened(query.colours), _evened(target.colours)).div_(-COLOUR_REACH).exp_()
        scores = bonus.addmm_(ours, theirs.T, beta=COLOUR_BONUS)
        kept, best, partners = scores.half(), scores.amax(0), torch.from_numpy(scores.numpy().argmax(1))
        here = (scores.amax(1) >= best[partners]).nonzero()[:, 0]
        there = partners[here]
        forwards = (scores[here] - best[there, None]).mul_(SHARPNESS).exp_().sum(1)
        total = scores.sub_(best).mul_(SHARPNESS).exp_().sum(0)
        sureness = best[there].clamp(min=1e-3) / (forwards * total[there]).sqrt()
        landmarks = Landmarks.of(query, target, here, there, sureness)
        # Partners that were chosen partly by colour would hide some of the difference between the cameras.
        nearest = (ours[here] @ theirs.T).argmax(1)
        query = _balance(query, query.patch_rgb[here.numpy()], target.patch_rgb[nearest.numpy()])
        query, target = (replace(embeddings, features=torch.empty(0)) for embeddings in (query, target))
        return cls(query, target, kept, best, total, landmarks)


def _whiten(query: PatchEmbeddings, target: PatchEmbeddings) -> tuple[Tensor, Tensor]:
    """Damp the few directions that tell table from wall, which else drown those that tell one object from the next."""
    sample = torch.cat([query.features[::2], target.features[::2]])
    mean = sample.mean(0)
    variances, directions = torch.linalg.eigh((sample - mean).T.cov())
    transform = (directions * (variances + variances.mean() + 1e-9) ** -WHITENING)[:, -DIRECTIONS:]
    return F.normalize((query.features - mean) @ transform), F.normalize((target.features - mean) @ transform)


def _evened(colours: Tensor) -> Tensor:
    """Stretch dull colours and squeeze vivid ones: cameras agree on the hue, and not on its strength."""
    chroma = colours[:, 1:]
    return torch.cat([colours[:, :1], 40 * chroma / (chroma.norm(dim=1, keepdim=True) + 15)], 1)


def _balance(embeddings: PatchEmbeddings, colours: Image, wanted: Image) -> PatchEmbeddings:
    """Scale each channel so that `colours` become, in the median, the `wanted` ones of the same surfaces."""
    gains = np.median((wanted + 10.0) / (colours + 10.0), axis=0).clip(1 / MOST_GAIN, MOST_GAIN)
    return replace(embeddings, thumbnail=(embeddings.thumbnail * gains).clip(0, 255).astype(np.uint8))
