"""`crossview track` and `crossview propagate`."""

from pathlib import Path
from typing import Annotated

import typer

from app.cli.options import DeviceOption, ProjectOption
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
    take: Annotated[str, typer.Argument(help="Its id or its name.")],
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
    """Carry a take's masks through time and to its other views, as suggestions. Run it again to go on after a stop."""
    from app.workflows import propagate
    from app.workflows.runtime.workspace import Workspace
    from app.workflows.takes import find_objects, find_take

    with Workspace(project) as workspace:
        take_id = find_take(workspace, take).take.id
        ids = find_objects(workspace, take_id, objects)
        print(follow(propagate.start(workspace, take_id, ids, every, start, end)))
