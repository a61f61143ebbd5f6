"""Adaptive sampling: keeps the rows of a video that matter most."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from model_zoo.savax.blocks import Block, Stream, take, within
from model_zoo.savax.settings import Settings

GATE = 0.3
"""How strongly a row's share scales it in training."""


@dataclass(frozen=True)
class Sample:
    kept: Stream
    scores: Tensor
    """B x T logits, before noise and temperature."""
    shares: Tensor
    """B x T, summing to 1 over a video's rows."""
    lengths: Tensor
    """Before sampling."""


def gumbel_noise(like: Tensor) -> Tensor:
    return -torch.empty_like(like).exponential_().clamp(min=1e-20).log()


class Sampler(nn.Module):
    tau: Tensor

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.keep = settings.keep
        self.block = Block(settings)
        self.head = nn.Linear(settings.width, 1)
        self.register_buffer("tau", torch.tensor(1.0))

    def forward(self, video: Stream, guide: Stream) -> Sample:
        rows, valid = video.rows, video.valid
        scores = self.head(self.block(rows, guide))[..., 0].masked_fill(~valid, -1e9)
        merit = (scores + gumbel_noise(scores) if self.training else scores) / self.tau
        # At a low temperature every sigmoid of a video can round to zero, so they are compared as logarithms.
        shares = nn.functional.logsigmoid(merit).softmax(1)
        if self.training:
            # Selection has no gradient: this gate is how the task teaches the scores.
            rows = rows * (1 + GATE * (shares * video.lengths[:, None] - 1))[..., None]

        counts = (video.lengths * self.keep).round().clamp(min=1).long()
        chosen = within(counts, int(counts.max()))
        best = merit.argsort(dim=1, descending=True, stable=True)[:, : chosen.shape[1]]
        places = best.masked_fill(~chosen, rows.shape[1] - 1).sort(1).values
        kept = Stream(take(rows, places) * chosen[..., None], counts, places.masked_fill(~chosen, -1))
        return Sample(kept, scores, shares, video.lengths)
