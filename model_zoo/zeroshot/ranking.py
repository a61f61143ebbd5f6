"""Weighs the cues: which proposal is the object, how surely, and whether the object is there at all."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from model_zoo.sam.proposer import Proposal
from model_zoo.zeroshot.cues import Cues
from model_zoo.zeroshot.proposals import pairwise_iou

MOST_CANDIDATES = 4
DISTINCT_IOU = 0.7
SAME_ANSWER_IOU = 0.5
"""Proposals with a higher IoU are one object; up to `DISTINCT_IOU`, they are different extents of it."""

Terms = dict[str, float]
"""A weight for each named cue, for `share` or for the constant `one`. Their sum is a logit."""


class Weights(NamedTuple):
    choice: Terms
    sureness: Terms
    presence: Terms


# As printed by `python -m benchmarks matching_fit DATA`.
WEIGHTS = Weights(
    choice={
        "votes": 0.3,
        "quality": 1.56,
        "firmness": 0.67,
        "complete": 10.57,
        "explained": 8.77,
        "returns": 0.21,
        "whole": 2.47,
        "colour_mix": 3.23,
        "backdrop": 0.97,
        "place": 0.62,
    },
    sureness={"one": -0.23, "share": 3.65, "complete": 6.16, "explained": 12.1},
    presence={"one": 1.4, "returns": 2.08, "place": 0.96, "complete": 6.74},
)


@dataclass(frozen=True)
class Ranking:
    visible: bool
    proposals: list[tuple[Proposal, float]]
    """Distinct, with falling scores."""


def rank(proposals: list[Proposal], cues: Cues, prior: Tensor | float = 0, known_visible: bool = False) -> Ranking:
    """`prior` is a logit for each proposal, from what is known apart from its looks."""
    ious = torch.from_numpy(pairwise_iou(proposals))
    # At a known place, only the extent is asked.
    chosen, terms = choose(ious, cues, WEIGHTS.choice, DISTINCT_IOU if known_visible else SAME_ANSWER_IOU, prior)
    scores = terms["share"].exp() if known_visible else weigh(terms, WEIGHTS.sureness).sigmoid()
    falling = scores.cummin(0).values.tolist()
    return Ranking(
        known_visible or bool(weigh(terms, WEIGHTS.presence)[0] > 0),
        [(proposals[index], score) for index, score in zip(chosen, falling, strict=True)],
    )


def choose(
    ious: Tensor, cues: Cues, choice: Terms, same: float, prior: Tensor | float = 0
) -> tuple[list[int], dict[str, Tensor]]:
    """Return the best proposals that are different answers, and their terms.

    Proposals with an IoU above `same` are one answer, and `share` is the log of their joint chance.
    """
    logits = weigh(cues._asdict(), choice) + prior
    chosen: list[int] = []
    for index in logits.argsort(descending=True).tolist():
        if len(chosen) < MOST_CANDIDATES and (ious[index, chosen] <= same).all():
            chosen.append(index)
    shares = ((ious > same).float() @ logits.softmax(0)).clamp(1e-6, 1)
    terms = cues._asdict() | {"share": shares.log(), "one": torch.ones_like(shares)}
    return chosen, {name: values[chosen] for name, values in terms.items()}


def weigh(terms: dict[str, Tensor], weights: Terms) -> Tensor:
    return torch.stack([weight * terms[name] for name, weight in weights.items()]).sum(0)
