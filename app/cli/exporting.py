"""`crossview export`."""

from pathlib import Path
from typing import Annotated

import typer

from app.cli.options import ProjectOption
from app.workflows.runtime.console import follow


def export(
    out: Annotated[Path, typer.Argument(help="A folder, a .zip or, for coco, challenge, egome and mp4, one file.")],
    format: Annotated[
        str, typer.Option(help="coco, png, egoexo4d, challenge, objectrelator, mp4, egome or timelines.")
    ] = "coco",
    take: Annotated[
        list[str] | None, typer.Option(help="A take's name or id; may be repeated. By default, all.")
    ] = None,
    suggestions: Annotated[bool, typer.Option("--suggestions", help="Also masks that nobody has accepted.")] = False,
    pictures: Annotated[
        bool | None, typer.Option(help="Write the labelled frames too, as a folder or a .zip does by default.")
    ] = None,
    partial: Annotated[
        bool, typer.Option("--partial", help="For coco and png: also list frames where an object is only suggested.")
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
        job = workspace.jobs.start(
            "Exporting",
            lambda job: exporting.export(workspace, *choices, job.progress, run, partial=partial, replace=replace),
        )
        summary = follow(job)
    print(*summary.lines(), f"See {summary.path}", sep="\n")
