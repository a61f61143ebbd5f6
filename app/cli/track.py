"""`crossview track` and `crossview propagate`."""

from pathlib import Path
from typing import Annotated

import typer

from app.cli.options import DeviceOption, ProjectOption, SplitOption
from app.cli.project import tell
from app.errors import UserError
from app.workflows.runtime.console import bar, follow


def track(
    source: Annotated[Path, typer.Argument(metavar="VIDEO_OR_FOLDER")],
    mask: Annotated[Path, typer.Option(metavar="PNG", help="The first upright frame's mask. Each id is tracked.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write one PNG for every frame.")],
    checkpoint: Annotated[str | None, typer.Option(help="SAM 2.1's weights: a hub name or a folder.")] = None,
    device: DeviceOption = None,
) -> None:
    """Carry a mask through a video or a folder of frames."""

    from app.workflows.propagate import single_video

    with bar("Tracking") as progress:
        said = single_video.track(source, mask, out, checkpoint, device, progress)
    print(said)


def propagate(
    takes: Annotated[list[str] | None, typer.Argument(metavar="TAKE...", help="Their ids or names.")] = None,
    every_take: Annotated[bool, typer.Option("--all", help="Every take that has a mask.")] = False,
    split: SplitOption = None,
    objects: Annotated[
        list[str] | None, typer.Option("--object", help="An object's name or id; may be repeated. By default, all.")
    ] = None,
    every: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="Ego-Exo4D labels every 1. By default, every frame.")
    ] = None,
    start: Annotated[float | None, typer.Option(metavar="SECONDS", help="By default, the take's start.")] = None,
    end: Annotated[float | None, typer.Option(metavar="SECONDS", help="By default, the take's end.")] = None,
    project: ProjectOption = None,
) -> None:
    """Carry takes' masks through time and to their other views, as suggestions. Run it again to go on after a stop."""
    from app.workflows import propagate
    from app.workflows.propagate import many_takes
    from app.workflows.runtime.workspace import Workspace
    from app.workflows.takes import chosen_takes, find_objects

    if not (takes or every_take or split):
        raise UserError("Name the takes to propagate, or give --all or --split.")
    with Workspace(project) as workspace:
        take_ids = chosen_takes(workspace, takes or (), split)
        if len(takes or ()) == len(take_ids) == 1:
            ids = find_objects(workspace, take_ids[0], objects)
            print(follow(propagate.start(workspace, take_ids[0], ids, every, start, end)))
            return
        report = follow(many_takes.start(workspace, take_ids, objects or (), propagate.Schedule.of(every, start, end)))
    tell(report.lines(), report.failures)
