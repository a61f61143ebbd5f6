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
from model_zoo.savax.step_network import StepNetwork
from model_zoo.savax.training.recipe import Example, Recipe
from model_zoo.savax.training.tasks import AlignedSteps, Task, WholeVideos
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
        (network, vocabulary), source = _untrained(start, examples, recipe.seed), None
    else:
        network, vocabulary, source = start.network, Vocabulary(start.card.vocabulary), str(start.path.resolve())
    settings = network.settings
    require_sound(settings)
    # A training that the first release stopped has no `aligned` on record.
    inputs = asdict(recipe) | settings.model_dump() | {"aligned": settings.aligned or None}
    inputs |= {"encoder": str(encoder), "checkpoint": source}
    inputs["training_pairs"] = _fingerprint(examples, settings)
    inputs["validation_pairs"] = _fingerprint(validation, settings)
    training = Training(setup, inputs)
    task: Task
    if isinstance(network, StepNetwork):
        task = AlignedSteps(network, validation)
    else:
        task = WholeVideos(network, vocabulary, examples)
    with using(training.accelerator.device, "SAVA-X", "Lower --batch-size, or close other programs that use the GPU."):
        trainer = Trainer(training, task, examples, recipe, anneal=source is None)
        training.begin()
        training.follow(trainer.steps(validation), trainer.total, lambda: training.plot(task.weights))
        trainer.restore_best()
        pairs = trainer.validate(validation)
        network.cpu()
    scores = metrics.score(pairs)
    found = Validation(error_steps=scores.error_steps, mean_auprc=scores.mean_auprc_error, chance=metrics.chance(pairs))
    card = Card(
        settings=network.settings,
        encoder=encoder,
        step_threshold=metrics.rank_steps(pairs, 0.5).cautious_threshold(),
        video_threshold=metrics.rank_videos(pairs).cautious_threshold(),
        validation=found,
        vocabulary=vocabulary.words,
    )
    results = {"best_epoch": trainer.best_epoch, "validation": asdict(scores)}
    training.finish(lambda folder: checkpoint.write(folder, card, network), results)
    return Outcome(setup.folder, len(examples), trainer.best_epoch, scores, found) if training.is_first else None


def require_sound(settings: Settings) -> None:
    if settings.faults:
        raise ModelError(f"This checkpoint cannot be trained further: {'; '.join(settings.faults)}. Train a new one.")


def _untrained(settings: Settings, examples: Sequence[Example], seed: int) -> tuple[Network | StepNetwork, Vocabulary]:
    sizes = {"feature_width": examples[0].imitation().rows.shape[1]}
    vocabulary = Vocabulary([])
    if not settings.aligned:
        vocabulary = Vocabulary.of(step.text for example in examples for step in example.truth.steps)
        sizes["words"] = len(vocabulary.words)
    torch.manual_seed(seed)
    return checkpoint.build(settings.model_copy(update=sizes)), vocabulary


def _fingerprint(examples: Sequence[Example], settings: Settings) -> str:
    """Reading every file now also finds a bad one before the first step, not hours later."""
    digest = xxhash.xxh3_64()
    for example in examples:
        # As stopped trainings have it on record.
        digest.update(repr(example.truth).replace("TrueStep(", "Step(").encode())
        for role, video in ("demonstration", example.demonstration()), ("imitation", example.imitation()):
            if (width := video.rows.shape[1]) != settings.feature_width:
                raise ModelError(
                    f"In {example.key}, the {role}'s features are {width} wide, "
                    f"but the model reads {settings.feature_width}."
                )
            digest.update(video.rows.tobytes())
        if settings.aligned:
            digest.update(repr((example.demo_steps, example.timeline)).encode())
    return digest.hexdigest()
