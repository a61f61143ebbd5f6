"""Fine-tunes ObjectRelator on a project's accepted masks."""

from pathlib import Path

from app.workflows.runtime.workspace import Workspace
from app.workflows.takes.pairs import project_pairs
from app.workflows.train.folders import run_folder
from model_zoo.objectrelator.checkpoint import WEIGHTS
from model_zoo.objectrelator.files import DEFAULT
from model_zoo.objectrelator.training.loop import Outcome, train
from model_zoo.objectrelator.training.recipe import Recipe
from model_zoo.runtime.training import Progress


def train_objectrelator(
    workspace: Workspace, checkpoint: str | None, out: Path | None, recipe: Recipe, progress: Progress, save_every: int
) -> Outcome | None:
    """Start from `checkpoint` or the project's choice. Without `out`, a stopped run's folder is found again."""
    choices = workspace.models.choices
    folder = run_folder(workspace, out, "objectrelator", WEIGHTS)
    source = checkpoint or choices.objectrelator or DEFAULT
    return train(project_pairs(workspace), source, folder, recipe, progress, save_every, choices.device)
