"""The training losses: each decoder layer's, after Hungarian matching, and four regularisers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits
from torch.nn.utils.rnn import pad_sequence

from model_zoo.savax.captions import Vocabulary
from model_zoo.savax.network import MAX_COUNT, Network, Output
from model_zoo.savax.records import Truth
from model_zoo.savax.sampler import Sample
from model_zoo.savax.trunk import Encoded

WEIGHTS = {
    "class": 2.0,
    "giou": 4.0,
    "box": 0.0,
    "count": 2.0,
    "caption": 2.0,
    "step_error": 1.0,
    "video_error": 1.0,
    "selection_entropy": 0.01,
    "vicreg": 0.1,
    "view_entropy": 0.05,
    "dictionary": 0.05,
}
PAPER_BATCH = 16
"""The authors divide the class loss by the batch size once too often. This keeps their balance at any size."""


@dataclass(frozen=True)
class Targets:
    """The steps of all the videos of a batch, in one list."""

    counts: list[int]
    """How many of the N steps each of the B videos has."""
    boxes: Tensor
    """N x 2: (centre, length) as shares of the imitation."""
    correct: Tensor
    """N, float32, 0 or 1."""
    words: Tensor
    """N x W word ids, each row ending in at least one 0."""
    videos_correct: Tensor
    """B, float32, 0 or 1."""

    @classmethod
    def of(cls, truths: Sequence[Truth], vocabulary: Vocabulary, limit: int, device: torch.device) -> "Targets":
        """A video with more than `limit` steps gives a random choice of them."""
        counts = [min(len(truth.steps), limit) for truth in truths]
        steps = [
            (truth.steps[index], truth.duration)
            for truth in truths
            for index in sorted(torch.randperm(len(truth.steps))[:limit].tolist())
        ]
        ends = torch.tensor([(step.start / duration, step.end / duration) for step, duration in steps]).clamp(0, 1)
        words = pad_sequence([torch.tensor([*vocabulary.encode(step.text), 0]) for step, _ in steps], True)
        return cls(
            counts,
            torch.stack([ends.mean(1), ends[:, 1] - ends[:, 0]], 1).to(device),
            torch.tensor([float(not step.wrong) for step, _ in steps], device=device),
            words.to(device),
            torch.tensor([float(not truth.failed) for truth in truths], device=device),
        )


class Objective(nn.Module):
    """`step_counts` has the number of steps of each training video: common counts weigh less."""

    def __init__(self, network: Network, step_counts: Sequence[int]) -> None:
        super().__init__()
        self.network = network
        shares = np.bincount(np.minimum(step_counts, MAX_COUNT), minlength=MAX_COUNT + 1) / len(step_counts)
        bins = torch.arange(MAX_COUNT + 1)
        # Row n weighs the bins for a video of n steps, and forgives those that are nearly right.
        self._count_weights = (1 - (-((bins - bins[:, None]) ** 2) / 8).exp()).fill_diagonal_(1)
        self._count_weights *= torch.tensor(1 - shares, dtype=torch.float32)

    def forward(self, ego: Sequence[np.ndarray], exo: Sequence[np.ndarray], targets: Targets) -> dict[str, Tensor]:
        """Return the losses in `WEIGHTS`, unweighted: one value for each decoder layer, or one for a regulariser."""
        output = self.network(ego, exo)
        return self._task(output, targets) | self._regularisers(output.encoded)

    def _task(self, output: Output, targets: Targets) -> dict[str, Tensor]:
        matched = match(output, targets)
        steps, layers = matched[3], len(output.boxes)
        matched, boxes = matched[:3], output.boxes[matched[:3]]
        is_step = torch.zeros_like(output.is_step).index_put(matched, boxes.new_ones(()))
        counts = torch.tensor(targets.counts).clamp(max=MAX_COUNT)
        right = nn.functional.one_hot(counts, MAX_COUNT + 1).to(output.counts).expand_as(output.counts)
        count_weights = self._count_weights[counts].to(boxes.device)
        miscounts = binary_cross_entropy_with_logits(output.counts, right, count_weights, reduction="none")
        captions = self.network.captioner(output.queries[matched].flatten(0, 1), targets.words[steps].flatten(0, 1))
        return {
            "class": _focal(output.is_step, is_step, 0.75, 1).sum((1, 2)) / (PAPER_BATCH * steps.shape[1]),
            "giou": (1 - _giou(boxes, targets.boxes[steps])).mean(1),
            "box": (boxes - targets.boxes[steps]).abs().sum(2).mean(1),
            "count": miscounts.mean((1, 2)),
            "caption": captions.view(layers, -1).mean(1),
            "step_error": _focal(output.step_correct[matched], targets.correct[steps], 0.25, 2).mean(1),
            "video_error": _focal(output.video_correct, targets.videos_correct.expand(layers, -1), 0.25, 2).mean(1),
        }

    def _regularisers(self, encoded: Encoded) -> dict[str, Tensor]:
        losses = {"vicreg": torch.stack([_vicreg(each.rows[each.valid]) for each in (encoded.ego, encoded.exo)]).mean()}
        if encoded.samples:
            losses["selection_entropy"] = torch.stack([_selection_entropy(each) for each in encoded.samples]).sum()
        if encoded.attentions:
            losses["view_entropy"] = torch.stack([_peakedness(each) for each in encoded.attentions]).mean()
            units = nn.functional.normalize(self.network.view_embed.dict_shared)
            losses["dictionary"] = (units @ units.T - torch.eye(len(units), device=units.device)).square().mean()
        return losses


@torch.no_grad()
def match(output: Output, targets: Targets) -> tuple[Tensor, ...]:
    """Give each step a query. Return the layer, video, query and step of every match, each as layers x steps."""
    p = output.is_step.sigmoid()
    as_step = -0.25 * (1 - p) ** 2 * (p + 1e-8).log() + 0.75 * p**2 * (1 - p + 1e-8).log()
    boxes = pad_sequence(list(targets.boxes.split(targets.counts)), batch_first=True)
    # A loss that is no longer a number is reported by the trainer.
    costs = (2 * as_step[..., None] - 4 * _giou(output.boxes[..., None, :], boxes[:, None])).nan_to_num()
    firsts = np.cumsum([0, *targets.counts])
    found = [
        (layer, video, query, firsts[video] + step)
        for layer, videos in enumerate(costs.cpu().numpy())
        for video, count in enumerate(targets.counts)
        for query, step in zip(*linear_sum_assignment(videos[video, :, :count]), strict=True)
    ]
    return torch.as_tensor(np.array(found), device=p.device).view(len(p), -1, 4).unbind(2)


def _giou(a: Tensor, b: Tensor) -> Tensor:
    (a_start, a_end), (b_start, b_end) = ((x[..., 0] - x[..., 1] / 2, x[..., 0] + x[..., 1] / 2) for x in (a, b))
    intersection = (a_end.minimum(b_end) - a_start.maximum(b_start)).clamp(min=0)
    union, hull = a[..., 1] + b[..., 1] - intersection, a_end.maximum(b_end) - a_start.minimum(b_start)
    return intersection / (union + 1e-5) - (hull - union) / (hull + 1e-5)


def _focal(logits: Tensor, labels: Tensor, alpha: float, gamma: int) -> Tensor:
    losses = binary_cross_entropy_with_logits(logits, labels, reduction="none")
    return losses * (labels - logits.sigmoid()).abs() ** gamma * (alpha * labels + (1 - alpha) * (1 - labels))


def _selection_entropy(sample: Sample) -> Tensor:
    entropy = -(sample.shares * sample.shares.clamp(min=1e-8).log()).sum(1)
    return -(entropy / sample.lengths.clamp(min=2).log()).mean()


def _vicreg(rows: Tensor) -> Tensor:
    if len(rows) < 2:
        return rows.new_zeros(())
    spread, width = rows.std(0) + 1e-4, rows.shape[1]
    scaled = (rows - rows.mean(0)) / spread
    squares = (scaled.T @ scaled / (len(rows) - 1)).square()
    return (0.2 - spread).relu().mean() + (squares.sum() - squares.trace()) / (width * (width - 1))


def _peakedness(attention: Tensor) -> Tensor:
    """The divergence from even attention, from 0 to 1."""
    shares, most = attention / (attention.sum(1, keepdim=True) + 1e-6), math.log(attention.shape[1])
    return (shares * (shares.clamp(min=1e-6).log() + most)).sum(1).mean() / most
