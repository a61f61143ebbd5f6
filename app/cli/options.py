"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from model_zoo.kinds import AUTO
from model_zoo.registry import MATCHERS

ProjectOption = Annotated[
    Path | None,
    typer.Option("--project", metavar="DIR", help="The project folder. By default, one in your data folder."),
]
DeviceOption = Annotated[str | None, typer.Option(help="cpu, cuda, cuda:1 or mps. By default, the best at hand.")]
MATCHER_NAMES = ", ".join([AUTO, *MATCHERS.added, "an installed plug-in"])
JsonOption = Annotated[bool, typer.Option("--json", help="Print only JSON.")]
EncoderOption = Annotated[
    str | None,
    typer.Option(help="SAVA-X's clip encoder: TSP's weights file, a folder of .npy features, or a DINOv2's name."),
]
OverlapsOption = Annotated[bool, typer.Option("--allow-overlaps", help="Take true steps that overlap as they are.")]
