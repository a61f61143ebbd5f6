"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from app.errors import UserError
from model_zoo.kinds import AUTO
from model_zoo.registry import MATCHERS

ProjectOption = Annotated[
    Path | None,
    typer.Option("--project", metavar="DIR", help="The project folder. By default, one in your data folder."),
]
DeviceOption = Annotated[str | None, typer.Option(help="cpu, cuda, cuda:1 or mps. By default, the best at hand.")]
MATCHER_NAMES = ", ".join([AUTO, *MATCHERS.added, "an installed plug-in"])
SplitOption = Annotated[str | None, typer.Option("--split", help="Only the takes of train, val, test or none.")]
RayOption = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Spread the work: local, or a cluster.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print only JSON.")]
EncoderOption = Annotated[
    str | None,
    typer.Option(help="SAVA-X's clip encoder: TSP's weights file, a folder of .npy features, or a DINOv2's name."),
]
OverlapsOption = Annotated[bool, typer.Option("--allow-overlaps", help="Take true steps that overlap as they are.")]


def lists_by_default(group: typer.Typer, listing: Callable[..., None]) -> None:
    """Have a group of commands run `listing` when it is given none."""

    @group.callback(invoke_without_command=True)
    def default(context: typer.Context, project: ProjectOption = None, as_json: JsonOption = False) -> None:
        if context.invoked_subcommand is None:
            listing(project=project, as_json=as_json)
        elif project or as_json:
            command = f"crossview {context.info_name} {context.invoked_subcommand}"
            raise UserError(f"Put the options after the command: {command} --project DIR")
