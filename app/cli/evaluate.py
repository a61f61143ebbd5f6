"""`crossview evaluate`: scores predictions against the truth."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from app.cli.options import DeviceOption, EncoderOption, JsonOption, OverlapsOption, ProjectOption
from app.errors import UserError
from app.workflows.runtime.console import counter

_SOURCES = "Give either --run, or --truth with one of --predictions and --checkpoint."


def evaluate(
    run: Annotated[str | None, typer.Option(metavar="NAME", help="Score a run against the project's masks.")] = None,
    against: Annotated[str | None, typer.Option(metavar="NAME", help="Compare it with another run.")] = None,
    by: Annotated[
        list[str] | None, typer.Option(help="Break masks' scores down: scenario, take, camera, object or size.")
    ] = None,
    truth: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The challenge's ground truth, or EgoMe's labels.")
    ] = None,
    predictions: Annotated[Path | None, typer.Option(metavar="FILE", help="A submission, or SAVA-X's results.")] = None,
    checkpoint: Annotated[str | None, typer.Option(help="Predict with this SAVA-X instead.")] = None,
    encoder: EncoderOption = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Save the checkpoint's predictions.")] = None,
    allow_overlaps: OverlapsOption = False,
    device: DeviceOption = None,
    as_json: JsonOption = False,
    project: ProjectOption = None,
) -> None:
    """Score predictions against the truth. What the files hold decides the measures."""
    from app.workflows.evaluate import egome_files

    if truth is None:
        if predictions or checkpoint:
            raise UserError(_SOURCES)
        _masks(None, project, run, against, by or [], as_json)
        return
    if run or against or bool(predictions) == bool(checkpoint):
        raise UserError(_SOURCES)
    if checkpoint:
        from app.workflows.train.savax import score_checkpoint

        with counter("Predicting", "video") as show:
            report = score_checkpoint(truth, checkpoint, encoder, device, out, allow_overlaps, show)
    elif predictions is None or encoder or out:
        raise UserError("Give either --predictions, or --checkpoint with its --encoder and --out.")
    elif egome_files.holds_timelines(truth):
        report = egome_files.score_files(truth, predictions, allow_overlaps)
    else:
        _masks((truth, predictions), project, run, against, by or [], as_json)
        return
    print(json.dumps(report.summary()) if as_json else report)


def _masks(
    files: tuple[Path, Path] | None,
    project: Path | None,
    run: str | None,
    against: str | None,
    by: list[str],
    as_json: bool,
) -> None:
    from app.workflows.evaluate import challenge_files, run_report
    from app.workflows.runtime.workspace import Workspace

    columns = run_report.breakdown_columns(by)  # A mistake is told before the scoring, which can be long.
    if files:
        found = run_report.Evaluation(*challenge_files.score_files(*files))
    else:
        with Workspace(project) as workspace:
            found = run_report.of_run(workspace, run, against)
    if as_json:
        print(json.dumps(found.official() | ({"details": found.details(columns)} if by or against else {})))
    else:
        print(*found.lines(columns), sep="\n")
    for remark in found.all_remarks():
        print(remark, file=sys.stderr if as_json else sys.stdout)
