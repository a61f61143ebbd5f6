"""The actions that a simulated annotator needs, with Crossview and without.

An action is one click, drag or key press. Marks are only the clicks, boxes and strokes on the picture.
Looking is free, and so is having no mask where the object is hidden. Nobody types a name.
"""

import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from app.workflows.runtime.workspace import Workspace
from benchmarks.simulated import tasks
from benchmarks.simulated.page import DRAWING
from benchmarks.simulated.person import Effort, Help, label


def main(data: Path) -> None:
    print("| Takes | Masks | Help | Actions | Marks | In the second view | Brush strokes | Unfinished |")
    print("|---|---|---|---|---|---|---|---|")
    for name, takes, helps in plan(data):
        for help in helps:
            report(name, help, efforts(takes, help))


def plan(data: Path) -> Iterator[tuple[str, list[tasks.Task], list[Help]]]:
    for name, takes in tasks.pairs(data):
        yield name, takes, ["SAM alone", "Crossview"]
    yield "videos", list(tasks.videos(data)), ["SAM alone", "SAM and tracking", "Crossview"]


def efforts(takes: list[tasks.Task], help: Help) -> list[Effort]:
    with tempfile.TemporaryDirectory() as folder, Workspace(Path(folder)) as workspace:
        # Loading is not part of any wait.
        for load in (workspace.models.tracker, workspace.models.matcher, workspace.models.describer):
            load()
        return [label(workspace, take, help) for take in takes]


def report(name: str, help: Help, done: list[Effort]) -> None:
    actions = sum((effort.actions for effort in done), Counter[str]())
    figures = [actions.total(), sum(actions[kind] for kind in DRAWING), sum(effort.in_second_view for effort in done)]
    figures += [actions["brush"] + actions["erase"], sum(effort.unfinished for effort in done)]
    masks = sum(effort.masks for effort in done)
    print(f"| {name}: {len(done)} | {masks} | {help} | {' | '.join(map(str, figures))} |", flush=True)
