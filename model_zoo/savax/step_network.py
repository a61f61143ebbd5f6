"""The aligned form of SAVA-X: each query is told where its step is, and only judges it."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from model_zoo.savax.network import Perceptron
from model_zoo.savax.relations import RELATIONS, Relations
from model_zoo.savax.settings import Settings
from model_zoo.savax.trunk import Trunk


class StepNetwork(Trunk):
    def __init__(self, settings: Settings) -> None:
        # Every step gets the same query, so that nothing is learnt of a step's place in its procedure.
        super().__init__(settings, RELATIONS, queries=1)
        self.error_head = Perceptron(settings.width, settings.width, settings.width, 1)

    def forward(self, windows: Sequence[Relations]) -> Tensor:
        """Each window has at most `queries` steps. Return a logit for every step in turn, high for *wrong*."""
        encoded = self.encode(*zip(*(window.streams() for window in windows), strict=True))
        device, size = encoded.memory.device, self.settings.queries
        counts = torch.tensor([len(window) for window in windows], device=device)[:, None]
        places = torch.arange(size, device=device)
        # Spare queries repeat the steps, so a window gets the same scores in any batch.
        centres = (places % counts + 0.5) / counts
        references = torch.stack([centres, (1 / counts).expand_as(centres)], 2)
        positions, queries = self.query_embed.weight.expand(len(windows), size, -1).chunk(2, 2)
        for layer in self.transformer.decoder:
            queries = layer(queries, positions, references, encoded.memory, encoded.levels)
        return self.error_head(queries)[..., 0][places < counts]

    @torch.inference_mode()
    def error_scores(self, steps: Relations) -> list[float]:
        """Read the steps in windows of about equal size."""
        windows = np.array_split(np.arange(len(steps)), math.ceil(len(steps) / self.settings.queries))
        self.eval()
        return [score for window in windows for score in self([steps[window]]).sigmoid().tolist()]
