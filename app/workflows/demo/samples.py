"""The takes and the comparisons that a new project starts with."""

from pathlib import Path

import assets
from app.formats.step_lists import load_step_list
from app.project import Reader
from app.workflows.compare import library, procedures
from app.workflows.runtime.workspace import Workspace
from app.workflows.takes import create_take

FOLDER = Path(assets.__file__).parent
_SAMPLES = {
    "Sample: tidy table (photos)": ("tidy_table/wrist.jpg", "tidy_table/overhead.jpg"),
    "Sample: tidy table (video)": ("tidy_table/wrist.mp4", "tidy_table/overhead.mp4"),
    "Sample: blocks (video, three views)": ("blocks/wrist.mp4", "blocks/exo1.mp4", "blocks/exo2.mp4"),
    "Sample: shelf (photos)": ("shelf/left.jpg", "shelf/front.jpg"),
}
_LAST = "samples/last"
_COOKING_CREDIT = "Clips of several people from CaptainCook4D (Apache-2.0), cut together with two steps swapped."
_ROBOT_CREDIT = "From FlagOpen's Robo-Dopamine (Apache-2.0). The imitation is cut short."


def add_samples(workspace: Workspace, copy: bool = True) -> None:
    """Add them if the project has never had a take. Copies outlive this installation."""
    with workspace.project.read() as reader:
        if reader.takes(limit=1) or reader.takes(limit=1, removed=True):
            return
    for name, (ego, *exos) in _SAMPLES.items():
        create_take(workspace, name, FOLDER / ego, [FOLDER / exo for exo in exos], copy)
    demonstration, imitation = (FOLDER / f"cooking/{name}-cut-together.mp4" for name in ("demonstration", "imitation"))
    (cooking,) = library.create(workspace, demonstration, [imitation], "Sample: cooking (clips cut together)", copy)
    library.give_credit(workspace, cooking, _COOKING_CREDIT)
    procedures.give(workspace.acting_as("the sample"), cooking, load_step_list(FOLDER / "cooking/steps.txt"))
    demonstration, imitation = (FOLDER / f"imitation/{name}.mp4" for name in ("demonstration", "imitation"))
    (robot,) = library.create(workspace, demonstration, [imitation], "Sample: tidy table", copy)
    library.give_credit(workspace, robot, _ROBOT_CREDIT)
    with workspace.project.write() as writer:
        writer.set_setting(_LAST, writer.takes()[-1].id)


def are_all(reader: Reader) -> bool:
    """Say whether the project has the samples, and no take that came after them."""
    last = reader.setting(_LAST)
    return last is not None and reader.take_beside(last, forwards=True) is None
