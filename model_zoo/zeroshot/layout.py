"""Says where an object should be in the target, from where the things around it are.

Places are complex numbers, in patches, so that a turn and a change of scale are one product.
"""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

from model_zoo.zeroshot.backbone import PatchEmbeddings

MOST_LANDMARKS = 200
TRIALS = 600
KEPT_TRIALS = 48
"""RANSAC draws `TRIALS` pairs of landmarks, and keeps the motions that have the most support."""
TOLERANCE = 3
"""In patches: how far a landmark, or the object, may lie from where a motion puts it."""
SCALE_TOLERANCE = 0.4
"""The same for the logarithm of the object's length."""
NEIGHBOURHOOD = 8
"""A landmark this many patches beyond the object has half the weight."""
LEAST_SPAN = 4
"""Two landmarks that are fewer patches apart give no reliable turn or scale."""
FLOOR = 0.02
"""The layout can favour a place, but never rule one out: objects move, and stand at other depths."""


@dataclass(frozen=True)
class Prior:
    places: Tensor
    chances: Tensor
    scales: Tensor
    """How much each motion enlarges what is around the object."""

    def favour(self, places: Tensor) -> Tensor:
        """Return a logit for the object's centre being at each of `places`."""
        nearness = 1 / (1 + ((places[:, None] - self.places).abs() / TOLERANCE).square())
        return (nearness @ self.chances + FLOOR).log()

    def within(self, target: PatchEmbeddings) -> Tensor:
        """Return the chance that the object's centre is in the picture."""
        x, y = self.places.real, self.places.imag
        return self.chances[(x > 0) & (x < target.columns) & (y > 0) & (y < target.rows)].sum()

    def favour_growth(self, growths: Tensor) -> Tensor:
        """Return a logit for the object's being each of `growths` times as long as in the query."""
        nearness = 1 / (1 + ((growths[:, None] / self.scales).log() / SCALE_TOLERANCE).square())
        return (nearness @ self.chances + FLOOR).log()


@dataclass(frozen=True)
class Landmarks:
    """Patches that are each other's best match."""

    patches: Tensor
    """Their numbers in the query."""
    partners: Tensor
    """Their places in the target."""
    weights: Tensor

    @classmethod
    def of(cls, query: PatchEmbeddings, target: PatchEmbeddings, here: Tensor, there: Tensor, sureness: Tensor) -> Self:
        weights = sureness * ((query.colours[here] - target.colours[there]).norm(dim=1) / -20).exp()
        kept = weights.argsort(descending=True)[:MOST_LANDMARKS]
        return cls(here[kept], target.places[there[kept]], weights[kept])

    def prior(self, query: PatchEmbeddings, cover: Tensor) -> Prior:
        """Let pairs of landmarks near the object each propose a motion, and weigh it by the others that agree."""
        outside = cover[self.patches] == 0
        here, there = query.places[self.patches[outside]] - query.middle(cover), self.partners[outside]
        weights = self.weights[outside] / (1 + (here.abs() / (NEIGHBOURHOOD + (cover.sum() / torch.pi).sqrt())) ** 2)
        if len(here) < 6:
            return Prior(there[:0], weights[:0], weights[:0])
        one, other = torch.multinomial(weights, 2 * TRIALS, True, generator=torch.Generator().manual_seed(0)).chunk(2)
        apart = (here[one] - here[other]).abs() > LEAST_SPAN
        one, other = one[apart], other[apart]
        motions = (there[one] - there[other]) / (here[one] - here[other])
        places = there[one] - motions * here[one]
        errors = torch.view_as_real(motions[:, None] * here + places[:, None] - there).square().sum(2)
        support = (errors / (-2 * TOLERANCE**2 * motions.abs().clamp(min=0.01)[:, None])).exp() @ weights
        support, kept = support.topk(min(KEPT_TRIALS, len(support)))
        return Prior(places[kept], (6 * support.log()).softmax(0), motions[kept].abs().clamp(min=0.01))
