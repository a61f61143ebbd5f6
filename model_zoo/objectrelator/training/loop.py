"""One training run, from pairs and a checkpoint to a new checkpoint."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import torch
import xxhash
from accelerate import Accelerator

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
from model_zoo.runtime.training import Journal, Progress, make_accelerator

VALIDATION_PAIRS = 200
_PLOT_EVERY = 50
_MEMORY_ADVICE = "Stage 2 holds 23 GB before it reads a picture: use a larger GPU, or only stage 1."


@dataclass(frozen=True)
class Outcome:
    folder: Path
    training_pairs: int
    validation_pairs: int
    iou_before: float
    iou_after: float
    """The mean over objects, on takes that training did not read."""


def train(
    pairs: Sequence[Pair],
    source: str | Path,
    folder: Path,
    recipe: Recipe,
    progress: Progress,
    save_every: int,
    device: str | None = None,
) -> Outcome | None:
    """Fine-tune the checkpoint `source` into `folder`, or go on with the run that was stopped there.

    Of several processes, only the first reports progress, writes files and returns an outcome.
    """
    training, validation = (directed(part, recipe) for part in split_by_take(pairs, seed=recipe.seed))
    validation = [validation[index] for index in np.random.default_rng(0).permutation(len(validation))]
    validation = validation[:VALIDATION_PAIRS]
    accelerator = _accelerator(pick_device(device))
    stages = plan(training, recipe, accelerator.num_processes)
    start = weights.local_folder(source)
    run = asdict(recipe) | {
        "checkpoint": str(start.resolve() if start else source),
        "pairs": xxhash.xxh3_64_hexdigest(repr([(pair.take, pair.texts) for pair in pairs]).encode()),
    }
    journal = Journal(folder, run, accelerator, progress)
    with accelerator.local_main_process_first():
        checkpoint = Checkpoint(source)
    # A description that is too long should stop the run now, not hours into it.
    for texts in {pair.texts for pair in pairs}:
        checkpoint.prompt.question(texts)
    _require_memory(checkpoint, stages, accelerator.device)

    with using(accelerator.device, "ObjectRelator", _MEMORY_ADVICE):
        network = checkpoint.load(accelerator.device, new_mcfuse=True)
        note = network.settings.weights_note and "trained from random weights"
        network.settings = network.settings.model_copy(update={"mcfuse": recipe.mcfuse, "weights_note": note})
        trainer = Trainer(accelerator, network, checkpoint.prompt, recipe, journal)
        before, after = _fit(trainer, stages, validation, save_every)
        journal.finish(lambda: checkpoint.save(network, folder), {"iou_after": after})
    return Outcome(folder, len(training), len(validation), before, after) if accelerator.is_main_process else None


def _fit(trainer: Trainer, stages: list[Stage], validation: list[Pair], save_every: int) -> tuple[float, float]:
    """Take the remaining steps. Return the IoU on `validation` before the run and after it."""
    journal, total = trainer.journal, sum(len(stage.batches) for stage in stages)
    journal.begin()
    if "iou_before" not in journal.marks:
        journal.report(total, "scoring the start")
        journal.marks["iou_before"] = trainer.validate(validation)
    for stage, save in trainer.steps(stages):
        done = len(journal.losses)
        if saving := done % save_every == 0 and done < total:
            save()
        if saving or done % _PLOT_EVERY == 0 or done == total:
            journal.plot(LOSSES, [row[1:] for row in journal.losses], len(stages[0].batches))
        journal.report(total, f"stage {stage}, loss {sum(journal.losses[-1][1:]):.2f}")
    journal.report(total, "scoring the result")
    return journal.marks["iou_before"], trainer.validate(validation)


def _accelerator(device: torch.device) -> Accelerator:
    precision = "no"
    if device.type == "cuda" and hardware.precision(device) != torch.float32:
        precision = "bf16" if fast_dtype(device) == torch.bfloat16 else "fp16"
    return make_accelerator(device, precision)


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
