"""Runs independent parts of a model's work side by side, where that is quicker."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from app.workflows.runtime.workspace import Workspace

Part = TypeVar("Part")
Result = TypeVar("Result")


def side_by_side(
    workspace: Workspace, work: Callable[[Part], Result], parts: Iterable[Part], parallel: bool = True
) -> Iterator[Result]:
    """Like `map`. `parallel` says whether the model can run in two threads at once."""
    from model_zoo.runtime.core_split import map_on_split_cores

    return map_on_split_cores(work, parts) if parallel and is_on_cpu(workspace) else map(work, parts)


def is_on_cpu(workspace: Workspace) -> bool:
    from model_zoo.runtime.devices import pick_device

    return pick_device(workspace.models.choices.device).type == "cpu"
