"""Trains SAVA-X on EgoMe's files or on a project's corrected timelines, and scores a checkpoint on EgoMe's files."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from app.errors import UserError
from app.formats import json_stream, savax_results
from app.workflows.evaluate.egome_files import Report, score_videos
from app.workflows.runtime.output import output_file
from app.workflows.runtime.workspace import Workspace
from app.workflows.train.savax_data import EgoMe, Labelled, path_of, project_pairs, to_examples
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
    """Without it, the project's timelines."""
    allow_overlaps: bool = False
    encoder: str | None = None
    checkpoint: str | None = None
    """To train further. Without it, a new network is made with these `settings`."""
    settings: dict[str, Any] = field(default_factory=dict)
    recipe: Recipe = field(default_factory=Recipe)


def train_savax(
    workspace: Workspace, request: Request, setup: Setup, encoding: Progress, remark: Callable[[str], object]
) -> Outcome | None:
    """Of several processes, only the first reports and returns an outcome."""
    if request.checkpoint and request.settings:
        raise UserError(
            f"A checkpoint has its own settings. Leave out {', '.join(request.settings)}, or the checkpoint."
        )
    if request.settings.get("width", 16) % 16:
        raise UserError("The width must be a multiple of 16.")
    data = EgoMe(request.egome, request.allow_overlaps) if request.egome else None
    trained, held = _split(data.pairs() if data else project_pairs(workspace), request.recipe.seed)
    device = setup.device
    accelerator = make_accelerator(pick_device(device))
    for sentence in data.remarks if data and accelerator.is_main_process else ():
        remark(sentence)

    start = checkpoint.read(request.checkpoint) if request.checkpoint else None
    if start:
        settings = start.card.settings
        require_sound(settings)
        encoder = encoders.encoder_for(start.card, start.path.parent, request.encoder, device)
    else:
        encoder = encoders.open_encoder(request.encoder or (data.root if data and data.has_features else None), device)
        settings = Settings(feature_width=encoder.width_of(path_of(trained[0].imitation)), **request.settings)
    progress = encoding if accelerator.is_main_process else lambda *_: None
    share = accelerator.process_index / accelerator.num_processes
    examples = to_examples(trained + held, encoder, settings, workspace.project.cache, progress, share)
    parts, record = (examples[: len(trained)], examples[len(trained) :]), encoder.record
    del encoder
    return train(*parts, start or settings, record, request.recipe, setup)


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
        examples, predictions = to_examples(data.pairs(), detector.encoder, detector.card.settings, cache, show), {}
        for done, each in enumerate(examples):
            show(done, len(examples), each.key)
            reading = detector.read(each.demonstration(), each.imitation(), each.truth.duration)
            predictions[each.key] = reading.for_scoring()
        report = score_videos(data.videos.values(), predictions)
        if draft:
            json_stream.save(draft, savax_results.predictions_to_results(predictions))
    report.remarks.insert(0, f"Predicted by {detector.name}. {detector.card.caution}".rstrip())
    return report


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
