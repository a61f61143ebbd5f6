"""One training run, from examples to a checkpoint."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import torch
import xxhash

from model_zoo.errors import ModelError
from model_zoo.runtime.device_guard import using
from model_zoo.runtime.devices import pick_device
from model_zoo.runtime.training import Journal, Progress, make_accelerator
from model_zoo.savax import checkpoint, metrics
from model_zoo.savax.captions import Vocabulary
from model_zoo.savax.card import Card, EncoderRecord, Validation
from model_zoo.savax.network import Network
from model_zoo.savax.settings import Settings
from model_zoo.savax.training.objective import WEIGHTS
from model_zoo.savax.training.recipe import Example, Recipe
from model_zoo.savax.training.trainer import Trainer


@dataclass(frozen=True)
class Outcome:
    folder: Path
    training_pairs: int
    best_epoch: int
    scores: metrics.Scores
    validation: Validation


def train(
    training: Sequence[Example],
    validation: Sequence[Example],
    start: Settings | checkpoint.Checkpoint,
    encoder: EncoderRecord,
    folder: Path,
    recipe: Recipe,
    progress: Progress,
    save_every: int,
    device: str | None = None,
) -> Outcome | None:
    """Train a new network or a checkpoint's into `folder`, or go on with the run that was stopped there.

    Of several processes, only the first reports progress, writes files and returns an outcome.
    """
    accelerator = make_accelerator(pick_device(device))
    if isinstance(start, Settings):
        vocabulary = Vocabulary.of(step.text for example in training for step in example.truth.steps)
        torch.manual_seed(recipe.seed)
        network, source = Network(start.model_copy(update={"words": len(vocabulary.words)})), None
    else:
        vocabulary, network, source = Vocabulary(start.card.vocabulary), start.network, str(start.path.resolve())
    require_sound(network.settings)
    run = asdict(recipe) | network.settings.model_dump()
    run |= {"encoder": str(encoder), "checkpoint": source}
    run |= {"training_pairs": _fingerprint(training), "validation_pairs": _fingerprint(validation)}
    journal = Journal(folder, run, accelerator, progress)
    with using(accelerator.device, "SAVA-X", "Lower --batch-size, or close other programs that use the GPU."):
        trainer = Trainer(accelerator, network, vocabulary, training, recipe, journal, anneal=source is None)
        _fit(trainer, journal, validation, save_every)
        pairs = trainer.validate(validation)
        network.cpu()
    scores = metrics.score(pairs)
    found = Validation(error_steps=scores.error_steps, mean_auprc=scores.mean_auprc_error, chance=metrics.chance(pairs))
    card = Card(
        settings=network.settings,
        encoder=encoder,
        step_threshold=metrics.rank_steps(pairs, 0.5).best_threshold(),
        video_threshold=metrics.rank_videos(pairs).best_threshold(),
        validation=found,
        vocabulary=vocabulary.words,
    )
    results = {"best_epoch": trainer.best_epoch, "validation": asdict(scores)}
    journal.finish(lambda: checkpoint.write(folder, card, network), results)
    return Outcome(folder, len(training), trainer.best_epoch, scores, found) if accelerator.is_main_process else None


def _fit(trainer: Trainer, journal: Journal, validation: Sequence[Example], save_every: int) -> None:
    """Take the remaining steps, and leave the network as it was at its best."""
    journal.begin()
    for _ in trainer.steps(validation):
        done = len(journal.losses)
        if done % save_every == 0:
            trainer.save()
            journal.plot(WEIGHTS, journal.losses)
        words = f"epoch {(done - 1) // trainer.epoch_steps + 1}, loss {sum(journal.losses[-1]):.2f}"
        journal.report(trainer.total, words + (f", best score {max(trainer.merits):.3f}" if trainer.merits else ""))
    journal.plot(WEIGHTS, journal.losses)
    trainer.restore_best()


def require_sound(settings: Settings) -> None:
    if settings.faults:
        raise ModelError(f"This checkpoint cannot be trained further: {'; '.join(settings.faults)}. Train a new one.")


def _fingerprint(examples: Sequence[Example]) -> str:
    """Reading every file now also finds a bad one before the run, not hours into it."""
    digest = xxhash.xxh3_64()
    for example in examples:
        for part in (repr(example.truth).encode(), example.demonstration().tobytes(), example.imitation().tobytes()):
            digest.update(part)
    return digest.hexdigest()
