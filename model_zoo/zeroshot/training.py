"""Fits an adapter, and scores matchers on pairs.

The loss follows ObjectRelator's XObjAlign: an object's two views should have one embedding. With frozen features and
no other loss, shrinking everything would satisfy that, so each patch must also prefer its object to the rest of the
other picture.
"""

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import torch
import torch.nn.functional as F
from torch import Tensor

from model_zoo.arrays import iou
from model_zoo.groups import grouped
from model_zoo.matcher import Matcher
from model_zoo.pairs import Pair, Shot
from model_zoo.runtime.priority import give_way
from model_zoo.sam.grids import shrink
from model_zoo.zeroshot.backbone import COLOUR_SIDE, Backbone
from model_zoo.zeroshot.head import Head
from model_zoo.zeroshot.similarity import core_of, thin

RANK = 32
STEPS = 120
PAIRS_PER_STEP = 6
RATE = 4e-3
"""Adam's learning rate at the first of the `STEPS`."""
SHARPNESS = 15
"""Turns cosines into the logits of a patch's choice of partner."""
STAY = 0.4
"""The weight on leaving features as they are, which protects objects that the pairs do not show."""
OBJECT_PATCHES = 24
OTHER_PATCHES = 320
"""The most patches sampled of each object, and of the rest of a picture."""


@dataclass(frozen=True)
class _Sample:
    """Some patches of one picture."""

    features: Tensor
    """N x D."""
    members: Tensor
    """Objects x N, bool."""


def fit(backbone: Backbone, pairs: Sequence[Pair], advance: Callable[[], None] = give_way) -> Head:
    """Learn from both directions of `pairs`. `advance` is called after each pair is read."""
    generator, order = torch.Generator().manual_seed(0), random.Random(0)
    samples = []
    for pair in pairs:
        samples.append([_sample(backbone, shot, generator) for shot in (pair.query, pair.target)])
        advance()
    down = torch.randn(backbone.width, RANK, generator=generator) * backbone.width**-0.5
    takes = tuple(sorted({pair.take for pair in pairs}))
    head = Head(backbone.name, takes, down.requires_grad_(), torch.zeros(RANK, backbone.width, requires_grad=True))
    optimizer = torch.optim.Adam([head.down, head.up], RATE)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, STEPS)
    with torch.enable_grad():
        for _ in range(STEPS):
            give_way()
            batch = order.sample(samples, min(PAIRS_PER_STEP, len(samples)))
            optimizer.zero_grad()
            torch.stack([_loss(head, *views) for views in batch]).mean().backward()
            optimizer.step()
            schedule.step()
    return Head(head.features, takes, head.down.detach(), head.up.detach())


def ious(matcher: Matcher, pair: Pair) -> Iterator[float]:
    """Yield the IoU of the first candidate for each object of `pair`, in both directions."""
    for way in (pair, pair.reversed()):
        query, target = way.query.image(), way.target.image()
        for mask, truth in zip(way.query.masks(), way.target.masks(), strict=True):
            yield iou(matcher.match(query, mask, target).candidates[0].mask, truth)


def spread_over_takes(pairs: Sequence[Pair], most: int) -> list[Pair]:
    """Pick up to `most` pairs, the takes in turn, so that one long video does not crowd out the rest."""
    by_take = grouped(random.Random(0).sample(pairs, len(pairs)), lambda pair: pair.take)
    return list(islice((own[turn] for turn in range(most) for own in by_take.values() if turn < len(own)), most))


def _sample(backbone: Backbone, shot: Shot, generator: torch.Generator) -> _Sample:
    embeddings = backbone.embed(shot.image())
    covers = torch.stack([embeddings.cover(shrink(mask, COLOUR_SIDE)) for mask in shot.masks()])
    cores = core_of(covers)
    others = (covers.amax(0) == 0).nonzero()[:, 0]
    others = others[torch.randperm(len(others), generator=generator)[:OTHER_PATCHES]]
    chosen = torch.cat([*(thin(core.nonzero()[:, 0], OBJECT_PATCHES) for core in cores), others])
    return _Sample(embeddings.features[chosen], cores[:, chosen])


def _loss(head: Head, one: _Sample, other: _Sample) -> Tensor:
    here, there = head(one.features), head(other.features)
    pooled = F.normalize(one.members.float() @ here), F.normalize(other.members.float() @ there)
    aligned = (pooled[0] - pooled[1]).square().sum(1).mean()
    apart = _misdirected(here, one.members, there, other.members) + _misdirected(
        there, other.members, here, one.members
    )
    moved = (torch.cat([here, there]) - torch.cat([one.features, other.features])).square().sum(1).mean()
    return aligned + apart / 2 + STAY * moved


def _misdirected(here: Tensor, members: Tensor, there: Tensor, partners: Tensor) -> Tensor:
    """The cross-entropy of each object patch choosing its own object among the other picture's patches."""
    objects, patches = members.nonzero().T
    choices = (SHARPNESS * here[patches] @ there.T).softmax(1)
    return -(choices * partners[objects]).sum(1).log().mean()
