"""Opens a command's project, and reports on it. The store is imported only then, so that `--help` is quick."""

from pathlib import Path
from typing import TYPE_CHECKING

from app.errors import UserError

if TYPE_CHECKING:
    from app.workflows.runtime.workspace import Workspace


def opened(folder: Path | None, device: str | None = None) -> "Workspace":
    from app.workflows.runtime.workspace import Workspace

    workspace = Workspace(folder)
    if device:
        workspace.models.choose_for_now(device=device)
    return workspace


def tell(lines: list[str], failures: list[str]) -> None:
    """Print what a job over many takes did, and fail if it had to skip some."""
    print(*lines, sep="\n")
    if failures:
        raise UserError(f"{failures[0]} Put that right, and give the same command to go on.")
