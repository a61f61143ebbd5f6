"""`crossview train`: turns a project's corrections into a better matcher or detector."""

import shlex
import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from app.cli.options import EncoderOption, OverlapsOption, ProjectOption
from app.cli.project import opened
from app.errors import UserError
from app.workflows.runtime.console import counter, follow
from model_zoo.registry import DETECTORS, MATCHERS

if TYPE_CHECKING:
    from app.workflows.runtime.workspace import Workspace

Trainee = StrEnum("Trainee", ["auto", *(kind.name for kind in MATCHERS.added.values() if kind.training)])  # type: ignore[misc]
Direction = StrEnum("Direction", "joint ego2exo exo2ego")
Detector = StrEnum("Detector", [kind.name for kind in DETECTORS if kind.training])  # type: ignore[misc]
Fusion = StrEnum("Fusion", "bi exo2ego ego2exo mean ego_only")


def train(
    project: ProjectOption = None,
    device: Annotated[str | None, typer.Option(help="cpu, cuda, cuda:1 or mps. By default, the project's.")] = None,
    matcher: Annotated[
        Trainee, typer.Option(help="auto is the matcher in use, or objectrelator if one of its options is given.")
    ] = Trainee("auto"),  # noqa: B008
    undo: Annotated[bool, typer.Option("--undo", help="Go back to zeroshot's previous adapter.")] = False,
    checkpoint: Annotated[
        str | None,
        typer.Option(help="A hub name or folder to start from. Default: the project's ObjectRelator, or a new SAVA-X."),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The new checkpoint's folder. Default: under the project's models/."),
    ] = None,
    direction: Annotated[Direction | None, typer.Option(help="Default: joint, which is both.")] = None,
    stage: Annotated[int | None, typer.Option(min=1, max=2, help="Only stage 1 (MCFuse) or 2 (all but Swin).")] = None,
    epochs: Annotated[int | None, typer.Option(min=1, help="Default: 3 a stage if joint, else 4; SAVA-X 50.")] = None,
    batch_size: Annotated[int | None, typer.Option(min=1, help="Pairs a process and step: 12; SAVA-X 16.")] = None,
    learning_rate: Annotated[float | None, typer.Option(min=1e-9, max=1, help="The peak: 6e-5; SAVA-X 1e-4.")] = None,
    mcfuse: Annotated[bool | None, typer.Option(help="Fuse the text into the object's embedding. Default: on.")] = None,
    xobjalign: Annotated[bool | None, typer.Option(help="Pull both views' embeddings together. Default: on.")] = None,
    seed: Annotated[int | None, typer.Option(min=0, help="Decides the order and the takes kept back.")] = None,
    save_every: Annotated[int, typer.Option(min=1, metavar="STEPS", help="How often to save for resuming.")] = 200,
    detector: Annotated[
        Detector | None, typer.Option(help="Train this on timelines. The rest are its options.")
    ] = None,
    egome: Annotated[Path | None, typer.Option(help="EgoMe's folder or label file, in place of the project.")] = None,
    features: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Stored features with step lists, in place of the project.")
    ] = None,
    rate: Annotated[float | None, typer.Option(help="Their rows a second. Default: 1.")] = None,
    aligned: Annotated[
        bool | None, typer.Option(help="Judge the steps that the alignment finds. Default: if the videos are long.")
    ] = None,
    allow_overlaps: OverlapsOption = False,
    encoder: EncoderOption = None,
    error_weight: Annotated[float | None, typer.Option(min=0, help="Of the two error losses. Default: 1.")] = None,
    width: Annotated[int | None, typer.Option(min=16, max=2048, help="The network's: 512; aligned, 32.")] = None,
    sampler: Annotated[bool | None, typer.Option(help="Adaptive sampling. Default: on.")] = None,
    keep: Annotated[float | None, typer.Option(min=0.01, max=1, help="The share sampled. Default: 0.9.")] = None,
    view_embedding: Annotated[bool | None, typer.Option(help="Scene-adaptive view embedding. Default: on.")] = None,
    view_levels: Annotated[bool | None, typer.Option(help="The same at every time scale. Default: on.")] = None,
    dictionary: Annotated[int | None, typer.Option(min=2, max=4096, help="Its entries. Default: 64.")] = None,
    fusion: Annotated[Fusion | None, typer.Option(help="How the two videos are joined. Default: bi.")] = None,
) -> None:
    """Train a matcher on accepted masks, or a detector on timelines. Repeat the command to resume it."""
    common = _given(epochs=epochs, batch_size=batch_size, learning_rate=learning_rate, seed=seed)
    recipe = _given(
        direction=direction and direction.value, stages=stage and (stage,), mcfuse=mcfuse, xobjalign=xobjalign
    )
    settings = _given(aligned=aligned, width=width, sampler=sampler, keep=keep, fusion=fusion and fusion.value)
    settings |= _given(view_embedding=view_embedding, view_levels=view_levels, dictionary=dictionary)
    data = _given(egome=egome, features=features, rate=rate, encoder=encoder, allow_overlaps=allow_overlaps or None)
    errors = _given(error_weight=error_weight)
    if detector:
        if recipe or undo or matcher != "auto":
            raise UserError("--matcher, --undo, --direction, --stage, --mcfuse and --xobjalign are not for a detector.")
        with opened(project, device) as workspace:
            request = data | {"settings": settings, "checkpoint": checkpoint}
            _train_savax(workspace, request, common | errors, out, save_every)
        return
    if stray := next(iter(data | errors | settings), None):
        raise UserError(f"--{stray.replace('_', '-')} needs --detector savax.")

    recipe |= common
    asked = set() if matcher == "auto" else {MATCHERS.get(matcher).training}
    asked |= {"weights"} if recipe or checkpoint or out else set()
    asked |= {"head"} if undo else set()
    if len(asked) > 1:
        raise UserError("--undo is for the zeroshot matcher, and the other training options are for objectrelator.")

    with opened(project, device) as workspace:
        fitted = asked.pop() if asked else MATCHERS.get(workspace.models.matcher_in_use()[0]).training
        if fitted is None:
            raise UserError("The matcher in use is a plug-in, which Crossview cannot train. Name another: --matcher.")
        if fitted == "weights":
            _fine_tune(workspace, checkpoint, out, recipe, save_every)
        else:
            from app.workflows.train import zeroshot

            print(zeroshot.undo(workspace) if undo else follow(zeroshot.start(workspace)))


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _train_savax(
    workspace: "Workspace", request: dict[str, Any], recipe: dict[str, Any], out: Path | None, save_every: int
) -> None:
    from app.workflows.train.savax import Request, train_savax
    from app.workflows.train.setup import set_up

    with counter("Training", "step") as training, counter("Encoding", "video") as encoding:
        setup = set_up(workspace, "savax", out, training, save_every)
        asked = Request(**request, recipe=recipe)
        outcome = train_savax(workspace, asked, setup, encoding, lambda remark: print(remark, file=sys.stderr))
    if outcome is None:
        return
    scores, found = outcome.scores, outcome.validation
    print(
        f"Trained on {outcome.training_pairs} pairs. Epoch {outcome.best_epoch} and loss.html are in {outcome.folder}."
    )
    auprc = "undefined" if found.mean_auprc is None else f"{found.mean_auprc:.1%} (chance {found.chance:.1%})"
    print(
        f"On {scores.videos} unseen pairs with {scores.error_steps} wrong steps: "
        f"mean error AUPRC {auprc}, tIoU {scores.tiou:.1%}."
    )
    if found.convincing and "features" in request:
        print("To use it: crossview compare A.npz B.npz --checkpoint", shlex.quote(str(outcome.folder.absolute())))
    elif found.convincing:
        options = ["--detector", outcome.folder.absolute(), "--project", workspace.project.folder]
        print("To use it: crossview models use", shlex.join(map(str, options)))
    else:
        print("That does not show that it finds errors better than chance. Label more imitations, or use zeroshot.")


def _fine_tune(
    workspace: "Workspace", checkpoint: str | None, out: Path | None, recipe: dict[str, Any], save_every: int
) -> None:
    from app.workflows.train.objectrelator import Recipe, train_objectrelator
    from app.workflows.train.setup import set_up

    with counter("Training", "step") as show:
        setup = set_up(workspace, "objectrelator", out, show, save_every)
        outcome = train_objectrelator(workspace, checkpoint, Recipe(**recipe), setup)
    if outcome is None:
        return
    print(f"Trained on {outcome.training_pairs} pairs. The checkpoint and loss.html are in {outcome.folder}.")
    print(
        f"Mean IoU on {outcome.validation_pairs} pairs from unseen takes: "
        f"{outcome.iou_before:.1%} before, {outcome.iou_after:.1%} after."
    )
    if outcome.iou_after > outcome.iou_before:
        options = ["--objectrelator", outcome.folder.absolute(), "--project", workspace.project.folder]
        print("To use it: crossview models use --matcher objectrelator", shlex.join(map(str, options)))
    else:
        print("That is no better, so keep the checkpoint that you have.")
