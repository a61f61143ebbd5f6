"""Where a project's training works and writes."""

from itertools import count
from pathlib import Path

from app.workflows.runtime.workspace import Workspace
from model_zoo.runtime.training import Progress, Setup, holds_a_model
from model_zoo.runtime.weights import to_path


def set_up(workspace: Workspace, model: str, out: Path | None, progress: Progress, save_every: int) -> Setup:
    """Without `out`, use the project's first folder for this model that is new or holds a stopped training."""
    folders = (workspace.project.folder / "models" / f"{model}-{number}" for number in count(1))
    folder = to_path(out) if out else next(folder for folder in folders if not holds_a_model(folder))
    return Setup(folder, progress, save_every, workspace.models.choices.device)
