"""SAVA-X as in the paper: it reads two whole videos, and finds, names and judges the imitation's steps."""

import copy
import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from model_zoo.savax.captions import Captioner
from model_zoo.savax.deformable import LAYERS
from model_zoo.savax.settings import Settings
from model_zoo.savax.trunk import Encoded, Trunk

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
    encoded: Encoded


class Perceptron(nn.Module):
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
        self.bbox_head = Perceptron(width, width, width, 2)
        self.mimic_fine_head = Perceptron(width, width, width, 1)
        self.mimic_overall_head = Perceptron(width, width, 1)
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


class Network(Trunk):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings, settings.feature_width, settings.queries)
        self.captioner = Captioner(settings)
        heads = _Heads(settings)
        self.heads = nn.ModuleList(copy.deepcopy(heads) for _ in range(LAYERS))
        nn.init.constant_(self.get_parameter("heads.0.bbox_head.layers.2.bias")[1:], -2)

    def forward(self, imitations: Sequence[np.ndarray], demonstrations: Sequence[np.ndarray]) -> Output:
        """Take rows x `feature_width` float32 arrays of any lengths."""
        encoded = self.encode(imitations, demonstrations)
        memory, levels = encoded.memory, encoded.levels
        positions, queries = self.query_embed.weight.expand(len(memory), -1, -1).chunk(2, 2)
        references, layers = self.transformer.reference_points(positions).sigmoid(), []
        for layer, heads in zip(self.transformer.decoder, self.heads, strict=True):
            queries = layer(queries, positions, references, memory, levels)
            is_step, boxes, *others = heads(queries, references)
            layers.append((queries, is_step, boxes, *others))
            references = boxes.detach()
        queries, is_step, boxes, counts, steps, videos = map(torch.stack, zip(*layers, strict=True))
        return Output(queries, is_step, boxes, counts, steps, videos, encoded)
