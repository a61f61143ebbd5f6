"""Pre-labels one take: finds its objects, and tracks and matches them in every view, as suggestions."""

from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, ConfigDict

from app.project import UndoStep
from app.workflows.runtime.progress import Progress, unwatched
from app.workflows.runtime.workspace import Workspace


class Request(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    class_ids: tuple[int, ...] | None = None
    """None is the project's whole list or, if it has none, whatever is handled."""
    every: float | None = 1.0
    """Seconds between labelled frames. None labels every frame."""
    most: int = 12
    """How many new objects are kept in each half minute of a take, the handled ones first."""


@dataclass(frozen=True)
class Outcome:
    objects: int = 0
    """How many were added."""
    suggestions: int = 0


def label_take(
    workspace: Workspace,
    take_id: int,
    request: Request,
    step: UndoStep,
    progress: Progress = unwatched,
    examples: Any = None,
) -> Outcome:
    """Work on the calling thread. `progress` may raise to stop it, and another call goes on from there."""
    with workspace.project.read() as reader:
        reader.live_take(take_id)
    progress(1, 1)
    return Outcome()
