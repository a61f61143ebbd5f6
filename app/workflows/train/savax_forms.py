"""Chooses between SAVA-X's two forms by the training data: the paper's for short videos, the aligned one for long."""

import math
from collections.abc import Sequence
from dataclasses import replace
from statistics import median
from typing import Any

from app.errors import UserError
from app.workflows.train.savax_data import Labelled
from model_zoo.savax.encoders import RATE
from model_zoo.savax.settings import ALIGNED, Settings
from model_zoo.savax.training.recipe import Recipe
from model_zoo.savax.training.tasks import judged_steps

_ALIGNED_RECIPE = Recipe(epochs=10, batch_size=8, learning_rate=2e-3)
_FEWEST_STEPS = 300
"""Of the optimiser. Few pairs get more epochs."""
_PAPER = Settings()
_ROWS_A_STEP = 16
"""Enough for the alignment, and for the four parts that the network reads."""
_FOR_BOTH = {"aligned", "width"}


def settings_for(pairs: Sequence[Labelled], given: dict[str, Any]) -> Settings:
    ablations = sorted(given.keys() - _FOR_BOTH)
    if not given.get("aligned", not ablations and _outgrow_the_paper(pairs)):
        return Settings(**given)
    if ablations:
        raise UserError(f"--{ablations[0].replace('_', '-')} is for the paper's form, and does not go with --aligned.")
    return ALIGNED.model_copy(update=given)


def recipe_for(settings: Settings, pairs: int, given: dict[str, Any]) -> Recipe:
    if not settings.aligned:
        return Recipe(**given)
    recipe = replace(_ALIGNED_RECIPE, **given)
    enough = math.ceil(_FEWEST_STEPS / math.ceil(pairs / recipe.batch_size))
    return recipe if "epochs" in given else replace(recipe, epochs=max(recipe.epochs, enough))


def with_stride(settings: Settings, pairs: Sequence[Labelled]) -> Settings:
    """Long steps do not need every row that an encoder could compute."""
    usual_rows = RATE * median(step.end - step.start for pair in pairs for step in pair.truth.steps)
    stride = min(max(round(usual_rows / _ROWS_A_STEP), 1), int(RATE))
    return settings.model_copy(update={"row_stride": stride})


def with_steps(trained: Sequence[Labelled], held: Sequence[Labelled]) -> tuple[list[Labelled], list[Labelled]]:
    """Return the pairs that the aligned form can use."""
    trained, held = ([pair for pair in part if judged_steps(pair.timeline)] for part in (trained, held))
    if not trained or not held:
        raise UserError("The aligned form needs steps labelled in both videos. Label them, or use --no-aligned.")
    if not any(step.kind == "wrong" for pair in trained for step in judged_steps(pair.timeline)):
        raise UserError("The aligned form learns from steps of the kind `wrong`, and the training timelines have none.")
    return trained, held


def _outgrow_the_paper(pairs: Sequence[Labelled]) -> bool:
    too_long = median(pair.truth.duration for pair in pairs) > _PAPER.max_rows / RATE
    too_many = median(len(pair.truth.steps) for pair in pairs) > _PAPER.queries
    return (too_long or too_many) and any(pair.timeline for pair in pairs)
