"""`crossview models`."""

import sys
from typing import Annotated

import typer

from app.cli.options import MATCHER_NAMES, DeviceOption, ProjectOption
from model_zoo.catalog import Entry

cli = typer.Typer(rich_markup_mode=None)
Names = Annotated[list[str] | None, typer.Argument(metavar="[MODEL]...", help="Hub names or folders.")]
Weights = Annotated[str | None, typer.Option(metavar="MODEL", help="A hub name, a folder, or `default`.")]


@cli.callback(invoke_without_command=True)
def models(context: typer.Context, project: ProjectOption = None) -> None:
    """List, fetch, check and choose models."""
    context.obj = project
    if context.invoked_subcommand:
        return
    from app.workflows.runtime import model_choices
    from app.workflows.runtime.workspace import Workspace

    with Workspace(project) as workspace:
        rows = [("Role", "Model", "Size", "Licence", "State")]
        rows += [(row.role, row.source, row.size, row.licence, row.state) for row in model_choices.listing(workspace)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        for row in rows:
            print("  ".join(map(str.ljust, row, widths)).rstrip())
        print(f"\n{model_choices.status(workspace)}")
        if offer := model_choices.offer(workspace):
            print(_how_to_accept(offer))


@cli.command()
def fetch(context: typer.Context, names: Names = None, project: ProjectOption = None) -> None:
    """Download models, or mend damaged ones. By default, all that the project needs to work offline."""
    from app.workflows.runtime import model_choices
    from app.workflows.runtime.workspace import Workspace

    if not names:
        with Workspace(project or context.obj) as workspace:
            if offer := model_choices.offer(workspace):
                if not sys.stdin.isatty():
                    print(_how_to_accept(offer), file=sys.stderr)
                elif typer.confirm(f"{model_choices.describe_offer(offer)} Download and use it?", err=True):
                    print(model_choices.download(offer.source))
            names = [name for name in model_choices.needed_offline(workspace) if not offer or name != offer.source]
    for name in names:
        print(model_choices.download(name))


def _how_to_accept(offer: Entry) -> str:
    from app.workflows.runtime.model_choices import describe_offer

    return f"{describe_offer(offer)} To use it, run `crossview models fetch {offer.source}`."


@cli.command()
def check(
    context: typer.Context, names: Names = None, project: ProjectOption = None, device: DeviceOption = None
) -> None:
    """Compare checksums, then load and run each model. By default, those that are in use or downloaded."""
    from app.errors import UserError
    from app.workflows.runtime import model_choices
    from app.workflows.runtime.workspace import Workspace
    from model_zoo import checks
    from model_zoo.runtime.devices import pick_device

    if not names:
        with Workspace(project or context.obj) as workspace:
            names = [row.source for row in model_choices.listing(workspace) if row.downloaded or row.in_use]
            device = device or workspace.models.choices.device
    pick_device(device)
    marks, failed = {True: "ok", False: "FAILED", None: ""}, []
    for name in names:
        print(name, flush=True)
        for finding in checks.check(name, device):
            print(f"  {marks[finding.passed]:<7}{finding.label}: {finding.detail}", flush=True)
            if finding.passed is False and name not in failed:
                failed.append(name)
    if failed:
        raise UserError(f"The check failed for {', '.join(failed)}.")


@cli.command()
def use(
    context: typer.Context,
    segmenter: Weights = None,
    features: Weights = None,
    describer: Weights = None,
    finder: Weights = None,
    objectrelator: Weights = None,
    detector: Annotated[str | None, typer.Option(metavar="DIR", help="A SAVA-X checkpoint, or `default`.")] = None,
    matcher: Annotated[str | None, typer.Option(help=f"{MATCHER_NAMES}.")] = None,
    device: Annotated[str | None, typer.Option(help="cpu, cuda, cuda:1, mps or `default`.")] = None,
    project: ProjectOption = None,
) -> None:
    """Choose a project's models. Nothing changes unless every new one loads."""
    from app.workflows.runtime import model_choices
    from app.workflows.runtime.workspace import Workspace

    entered = {key: value for key, value in context.params.items() if key != "project"}
    with Workspace(project or context.obj) as workspace:
        print(model_choices.use(workspace, entered))
        print(model_choices.status(workspace))
