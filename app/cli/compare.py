"""`crossview compare`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from app.cli.options import DeviceOption, JsonOption


def compare(
    demonstration: Annotated[Path, typer.Argument(help="A video, or a folder of frames.")],
    imitation: Annotated[Path, typer.Argument(help="A video, or a folder of frames.")],
    detector: Annotated[str, typer.Option(help="zeroshot, savax, or auto: savax if there is a checkpoint.")] = "auto",
    checkpoint: Annotated[str | None, typer.Option(help="SAVA-X's weights.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Where to write the timeline.")] = None,
    device: DeviceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Find the steps that an imitation got right, got wrong, left out or added."""
    from app.workflows.compare.files import compare_files
    from app.workflows.runtime.console import bar

    with bar("Watching") as progress:
        timeline = compare_files(demonstration, imitation, detector, checkpoint, device, out, progress)
    if as_json:
        print(json.dumps(timeline.summary()))
        return
    print(f"{'Kind':<14}{'Score':<7}{'Imitation':<17}{'Demonstration':<17}Step")
    for step in timeline.steps:
        spans = _span(step.start, step.end), _span(step.demo_start, step.demo_end)
        print(f"{step.kind:<14}{step.error_score:<7.2f}{spans[0]:<17}{spans[1]:<17}{step.text}")
    print(f"Error score {timeline.error_score:.2f}, by {timeline.detector}. {timeline.note}".rstrip())


def _span(start: float | None, end: float | None) -> str:
    return "-" if start is None else f"{start:.1f}-{end:.1f} s"
