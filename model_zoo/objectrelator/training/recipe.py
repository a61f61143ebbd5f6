"""What a training does: its settings, and the pairs that each step reads."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from model_zoo.errors import ModelError
from model_zoo.pairs import Direction, Pair
from model_zoo.runtime.training import rate_factor, step_size

STAGE_ONE_SHARE = 1 / 20
"""Of the described pairs, as in the paper."""
WARM_UP_SHARE = 0.03


@dataclass(frozen=True)
class Recipe:
    """The defaults are the paper's."""

    direction: Direction | Literal["joint"] = "joint"
    stages: tuple[int, ...] = (1, 2)
    epochs: int | None = None
    """For each stage. By default 3 for joint training and 4 for one direction."""
    batch_size: int = 12
    """Pairs for each process and step."""
    learning_rate: float = 6e-5
    mcfuse: bool = True
    xobjalign: bool = True
    points: int = 12544
    """How many points of each mask the losses read."""
    seed: int = 0


@dataclass(frozen=True)
class Stage:
    number: int
    pairs: Sequence[Pair]
    batches: np.ndarray
    """Steps x pairs: indices into `pairs`, for all processes together."""

    def batch(self, step: int) -> list[Pair]:
        return [self.pairs[index] for index in self.batches[step]]

    def trains(self, parameter: str) -> bool:
        return parameter.startswith("mcfuse.") if self.number == 1 else not parameter.startswith("swin.")

    def rate_factor(self, step: int) -> float:
        return rate_factor(step, len(self.batches), WARM_UP_SHARE)


def directed(pairs: Sequence[Pair], recipe: Recipe) -> list[Pair]:
    both = (each for pair in pairs for each in (pair, pair.reversed()))
    return [pair for pair in both if recipe.direction in ("joint", pair.direction)]


def plan(pairs: Sequence[Pair], recipe: Recipe, processes: int) -> list[Stage]:
    """Fix every step's pairs ahead, so that a resumed training reads what an unbroken one would have."""
    rng = np.random.default_rng(recipe.seed)
    size = step_size(len(pairs), recipe.batch_size, processes)
    epochs = recipe.epochs or (3 if recipe.direction == "joint" else 4)

    def stage(number: int, chosen: Sequence[Pair]) -> Stage:
        order = np.concatenate([rng.permutation(len(chosen)) for _ in range(epochs)])
        return Stage(number, chosen, np.resize(order, (math.ceil(len(order) / size), size)))

    stages = []
    described = [pair for pair in pairs if any(map(str.strip, pair.texts))]
    if 1 in recipe.stages and recipe.mcfuse and described:
        sample = rng.permutation(len(described))[: max(size, round(STAGE_ONE_SHARE * len(described)))]
        stages.append(stage(1, [described[index] for index in sample]))
    if 2 in recipe.stages:
        stages.append(stage(2, pairs))
    if not stages:
        raise ModelError("Stage 1 trains only MCFuse, so it needs MCFuse switched on and objects with descriptions.")
    return stages
