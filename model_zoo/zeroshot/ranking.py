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
SURE_SCORE = 0.8
"""An object whose first candidate has this score is visible, whatever else speaks against it."""
SHORTLIST = 7
SHORTLIST_IOU = 0.8
SHORTLIST_DEPTH = 6
"""After the first two, a proposal whose logit is this far below the best is not worth a closer look."""

Terms = dict[str, float]
"""A weight for each named cue, for `share`, for `evidence` or for the constant `one`. Their sum is a logit."""


class Weights(NamedTuple):
    choice: Terms
    sureness: Terms
    presence: Terms


# As printed by `python -m benchmarks matching_fit DATA`.
WEIGHTS = Weights(
    choice={
        "votes": 0.44,
        "quality": 1.22,
        "firmness": 0.77,
        "complete": 4.7,
        "explained": 2.56,
        "returns": 0.57,
        "whole": 2.98,
        "colour_mix": 3.8,
        "backdrop": 1.1,
        "place": 0.55,
        "scale": 0.3,
        "joined": -0.5,
        "close_up": 5.36,
    },
    sureness={"one": 0.94, "share": 2.33, "evidence": 0.29, "returns": 0.54, "place": 0.51, "searched": 1.03},
    presence={
        "one": -8.42,
        "evidence": 0.6,
        "precise": 6.86,
        "in_view": 2.2,
        "whole": -2.95,
        "scale": -0.54,
        "searched": 1.1,
    },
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
        known_visible or is_visible(terms, WEIGHTS),
        [(proposals[index], score) for index, score in zip(chosen, falling, strict=True)],
    )


def is_visible(terms: dict[str, Tensor], weights: Weights) -> bool:
    presence, score = (weigh(terms, one)[0].sigmoid() for one in (weights.presence, weights.sureness))
    return bool(presence > 0.5 or score > SURE_SCORE)


def shortlist(proposals: list[Proposal], cues: Cues, prior: Tensor | float, most: int = SHORTLIST) -> list[int]:
    """Return the proposals that may yet come first, the likeliest first."""
    logits = weigh(cues._asdict(), WEIGHTS.choice) + prior
    best = _best_distinct(torch.from_numpy(pairwise_iou(proposals)), logits, SHORTLIST_IOU, most)
    return best[:2] + [index for index in best[2:] if logits[index] > logits.max() - SHORTLIST_DEPTH]


def choose(
    ious: Tensor, cues: Cues, choice: Terms, same: float, prior: Tensor | float = 0
) -> tuple[list[int], dict[str, Tensor]]:
    """Return the best proposals that are different answers, and their terms.

    Proposals with an IoU above `same` are one answer, and `share` is the log of their joint chance. `evidence`
    is a proposal's own logit, which says how good it is with no rival to compare it to.
    """
    evidence = weigh(cues._asdict(), choice)
    logits = evidence + prior
    chosen = _best_distinct(ious, logits, same, MOST_CANDIDATES)
    shares = ((ious > same).float() @ logits.softmax(0)).clamp(1e-6, 1)
    terms = cues._asdict() | {"share": shares.log(), "evidence": evidence, "one": torch.ones_like(shares)}
    return chosen, {name: values[chosen] for name, values in terms.items()}


def _best_distinct(ious: Tensor, logits: Tensor, same: float, most: int) -> list[int]:
    chosen: list[int] = []
    for index in logits.argsort(descending=True).tolist():
        if len(chosen) < most and (ious[index, chosen] <= same).all():
            chosen.append(index)
    return chosen


def weigh(terms: dict[str, Tensor], weights: Terms) -> Tensor:
    return torch.stack([weight * terms[name] for name, weight in weights.items()]).sum(0)
