"""`crossview compare`."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.options import DeviceOption, JsonOption
from app.errors import UserError

if TYPE_CHECKING:
    from model_zoo.imitation import Pin, Timeline

_RECORDING = "A video, a folder of frames, or stored features (.npz or .npy)."
_STEPS = "The demonstration's steps: CSV with start, end and text, WebVTT, or a line of text for each."
_PIN = "Two moments that answer each other, such as 12.5=1:05. Repeat it for more."
_DESCRIBE = "Have a language model name the steps that have no text. It is a large download."
_EXAMPLE = "Another performance of the procedure. Repeat it for more."
_EXAMPLE_STEPS = "Each example's step list or corrected timeline. By default, the .csv of its name."


def compare(
    demonstration: Annotated[Path, typer.Argument(help=_RECORDING)],
    imitation: Annotated[Path, typer.Argument(help=_RECORDING)],
    steps: Annotated[Path | None, typer.Option(metavar="FILE", help=_STEPS)] = None,
    pin: Annotated[list[str] | None, typer.Option(metavar="DEMO=IMITATION", help=_PIN)] = None,
    example: Annotated[list[Path] | None, typer.Option(metavar="PATH", help=_EXAMPLE)] = None,
    example_steps: Annotated[list[Path] | None, typer.Option(metavar="FILE", help=_EXAMPLE_STEPS)] = None,
    rate: Annotated[float | None, typer.Option(help="Rows a second in stored features: 1 by default.")] = None,
    describe: Annotated[bool, typer.Option("--describe", help=_DESCRIBE)] = False,
    detector: Annotated[str, typer.Option(help="zeroshot, savax, or auto: savax if there is a checkpoint.")] = "auto",
    checkpoint: Annotated[str | None, typer.Option(help="SAVA-X's weights.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Where to write the timeline.")] = None,
    device: DeviceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Find the steps that an imitation got right, got wrong, left out or added."""
    from app.workflows.compare.files import Request, compare_files
    from app.workflows.runtime.console import bar

    pins, examples = [_to_pin(text) for text in pin or ()], _paired(example or [], example_steps or [])
    request = Request(demonstration, imitation, steps or (), pins, examples, rate, describe)
    with bar("Watching") as progress:
        timeline = compare_files(request, detector, checkpoint, device, out, progress)
    if not as_json:
        _print_table(timeline)
        return
    print(json.dumps(timeline.summary()))
    if timeline.note:
        print(timeline.note, file=sys.stderr)


def _to_pin(text: str) -> "Pin":
    from app.formats.step_lists.times import to_seconds
    from model_zoo.imitation import Pin

    demo_time, time = (to_seconds(part.strip(), "--pin") for part in text.partition("=")[::2])
    if demo_time is None or time is None:
        raise UserError(f"--pin takes a time in each video, the demonstration first, as 12.5=1:05, not {text!r}.")
    return Pin(time, demo_time)


def _paired(recordings: list[Path], lists: list[Path]) -> list[tuple[Path, Path]]:
    if lists and len(lists) != len(recordings):
        raise UserError("Give --example-steps once for each --example, or not at all.")
    return list(zip(recordings, lists or [path.parent / f"{path.stem}.csv" for path in recordings], strict=True))


def _print_table(timeline: "Timeline") -> None:
    print(f"{'Kind':<14}{'Score':<7}{'Imitation':<18}{'Demonstration':<18}Step")
    for step in timeline.steps:
        spans = _span(step.start, step.end), _span(step.demo_start, step.demo_end)
        words = f"{step.text} | {step.evidence.reason}" if step.evidence and step.kind != "ok" else step.text
        print(f"{step.kind:<14}{step.error_score:<7.2f}{spans[0]:<18}{spans[1]:<18}{words}")
    print(f"Error score {timeline.error_score:.2f}, by {timeline.detector}. {timeline.note}".rstrip())


def _span(start: float | None, end: float | None) -> str:
    return "-" if start is None else f"{start:.1f}-{end:.1f} s"
