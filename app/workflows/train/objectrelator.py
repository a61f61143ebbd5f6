"""Fine-tunes ObjectRelator on a project's accepted masks."""

from app.workflows.runtime.workspace import Workspace
from app.workflows.takes.pairs import project_pairs
from model_zoo.objectrelator.files import DEFAULT
from model_zoo.objectrelator.training.loop import Outcome, train
from model_zoo.objectrelator.training.recipe import Recipe
from model_zoo.runtime.training import Setup


def train_objectrelator(workspace: Workspace, checkpoint: str | None, recipe: Recipe, setup: Setup) -> Outcome | None:
    """Start from `checkpoint` or the project's choice."""
    source = checkpoint or workspace.models.choices.objectrelator or DEFAULT
    return train(project_pairs(workspace), source, recipe, setup)
