"""Trains SAVA-X on a project's timelines, stored features or EgoMe's files, and scores a checkpoint on the last."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from app.errors import UserError
from app.formats import json_stream, savax_results
from app.workflows.compare.stored_features import DEFAULT_RATE
from app.workflows.evaluate.egome_files import Report, score_videos
from app.workflows.runtime.output import output_file
from app.workflows.runtime.workspace import Workspace
from app.workflows.train import savax_forms as forms
from app.workflows.train.savax_data import Labelled, encode_all, project_pairs, to_examples
from app.workflows.train.savax_egome import EgoMe
from app.workflows.train.savax_features import FeatureFolder
from model_zoo import savax
from model_zoo.pairs import split_by_take
from model_zoo.runtime.devices import pick_device
from model_zoo.runtime.training import Progress, Setup, make_accelerator
from model_zoo.savax import checkpoint, encoders
from model_zoo.savax.settings import Settings
from model_zoo.savax.training.loop import Outcome, require_sound, train
from model_zoo.savax.training.recipe import Recipe


@dataclass(frozen=True)
class Request:
    egome: Path | None = None
    features: Path | None = None
    """With neither, the project's timelines."""
    rate: float | None = None
    """Of `features`, in rows a second."""
    allow_overlaps: bool = False
    encoder: str | None = None
    checkpoint: str | None = None
    """To train further. Without it, a new network is made with these `settings`."""
    settings: dict[str, Any] = field(default_factory=dict)
    recipe: dict[str, Any] = field(default_factory=dict)
    """Both hold only what differs from the defaults, which depend on the data."""


def train_savax(
    workspace: Workspace, request: Request, setup: Setup, encoding: Progress, remark: Callable[[str], object]
) -> Outcome | None:
    """Of several processes, only the first reports and returns an outcome."""
    _require_consistent(request)
    seed = request.recipe.get("seed", Recipe.seed)
    rate = DEFAULT_RATE if request.rate is None else request.rate
    folder = FeatureFolder(request.features, rate) if request.features else None
    data = EgoMe(request.egome, request.allow_overlaps) if request.egome else None
    pairs = folder.pairs(seed) if folder else data.pairs() if data else project_pairs(workspace)
    start = checkpoint.read(request.checkpoint) if request.checkpoint else None
    source = request.encoder or (data.root if data and data.has_features and not start else None)
    trained, held = _split(pairs, seed)
    settings = start.card.settings if start else forms.settings_for(trained, request.settings)
    require_sound(settings)
    if settings.aligned:
        trained, held = forms.with_steps(trained, held)
    accelerator = make_accelerator(pick_device(setup.device))
    for sentence in data.remarks if data and accelerator.is_main_process else ():
        remark(sentence)

    if folder:
        loaders, record = folder.loaders, start.card.encoder if start else folder.record
    else:
        encoder = _encoder(start, source, settings, setup.device)
        if settings.aligned and not start and encoder.record.rate:
            settings = forms.with_stride(settings, trained)
        progress = encoding if accelerator.is_main_process else lambda *_: None
        share = accelerator.process_index / accelerator.num_processes
        loaders = encode_all(trained + held, encoder, settings, workspace.project.cache, progress, share)
        record = encoder.record
        del encoder
    recipe = forms.recipe_for(settings, len(trained), request.recipe)
    return train(to_examples(trained, loaders), to_examples(held, loaders), start or settings, record, recipe, setup)


def score_checkpoint(
    truth: Path, source: str, encoder: str | None, device: str | None, out: Path | None, overlaps: bool, show: Progress
) -> Report:
    """Predict each pair of a label file as the paper does, and score that. `out` gets the authors' results file."""
    if truth.is_dir():
        raise UserError(f"{truth} is a folder. Give one of its label files, such as test.json.")
    data, detector = EgoMe(truth, overlaps), savax.load(source, device, encoder)
    cache = user_cache_path("crossview", appauthor=False)
    with ExitStack() as stack:
        draft = out and stack.enter_context(output_file(out))
        pairs, settings, predictions = data.pairs(), detector.card.settings, {}
        examples = to_examples(pairs, encode_all(pairs, detector.encoder, settings, cache, show))
        for done, each in enumerate(examples):
            show(done, len(examples), each.key)
            predictions[each.key] = detector.predict(each.demonstration(), each.imitation(), each.demo_steps)
        report = score_videos(data.videos.values(), predictions)
        if draft:
            json_stream.save(draft, savax_results.predictions_to_results(predictions))
    report.remarks.insert(0, f"Predicted by {detector.name}. {detector.card.caution}".rstrip())
    return report


def _require_consistent(request: Request) -> None:
    if request.checkpoint and request.settings:
        raise UserError(
            f"A checkpoint has its own settings. Leave out {', '.join(request.settings)}, or the checkpoint."
        )
    if request.settings.get("width", 16) % 16:
        raise UserError("The width must be a multiple of 16.")
    if request.features and (request.egome or request.encoder or request.allow_overlaps):
        raise UserError("--egome, --encoder and --allow-overlaps do not go with --features.")
    if request.rate is not None and not request.features:
        raise UserError("--rate needs --features.")


def _encoder(
    start: checkpoint.Checkpoint | None, source: str | Path | None, settings: Settings, device: str | None
) -> encoders.Encoder:
    if start:
        return encoders.encoder_for(start.card, start.path.parent, source, device)
    return encoders.Work(device) if settings.aligned and not source else encoders.open_encoder(source, device)


def _split(pairs: list[Labelled], seed: int) -> tuple[list[Labelled], list[Labelled]]:
    """Return (training, validation). Without a val split, a fifth of the takes is kept back."""
    usable = [pair for pair in pairs if pair.truth.steps]
    trained, held = ([pair for pair in usable if pair.split in splits] for splits in ((None, "train"), ("val",)))
    takes = len({pair.take for pair in trained})
    if takes < (1 if held else 2):
        raise UserError(
            "Too few timelines to train on: it takes accepted steps for at least 2 imitations outside the val and "
            f"test splits, so that one can be kept back to check the result (found {takes})."
        )
    if not held:
        trained, held = split_by_take(trained, seed=seed)
    if not any(step.wrong for pair in trained for step in pair.truth.steps):
        raise UserError("No step of the training timelines is wrong, so there is no error to learn from.")
    return trained, held
