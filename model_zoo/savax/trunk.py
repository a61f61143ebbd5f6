"""The layers that both forms of SAVA-X have, from rows to the transformer's memory."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from model_zoo.savax.blocks import Stream
from model_zoo.savax.deformable import Transformer
from model_zoo.savax.pyramid import Levels, Pyramid
from model_zoo.savax.sampler import Sample, Sampler
from model_zoo.savax.settings import Settings
from model_zoo.savax.views import Fusion, ViewEmbedding


@dataclass(frozen=True)
class Encoded:
    memory: Tensor
    levels: Levels
    ego: Stream
    exo: Stream
    """The kept rows, with their view embedded."""
    samples: list[Sample]
    attentions: list[Tensor]
    """Over the view dictionary, for each of its uses."""


class Trunk(nn.Module):
    def __init__(self, settings: Settings, row_width: int, queries: int) -> None:
        super().__init__()
        self.settings, width = settings, settings.width
        self.entry = nn.Identity() if row_width == width else nn.Linear(row_width, width)
        if settings.sampler:
            self.sampler_exo, self.sampler_ego = Sampler(settings), Sampler(settings)
        if settings.view_embedding:
            self.view_embed = ViewEmbedding(settings)
        self.fuser = Fusion(settings)
        self.pyramid = Pyramid(settings)
        self.transformer = Transformer(settings)
        self.query_embed = nn.Embedding(queries, 2 * width)

    def encode(self, imitations: Sequence[np.ndarray], demonstrations: Sequence[np.ndarray]) -> Encoded:
        """Take rows x `row_width` float32 arrays of any lengths."""
        settings, ego, exo = self.settings, self._stream(imitations), self._stream(demonstrations)
        ego_lengths, samples, attentions = ego.lengths, [], []
        if settings.fusion == "ego_only":
            # Otherwise the demonstration would still decide which rows are kept.
            exo = ego
        if settings.sampler:
            samples.append(self.sampler_exo(exo, exo))
            samples.append(self.sampler_ego(ego, samples[0].kept))
            exo, ego = (sample.kept for sample in samples)
        if settings.view_embedding:
            ego_view, exo_view = (self.view_embed(each.rows, each.valid, settings.view_strength) for each in (ego, exo))
            ego, exo = replace(ego, rows=ego_view[0]), replace(exo, rows=exo_view[0])
            attentions = [ego_view[1], exo_view[1]]

        levels = self.pyramid(self.fuser(ego, exo), ego_lengths)
        if settings.view_embedding and settings.view_levels:
            passed = ~levels.valid if settings.erased_levels else levels.valid
            rows, attention = self._embed_levels(levels.rows, passed, levels.sizes)
            levels, attentions = replace(levels, rows=rows), attentions + attention
        memory = self.transformer.encode(levels, self.pyramid.time_pe(self.pyramid.waves(levels.times)))
        return Encoded(memory, levels, ego, exo, samples, attentions)

    def _stream(self, videos: Sequence[np.ndarray]) -> Stream:
        device = self.query_embed.weight.device
        rows = pad_sequence([torch.as_tensor(video) for video in videos], batch_first=True).to(device)
        return Stream.of(self.entry(rows), torch.tensor([len(video) for video in videos], device=device))

    def _embed_levels(self, rows: Tensor, passed: Tensor, sizes: list[int]) -> tuple[Tensor, list[Tensor]]:
        if not passed.any():
            return torch.zeros_like(rows), []
        strength = self.settings.level_strength * self.settings.view_strength
        # With time first, each level's rows lie together in the attention that comes back.
        rows, attention = self.view_embed(rows.transpose(0, 1), passed.T, strength)
        counts = [int(level.sum()) for level in passed.split(sizes, 1)]
        return rows.transpose(0, 1), [part for part in attention.split(counts) if len(part)]
