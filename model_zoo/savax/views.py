"""Brings the two views together: the scene-adaptive view embedding, and cross-attention fusion."""

import torch
from torch import Tensor, nn

from model_zoo.savax.blocks import Block, Stream, stretch
from model_zoo.savax.settings import Settings

LOWEST_TAU = 0.5


class ViewEmbedding(nn.Module):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.dict_shared = nn.Parameter(0.02 * torch.randn(settings.dictionary, settings.width))
        self.tau = nn.Parameter(torch.tensor(1.0))
        self.norm_query, self.norm_final = nn.LayerNorm(settings.width), nn.LayerNorm(settings.width)
        self.block = Block(settings)
        self.gate = nn.Linear(2 * settings.width, 1)
        nn.init.zeros_(self.gate.weight)
        nn.init.constant_(self.gate.bias, -6)

    def forward(self, rows: Tensor, valid: Tensor, strength: float) -> tuple[Tensor, Tensor]:
        """Return the rows, zero where they are not `valid`, and each valid row's attention over the dictionary."""
        # Each row stands alone, so padding need not be computed, nor the dictionary projected for each video.
        own, words = rows[valid], self.dict_shared
        attended, attention = self.block.attn(self.norm_query(own) / self.tau.clamp(min=LOWEST_TAU), words, words)
        view = self.block.absorb(own, attended)
        own = self.norm_final(own + strength * self.gate(torch.cat([own, view], -1)).sigmoid() * view)
        return torch.zeros_like(rows).index_put((valid,), own), attention


class _Side(nn.Module):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.block = Block(settings)
        self.gate = nn.Linear(2 * settings.width, 1)

    def forward(self, rows: Tensor, other: Stream) -> Tensor:
        attended = self.block(rows, other)
        return torch.lerp(attended, rows, self.gate(torch.cat([rows, attended], -1)).sigmoid())


class Fusion(nn.Module):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.kind, self.by_position = settings.fusion, settings.fuse_by_position
        if self.kind not in ("mean", "ego_only"):
            self.ego, self.exo = _Side(settings), _Side(settings)

    def forward(self, ego: Stream, exo: Stream) -> Stream:
        if self.kind == "ego_only":
            return ego
        if self.by_position:
            size = max(ego.rows.shape[1], exo.rows.shape[1])
            ego, exo = ego.padded(size), exo.padded(size)
        from_ego = self.ego(ego.rows, exo) if self.kind in ("bi", "exo2ego") else ego.rows
        from_exo = self.exo(exo.rows, ego) if self.kind in ("bi", "ego2exo") else exo.rows
        if self.by_position:
            lengths, index = ego.lengths.maximum(exo.lengths), torch.where(ego.valid, ego.index, exo.index)
        else:
            lengths, index = ego.lengths, ego.index
            from_exo = stretch(from_exo, exo.lengths, lengths, from_ego.shape[1])
        return Stream((from_ego + from_exo) / 2 * (index >= 0)[..., None], lengths, index)
