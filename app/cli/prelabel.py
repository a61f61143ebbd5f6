"""`crossview prelabel`."""

from typing import Annotated

import typer

from app.cli.options import DeviceOption, ProjectOption, RayOption, SplitOption
from app.cli.project import opened, tell
from app.workflows.runtime.console import counter, follow


def prelabel(
    takes: Annotated[list[str] | None, typer.Argument(metavar="[TAKE]...", help="By default, all.")] = None,
    split: SplitOption = None,
    classes: Annotated[list[str] | None, typer.Option("--class", help="Only this class; may be repeated.")] = None,
    every: Annotated[float, typer.Option(metavar="SECONDS", help="Between labelled frames. 0 is every frame.")] = 1,
    most: Annotated[int, typer.Option(metavar="N", help="Objects to find in each half minute.")] = 8,
    find: Annotated[
        bool | None, typer.Option(help="Look for objects. By default, except in takes that came with boxes or points.")
    ] = None,
    again: Annotated[bool, typer.Option("--again", help="Also takes that are pre-labelled or done.")] = False,
    ray: RayOption = None,
    device: DeviceOption = None,
    project: ProjectOption = None,
) -> None:
    """Find objects, and suggest their masks in every view. Run it again to go on after a stop."""
    from app.workflows import prelabel
    from app.workflows.takes import chosen_takes

    options, report = prelabel.Options(classes or (), every or None, most, find, again, ray), prelabel.Report()
    with opened(project, device) as workspace, counter("Pre-labelling", "%") as show:

        def progress(done: float, total: float | None) -> None:
            if total:
                show(round(100 * done / total), 100, report.so_far())

        follow(prelabel.start(workspace, chosen_takes(workspace, takes or (), split), options, report), progress)
    tell(report.lines(), report.failures)
