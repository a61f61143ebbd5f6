"""The actions that a simulated annotator needs on whole takes of people, with Crossview and with no matcher.

`effort` says what an action is, and `simulated.reviewer` how the person works. There are two rules: an IoU of 0.85, and
the same but that a mask with an IoU of 0.5 or more is forgiven its errors within a pixel of the true outline.
"""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from app.workflows.runtime.workspace import Workspace
from app.workflows.takes import find_take
from benchmarks import release
from benchmarks.simulated.person import Effort, Help
from benchmarks.simulated.reviewer import review
from benchmarks.takes.truth import NAMES, Take
from benchmarks.whole_takes import create_project

RULES = {"within a pixel": True, "IoU 0.85": False}
HELPS: tuple[Help, Help] = "SAM and tracking", "Crossview"


def main(data: Path, names: Sequence[str] = NAMES, rules: Sequence[str] = tuple(RULES)) -> None:
    takes = [Take(data, name) for name in names]
    print("| Rule | Take | Help | Actions | Spent on | Unfinished |\n|---|---|---|---|---|---|")
    for rule in rules:
        totals = dict.fromkeys(HELPS, 0)
        for take in takes:
            for help in HELPS:
                done = effort(take, help, RULES[rule])
                totals[help] += done.actions.total()
                causes = ", ".join(f"{cause} {count}" for cause, count in done.causes.most_common())
                cells = rule, take.name, help, done.actions.total(), causes, f"{done.unfinished} of {done.masks}"
                print(f"| {' | '.join(map(str, cells))} |", flush=True)
        baseline, ours = totals.values()
        print(f"| {rule} | All | Crossview | {ours} of {baseline}: {ours / baseline:.0%} | | |")


def effort(take: Take, help: Help, forgiving: bool) -> Effort:
    with tempfile.TemporaryDirectory() as folder, unlabelled(take, Path(folder, take.name)) as workspace:
        return review(workspace, find_take(workspace, take.name).take.id, take, help, forgiving)


@contextmanager
def unlabelled(take: Take, project: Path) -> Iterator[Workspace]:
    """Yield a project with the take, and none of the objects that it may come with."""
    create_project(release.HERE, take, project)
    with Workspace(project) as workspace:
        take_id = find_take(workspace, take.name).take.id
        with workspace.project.write() as writer:
            step = writer.begin_step(take_id, "benchmark", "deletion")
            writer.put(step, [(place, None) for place, _ in list(writer.annotations(take_id))])
            for thing in writer.objects(take_id):
                writer.edit_object(step, thing.id, deleted=True)
        yield workspace
