"""Where a training run writes."""

from itertools import count
from pathlib import Path

from app.workflows.runtime.workspace import Workspace
from model_zoo.runtime.weights import to_path


def run_folder(workspace: Workspace, out: Path | None, model: str, result: str) -> Path:
    """Return `out`, or the project's first folder for this model without the file `result`: a stopped run's, or new."""
    folders = (workspace.project.folder / "models" / f"{model}-{number}" for number in count(1))
    return to_path(out) if out else next(folder for folder in folders if not (folder / result).exists())
