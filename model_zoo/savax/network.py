"""SAVA-X from clip features to its heads."""

import copy
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from model_zoo.savax.blocks import Stream
from model_zoo.savax.captions import Captioner
from model_zoo.savax.deformable import LAYERS, Transformer
from model_zoo.savax.pyramid import Pyramid
from model_zoo.savax.sampler import Sample, Sampler
from model_zoo.savax.settings import Settings
from model_zoo.savax.views import Fusion, ViewEmbedding

MAX_COUNT = 20
_STEPS_IN_A_VIDEO, _CORRECT_STEPS, _CORRECT_VIDEOS = 4.449236, 0.9213, 0.7764
"""EgoMe's averages, at which the heads start."""


@dataclass(frozen=True)
class Output:
    """Tensors are layers x B x ..., and the last layer's are the answer."""

    queries: Tensor
    is_step: Tensor
    """Logits, one for each query."""
    boxes: Tensor
    """(centre, length) as shares of the imitation."""
    counts: Tensor
    step_correct: Tensor
    video_correct: Tensor
    """Logits that are high for *correct*, as in the authors' weights."""
    ego: Stream
    exo: Stream
    """The kept rows, with their view embedded."""
    samples: list[Sample]
    attentions: list[Tensor]
    """Over the view dictionary, for each of its uses."""


class _Perceptron(nn.Module):
    def __init__(self, *widths: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList(nn.Linear(*each) for each in pairwise(widths))

    def forward(self, rows: Tensor) -> Tensor:
        for layer in self.layers[:-1]:
            rows = layer(rows).relu()
        return self.layers[-1](rows)


class _Heads(nn.Module):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        width = settings.width
        self.class_head, self.count_head = nn.Linear(width, 1), nn.Linear(width, MAX_COUNT + 1)
        self.bbox_head = _Perceptron(width, width, width, 2)
        self.mimic_fine_head = _Perceptron(width, width, width, 1)
        self.mimic_overall_head = _Perceptron(width, width, 1)
        nn.init.zeros_(self.get_parameter("mimic_fine_head.layers.2.weight"))
        for name, prior in (
            ("class_head", _STEPS_IN_A_VIDEO / max(settings.queries, 9)),
            ("mimic_fine_head.layers.2", _CORRECT_STEPS),
            ("mimic_overall_head.layers.1", _CORRECT_VIDEOS),
        ):
            nn.init.constant_(self.get_parameter(f"{name}.bias"), math.log(prior / (1 - prior)))

    def forward(self, queries: Tensor, references: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor, Tensor]:
        around = (references.clamp(min=1e-5) / (1 - references).clamp(min=1e-5)).log()
        return (
            self.class_head(queries)[..., 0],
            (self.bbox_head(queries) + nn.functional.pad(around, (0, 2 - around.shape[2]))).sigmoid(),
            self.count_head(queries.amax(1)),
            self.mimic_fine_head(queries)[..., 0],
            self.mimic_overall_head(queries.mean(1))[..., 0],
        )


class Network(nn.Module):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.settings, width = settings, settings.width
        self.entry = nn.Identity() if settings.feature_width == width else nn.Linear(settings.feature_width, width)
        if settings.sampler:
            self.sampler_exo, self.sampler_ego = Sampler(settings), Sampler(settings)
        if settings.view_embedding:
            self.view_embed = ViewEmbedding(settings)
        self.fuser = Fusion(settings)
        self.pyramid = Pyramid(settings)
        self.transformer = Transformer(settings)
        self.query_embed = nn.Embedding(settings.queries, 2 * width)
        self.captioner = Captioner(settings)
        heads = _Heads(settings)
        self.heads = nn.ModuleList(copy.deepcopy(heads) for _ in range(LAYERS))
        nn.init.constant_(self.get_parameter("heads.0.bbox_head.layers.2.bias")[1:], -2)

    def forward(self, imitations: Sequence[np.ndarray], demonstrations: Sequence[np.ndarray]) -> Output:
        """Take rows x `feature_width` float32 arrays of any lengths."""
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

        positions, queries = self.query_embed.weight.expand(len(memory), -1, -1).chunk(2, 2)
        references, layers = self.transformer.reference_points(positions).sigmoid(), []
        for layer, heads in zip(self.transformer.decoder, self.heads, strict=True):
            queries = layer(queries, positions, references, memory, levels)
            is_step, boxes, *others = heads(queries, references)
            layers.append((queries, is_step, boxes, *others))
            references = boxes.detach()
        queries, is_step, boxes, counts, steps, videos = map(torch.stack, zip(*layers, strict=True))
        return Output(queries, is_step, boxes, counts, steps, videos, ego, exo, samples, attentions)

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
