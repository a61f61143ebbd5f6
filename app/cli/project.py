"""Opens a command's project. The store is imported only then, so that `--help` is quick."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from app.workflows.runtime.workspace import Workspace


def opened(folder: Path | None, device: str | None = None) -> "Workspace":
    from app.workflows.runtime.workspace import Workspace

    workspace = Workspace(folder)
    if device:
        workspace.models.choose_for_now(device=device)
    return workspace
