"""`crossview import`."""

from pathlib import Path
from typing import Annotated

import typer

from app.cli.options import ProjectOption
from app.errors import UserError
from app.workflows.runtime.console import follow


def import_(
    path: Annotated[Path, typer.Argument(help="A folder, a zip archive, a file of labels, a video or a picture.")],
    media: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where the pictures or videos are, if not with the labels.")
    ] = None,
    fps: Annotated[float | None, typer.Option(help="The rate of plain folders of frames. By default, 30.")] = None,
    skip_bad_labels: Annotated[
        bool, typer.Option("--skip-bad-labels", help="Leave out a bad label, not its whole take.")
    ] = False,
    classes: Annotated[
        bool, typer.Option("--classes", help="Add all the labels' classes to the project's list, or start one.")
    ] = False,
    take: Annotated[
        str | None, typer.Option(metavar="NAME", help="Add PNG masks to this take; PATH needs no footage.")
    ] = None,
    run: Annotated[str | None, typer.Option(metavar="NAME", help="For predictions: the run's name.")] = None,
    ids: Annotated[Path | None, typer.Option(metavar="FILE", help="For COCO results: the export they answer.")] = None,
    project: ProjectOption = None,
) -> None:
    """Add takes and masks: Ego-Exo4D, EgoMe, COCO, YOLO, LabelMe, VISOR, PNG masks, plain footage, or predictions."""
    from app.formats.challenge import holds_predictions
    from app.workflows.importing import Importer
    from app.workflows.runtime.workspace import Workspace
    from app.workflows.takes import find_take

    with Workspace(project) as workspace:
        if run or ids or (path.is_file() and holds_predictions(path)):
            from app.workflows.importing.imported_runs import import_run

            name = run or path.stem
            job = workspace.jobs.start("Importing", lambda job: import_run(workspace, path, name, ids, job.progress))
            print(follow(job))
            return
        take_id = find_take(workspace, take).take.id if take else None
        importer = Importer(workspace, media, fps, skip_bad_labels, take_id, classes)
        report = follow(workspace.jobs.start("Importing", lambda job: importer.from_path(path, job.progress)))
    print(*report.lines(), sep="\n")
    if report.failed:
        raise UserError(report.failures[0] + (f" ({report.failed - 1:,} more were skipped.)" * (report.failed > 1)))
