"""How alike one query object is to each patch of a target picture."""

from dataclasses import dataclass
from typing import Self

from torch import Tensor

from model_zoo.sam.grids import Grid
from model_zoo.zeroshot.layout import Guess
from model_zoo.zeroshot.views import SHARPNESS, Views


@dataclass(frozen=True)
class Likeness:
    """The query picture has M patches and the target N."""

    views: Views
    grid: Grid
    """The query's mask, as its share of each cell of SAM's grid."""
    cover: Tensor
    """M: its share of each query patch."""
    scores: Tensor
    """The patches well inside it, against the N target patches."""
    returns: Tensor
    """N: the chance that a target patch, matched back, lands on the object."""
    guess: Guess
    heat: Tensor
    """N: logits for where the object is."""

    @classmethod
    def of(cls, views: Views, grid: Grid) -> Self:
        cover = views.query.cover(grid)
        touched = cover > 0
        scores = views.scores[touched].float()
        returns = cover[touched] @ (scores - views.best).mul_(SHARPNESS).exp_() / views.total
        scores = scores[core_of(cover)[touched]]
        guess = views.landmarks.guess(views.query, cover)
        heat = 16 * scores.mean(0) + 1.2 * (returns + 0.003).log() + 0.7 * guess.favour(views.target.places)
        return cls(views, grid, cover, scores, returns, guess, heat)


def core_of(covers: Tensor) -> Tensor:
    """Say which patches are mostly inside a mask, or else are as far inside as any."""
    return covers >= covers.amax(-1, keepdim=True).clamp(max=0.6)


def thin(rows: Tensor, most: int) -> Tensor:
    return rows[:: len(rows) // (most + 1) + 1]
