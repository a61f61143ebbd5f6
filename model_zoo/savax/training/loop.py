"""A training, from examples to a checkpoint."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import torch
import xxhash

from model_zoo.errors import ModelError
from model_zoo.runtime.device_guard import using
from model_zoo.runtime.training import Setup, Training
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
    examples: Sequence[Example],
    validation: Sequence[Example],
    start: Settings | checkpoint.Checkpoint,
    encoder: EncoderRecord,
    recipe: Recipe,
    setup: Setup,
) -> Outcome | None:
    """Train a new network or a checkpoint's. Of several processes, only the first returns an outcome."""
    if isinstance(start, Settings):
        vocabulary = Vocabulary.of(step.text for example in examples for step in example.truth.steps)
        torch.manual_seed(recipe.seed)
        network, source = Network(start.model_copy(update={"words": len(vocabulary.words)})), None
    else:
        vocabulary, network, source = Vocabulary(start.card.vocabulary), start.network, str(start.path.resolve())
    require_sound(network.settings)
    inputs = asdict(recipe) | network.settings.model_dump()
    inputs |= {"encoder": str(encoder), "checkpoint": source}
    inputs |= {"training_pairs": _fingerprint(examples), "validation_pairs": _fingerprint(validation)}
    training = Training(setup, inputs)
    with using(training.accelerator.device, "SAVA-X", "Lower --batch-size, or close other programs that use the GPU."):
        trainer = Trainer(training, network, vocabulary, examples, recipe, anneal=source is None)
        training.begin()
        training.follow(trainer.steps(validation), trainer.total, lambda: training.plot(WEIGHTS))
        trainer.restore_best()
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
    training.finish(lambda folder: checkpoint.write(folder, card, network), results)
    return Outcome(setup.folder, len(examples), trainer.best_epoch, scores, found) if training.is_first else None


def require_sound(settings: Settings) -> None:
    if settings.faults:
        raise ModelError(f"This checkpoint cannot be trained further: {'; '.join(settings.faults)}. Train a new one.")


def _fingerprint(examples: Sequence[Example]) -> str:
    """Reading every file now also finds a bad one before the first step, not hours later."""
    digest = xxhash.xxh3_64()
    for example in examples:
        # As stopped trainings have it on record.
        truth = repr(example.truth).replace("TrueStep(", "Step(")
        for part in (truth.encode(), example.demonstration().tobytes(), example.imitation().tobytes()):
            digest.update(part)
    return digest.hexdigest()
