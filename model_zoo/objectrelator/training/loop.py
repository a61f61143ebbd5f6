"""A training, from pairs and a checkpoint to a new checkpoint."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch
import xxhash

from model_zoo.errors import ModelError
from model_zoo.objectrelator import hardware
from model_zoo.objectrelator.checkpoint import Checkpoint
from model_zoo.objectrelator.training.objective import LOSSES
from model_zoo.objectrelator.training.recipe import Recipe, Stage, directed, plan
from model_zoo.objectrelator.training.trainer import Trainer
from model_zoo.pairs import Pair, split_by_take
from model_zoo.runtime import weights
from model_zoo.runtime.device_guard import using
from model_zoo.runtime.devices import fast_dtype, free_memory, pick_device
from model_zoo.runtime.training import Setup, Training

VALIDATION_PAIRS = 200
_PLOT_EVERY = 50
_MEMORY_ADVICE = "Stage 2 needs 31 GB: use a larger GPU, or only stage 1."


@dataclass(frozen=True)
class Outcome:
    folder: Path
    training_pairs: int
    validation_pairs: int
    iou_before: float
    iou_after: float
    """The mean over objects, on takes that training did not read."""


def train(pairs: Sequence[Pair], source: str | Path, recipe: Recipe, setup: Setup) -> Outcome | None:
    """Fine-tune the checkpoint `source`. Of several processes, only the first returns an outcome."""
    seen, unseen = (directed(part, recipe) for part in split_by_take(pairs, seed=recipe.seed))
    unseen = [unseen[index] for index in np.random.default_rng(0).permutation(len(unseen))[:VALIDATION_PAIRS]]
    start = weights.local_folder(source)
    inputs = asdict(recipe) | {
        "checkpoint": str(start.resolve() if start else source),
        "pairs": xxhash.xxh3_64_hexdigest(repr([(pair.take, pair.texts) for pair in pairs]).encode()),
    }
    training = Training(setup, inputs, _precision(pick_device(setup.device)))
    accelerator = training.accelerator
    stages = plan(seen, recipe, accelerator.num_processes)
    with accelerator.local_main_process_first():
        checkpoint = Checkpoint(source)
    # A description that is too long should stop the training now, not hours into it.
    for texts in {pair.texts for pair in pairs}:
        checkpoint.prompt.question(texts)
    _require_memory(checkpoint, stages, accelerator.device)

    with using(accelerator.device, "ObjectRelator", _MEMORY_ADVICE):
        network = checkpoint.load(accelerator.device, new_mcfuse=True)
        note = network.settings.weights_note and "trained from random weights"
        network.settings = network.settings.model_copy(update={"mcfuse": recipe.mcfuse, "weights_note": note})
        before, after = _fit(Trainer(training, network, checkpoint.prompt, recipe), stages, unseen)
        training.finish(partial(checkpoint.save, network), {"iou_after": after})
    return Outcome(setup.folder, len(seen), len(unseen), before, after) if training.is_first else None


def _fit(trainer: Trainer, stages: list[Stage], validation: list[Pair]) -> tuple[float, float]:
    """Take the remaining steps. Return the IoU on `validation` before the first step and after the last."""
    training, total = trainer.training, sum(len(stage.batches) for stage in stages)
    training.begin()
    if "iou_before" not in training.scores:
        training.report(total, "scoring the start")
        training.scores["iou_before"] = trainer.validate(validation)
    training.follow(trainer.steps(stages), total, partial(training.plot, LOSSES, len(stages[0].batches)), _PLOT_EVERY)
    training.report(total, "scoring the result")
    return training.scores["iou_before"], trainer.validate(validation)


def _precision(device: torch.device) -> str:
    if device.type != "cuda" or hardware.precision(device) == torch.float32:
        return "no"
    return "bf16" if fast_dtype(device) == torch.bfloat16 else "fp16"


def _require_memory(checkpoint: Checkpoint, stages: list[Stage], device: torch.device) -> None:
    """A GPU reports that it is full. On a CPU the system would swap, or kill the process without a word."""
    if device.type != "cpu":
        return
    # Stage 2 holds a weight, a gradient and two averages for each parameter, in float32.
    needed = sum(map(math.prod, checkpoint.shapes.values())) * (16 if stages[-1].number == 2 else 4)
    if needed > (free := free_memory(device)):
        raise ModelError(
            f"Training this checkpoint needs over {needed / 1e9:.0f} GB of memory, and {free / 1e9:.0f} GB are free. "
            "Without a GPU, `crossview train --matcher zeroshot` learns from the same corrections."
        )
