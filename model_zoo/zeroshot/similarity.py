"""How similar one query object is to each patch of a target picture."""

from dataclasses import dataclass
from typing import Self

from torch import Tensor

from model_zoo.sam.grids import Grid
from model_zoo.zeroshot.correlation import SHARPNESS, Correlation
from model_zoo.zeroshot.layout import Prior


@dataclass(frozen=True)
class Similarity:
    """The query picture has M patches and the target N."""

    correlation: Correlation
    grid: Grid
    """The query's mask, as its share of each cell of SAM's grid."""
    cover: Tensor
    """M: its share of each query patch."""
    scores: Tensor
    """The patches well inside it, against the N target patches."""
    returns: Tensor
    """N: the chance that a target patch, matched back, lands on the object."""
    prior: Prior
    heat: Tensor
    """N: logits for where the object is."""

    @classmethod
    def of(cls, correlation: Correlation, grid: Grid) -> Self:
        cover = correlation.query.cover(grid)
        touched = cover > 0
        scores = correlation.scores[touched].float()
        returns = cover[touched] @ (scores - correlation.best).mul_(SHARPNESS).exp_() / correlation.total
        scores = scores[core_of(cover)[touched]]
        prior = correlation.landmarks.prior(correlation.query, cover)
        heat = 16 * scores.mean(0) + 1.2 * (returns + 0.003).log() + 0.7 * prior.favour(correlation.target.places)
        return cls(correlation, grid, cover, scores, returns, prior, heat)


def core_of(covers: Tensor) -> Tensor:
    """Say which patches are mostly inside a mask, or else are as far inside as any."""
    return covers >= covers.amax(-1, keepdim=True).clamp(max=0.6)


def thin(rows: Tensor, most: int) -> Tensor:
    return rows[:: len(rows) // (most + 1) + 1]
