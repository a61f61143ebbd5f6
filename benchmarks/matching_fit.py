"""Fits the weights in model_zoo/zeroshot/ranking.py, and scores each room with weights that were fitted without it.

The masks are the rough proposals, before the second search and SAM's redraw, so IoUs are some points below the
matcher's. The present weights say which proposals get a close-up, so a second run may print slightly different ones.
"""

import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from benchmarks import matching_tables, more_pairs
from benchmarks.matching_tables import Outcome
from benchmarks.pair_sets import Row
from model_zoo import sam, zeroshot
from model_zoo.arrays import iou
from model_zoo.sam.grids import shrink
from model_zoo.zeroshot import ranking
from model_zoo.zeroshot.cues import Cues
from model_zoo.zeroshot.proposals import pairwise_iou
from model_zoo.zeroshot.ranking import WEIGHTS, Terms, Weights

PRESENT_SHARE = 0.6
"""Hiding a right mask costs a person more than showing a wrong one."""
IOU_SHARPNESS = 15


@dataclass(frozen=True)
class Case:
    group: str
    row: Row
    area: float
    cues: Cues
    overlaps: Tensor
    ious: Tensor
    """Of each proposal with the truth."""

    @property
    def present(self) -> bool:
        return self.area > 0

    def answers(self, choice: Terms) -> tuple[list[int], dict[str, Tensor]]:
        return ranking.choose(self.overlaps, self.cues, choice, ranking.SAME_ANSWER_IOU)

    def outcome(self, weights: Weights) -> Outcome:
        chosen, terms = self.answers(weights.choice)
        visible, score = ranking.is_visible(terms, weights), ranking.weigh(terms, weights.sureness)[0].sigmoid()
        return Outcome(self.group, self.row, self.area, visible, self.ious[chosen].tolist(), float(score))


def read_cases(matcher: zeroshot.ZeroShot, group: str, row: Row) -> Iterator[Case]:
    query, target = row.query.image(), row.target.image()
    for _, mask, truth in row.cases():
        found, cues = matcher.propose(query, mask, target, row.hints)
        cells = shrink(truth, len(found[0].mask)) > 0.5
        ious = torch.tensor([iou(proposal.mask, cells) for proposal in found])
        yield Case(group, row, float(truth.mean()), cues, torch.from_numpy(pairwise_iou(found)), ious)


def fit(cases: list[Case], cues: list[str]) -> Weights:
    choice = _fit_choice([case for case in cases if case.present], cues)
    answers = [case.answers(choice) for case in cases]
    firsts = {name: torch.stack([terms[name][0] for _, terms in answers]) for name in answers[0][1]}
    right = torch.stack([case.ious[chosen[0]] >= 0.5 for case, (chosen, _) in zip(cases, answers, strict=True)])
    present = torch.tensor([case.present for case in cases])
    balanced = torch.where(present, PRESENT_SHARE / present.sum(), (1 - PRESENT_SHARE) / (~present).sum())

    def logistic(names: Terms, truth: Tensor, shares: Tensor) -> Terms:
        def loss(logits: Tensor) -> Tensor:
            return F.binary_cross_entropy_with_logits(logits, truth.float(), shares, reduction="sum")

        return _solve(list(names), torch.stack([firsts[name] for name in names], 1), loss, 0.001)

    evenly = torch.full([len(cases)], 1 / len(cases))
    return Weights(choice, logistic(WEIGHTS.sureness, right, evenly), logistic(WEIGHTS.presence, present, balanced))


def _fit_choice(cases: list[Case], cues: list[str]) -> Terms:
    """Each group counts the same, and a case hardly counts if no proposal is good."""
    sizes = Counter(case.group for case in cases)
    ious = pad_sequence([case.ious for case in cases], True, -torch.inf)
    shares = torch.tensor([1 / len(sizes) / sizes[case.group] for case in cases])
    shares *= ((ious.amax(1) - 0.25) / 0.35).clamp(0, 1)
    wanted, real = (IOU_SHARPNESS * ious).softmax(1), ious.isfinite()
    columns = [torch.stack([getattr(case.cues, name) for name in cues], 1) for case in cases]

    def loss(logits: Tensor) -> Tensor:
        return shares @ F.cross_entropy(logits.masked_fill(~real, -1e4), wanted, reduction="none")

    return _solve(cues, pad_sequence([one - one.mean(0) for one in columns], True), loss, 0.003)


@torch.enable_grad()
def _solve(names: list[str], values: Tensor, loss: Callable[[Tensor], Tensor], decay: float) -> Terms:
    """Minimise the loss of a weighted sum over the last axis. A value that never varies is not held back."""
    spread = values.flatten(0, -2).std(0)
    scale, weights = torch.where(spread > 0, spread, 1), torch.zeros(len(names), requires_grad=True)
    optimizer = torch.optim.LBFGS([weights], max_iter=100, tolerance_change=1e-7, line_search_fn="strong_wolfe")

    def step() -> Tensor:
        optimizer.zero_grad()
        total = loss(values @ (weights / scale)) + decay * weights[spread > 0].square().sum()
        total.backward()
        return total

    optimizer.step(step)
    return {name: round(weight, 2) for name, weight in zip(names, (weights / scale).tolist(), strict=True)}


def held_out(cases: list[Case], cues: list[str]) -> list[Outcome]:
    rooms = {case.row.room for case in cases}
    without = {room: fit([case for case in cases if case.row.room != room], cues) for room in rooms}
    return [case.outcome(without[case.row.room]) for case in cases]


def report(cases: list[Case]) -> None:
    cues = list(WEIGHTS.choice)
    print(weights := fit(cases, cues))
    unseen = held_out(cases, cues)
    matching_tables.by_group({"room left out": unseen, "all rooms": [case.outcome(weights) for case in cases]})
    matching_tables.reliability(unseen)
    print("\nIoU without each cue, rooms left out")
    for left_out in ["", *cues]:
        found = held_out(cases, [name for name in cues if name != left_out])
        print(f"{left_out or 'with all':<12}{100 * fmean(one.ious[0] for one in found if one.present):>6.1f}")


def main(data: Path) -> None:
    segmenter = sam.load()
    matcher = zeroshot.load(segmenter=segmenter)
    with tempfile.TemporaryDirectory() as folder:
        rows = more_pairs.grouped(data, Path(folder), segmenter)
        report([case for group, row in rows if group != more_pairs.UNSEEN for case in read_cases(matcher, group, row)])
