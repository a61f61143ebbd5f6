"""`crossview backup` and `crossview restore`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from app.cli.options import ProjectOption
from app.workflows.runtime.console import bar


def backup(
    out: Annotated[Path, typer.Argument(help="A new .zip, or a folder to write a dated one in.")],
    project: ProjectOption = None,
) -> None:
    """Copy a project into one file. It is safe while the project is served."""
    from app.project import default_folder
    from app.workflows.exporting.backup import back_up

    with bar("Backing up") as progress:
        outcome = back_up(project or default_folder(), out, progress)
    sys.stderr.writelines(f"{line}\n" for line in outcome.notes())
    print(f"Backed up {outcome} to {outcome.path}")


def restore(
    file: Annotated[Path, typer.Argument(help="A .zip that `crossview backup` wrote.")], project: ProjectOption = None
) -> None:
    """Make a project from a backup, in a new or empty folder."""
    from app.project import default_folder
    from app.workflows.exporting import backup

    with bar("Restoring") as progress:
        outcome = backup.restore(file, project or default_folder(), progress)
    sys.stderr.writelines(f"{line}\n" for line in outcome.notes())
    print(f"Restored {outcome} to {outcome.path}")
