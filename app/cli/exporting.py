"""`crossview export`."""

from pathlib import Path
from typing import Annotated

import typer

from app.cli.options import ProjectOption
from app.workflows.runtime.console import follow

_FORMATS = "coco, yolo, davis, png, egoexo4d, challenge, objectrelator, mp4, egome or timelines."


def export(
    out: Annotated[Path, typer.Argument(help="A folder, a .zip or, for coco, challenge, egome and mp4, one file.")],
    format: Annotated[str, typer.Option(help=_FORMATS)] = "coco",
    take: Annotated[
        list[str] | None, typer.Option(help="A take's name or id; may be repeated. By default, all.")
    ] = None,
    classes: Annotated[list[str] | None, typer.Option("--class", help="Only this class; may be repeated.")] = None,
    split: Annotated[list[str] | None, typer.Option(help="Only train, val, test or none; may be repeated.")] = None,
    status: Annotated[
        list[str] | None, typer.Option(help="Only to-do, in-progress, done or reviewed takes; may be repeated.")
    ] = None,
    polygons: Annotated[bool, typer.Option("--polygons", help="For COCO: polygons in place of RLE.")] = False,
    suggestions: Annotated[
        bool, typer.Option("--suggestions", help="Also masks and classes that nobody has accepted.")
    ] = False,
    pictures: Annotated[
        bool | None, typer.Option(help="Write the labelled frames too, as a folder or a .zip does by default.")
    ] = None,
    partial: Annotated[
        bool, typer.Option("--partial", help="Also list frames where an object is only suggested or unclassed.")
    ] = False,
    replace: Annotated[
        bool, typer.Option("--replace", help="Let an earlier export in OUT lose the takes that this one lacks.")
    ] = False,
    run: Annotated[
        str | None, typer.Option(metavar="NAME", help="With challenge: write this run's submission.")
    ] = None,
    project: ProjectOption = None,
) -> None:
    """Write accepted masks in another tool's format."""
    from app.workflows import exporting
    from app.workflows.runtime.workspace import Workspace
    from app.workflows.takes import find_take

    with Workspace(project) as workspace:
        ids = [find_take(workspace, name).take.id for name in take] if take else None
        choices = out, format.lower(), ids, suggestions, pictures
        only = exporting.Filter(classes or (), split or (), status or ())
        job = workspace.jobs.start(
            "Exporting",
            lambda job: exporting.export(
                workspace, *choices, job.progress, run, partial=partial, replace=replace, polygons=polygons, only=only
            ),
        )
        summary = follow(job)
    print(*summary.lines(), f"See {summary.path}", sep="\n")
