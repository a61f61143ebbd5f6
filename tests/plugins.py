"""Other people's matchers, as files in a folder."""

import re
import sys
from pathlib import Path

import numpy as np
import pytest

from app.masks.rle import mask_to_rle
from app.project import Annotation, How, Place, State
from app.project.runs import Runs
from app.workflows.takes import create_take
from model_zoo.registry import MATCHERS
from tests.media_files import write_picture
from tests.scenes import square

PAGE = (Path(__file__).parents[1] / "docs/plugins.md").read_text(encoding="utf-8")
EXAMPLE = re.findall(r"```python\n(.*?)```", PAGE, re.S)[0]
NAME = "colours:Colours"
SPY = "open('imported', 'w').close()\n" + EXAMPLE
"""Leaves a file behind when it is imported."""
IN_EGO, IN_EXO = square((64, 96), 10, 10, 20), square((80, 120), 70, 40, 16)
EGO, EXO = (np.where(mask[..., None], np.uint8([220, 30, 30]), np.uint8(90)) for mask in (IN_EGO, IN_EXO))


@pytest.fixture
def plugins(tmp_path, monkeypatch):
    """The current folder, with the example of the docs and its pictures. What the test imports from it is forgotten."""
    folder = tmp_path / "plugins"
    for name, pixels in {"ego.png": EGO, "exo.png": EXO, "cup.png": IN_EGO * np.uint8(255)}.items():
        write_picture(folder / name, pixels)
    (folder / "colours.py").write_text(EXAMPLE)
    (folder / "spy.py").write_text(SPY)
    monkeypatch.chdir(folder)
    monkeypatch.setattr(sys, "path", [entry for entry in sys.path if entry])
    vars(MATCHERS).pop("_installed", None)
    yield folder
    vars(MATCHERS).pop("_installed", None)
    for path in folder.glob("*.py"):
        sys.modules.pop(path.stem, None)


def install(folder, **entry_points):
    """Leave what pip would of a package that has these entry points."""
    record = folder / "theirs-1.0.dist-info"
    record.mkdir()
    (record / "METADATA").write_text("Metadata-Version: 2.1\nName: theirs\nVersion: 1.0\n")
    lines = [f"{name} = {value}" for name, value in entry_points.items()]
    (record / "entry_points.txt").write_text("\n".join(["[crossview.matchers]", *lines]))
    sys.path.append(str(folder))


def red_take(workspace, folder):
    return create_take(workspace, "red", folder / "ego.png", [folder / "exo.png"], copy=False)


def labelled_red_take(workspace, folder):
    take_id = red_take(workspace, folder)
    with workspace.project.write() as writer:
        step = writer.begin_step(take_id, "set-up", "set-up", undoable=False)
        place = Place(writer.add_object(step, "cup", "set-up"), writer.views(take_id)[0].id, 0)
        writer.put(step, [(place, Annotation(State.ACCEPTED, mask_to_rle(IN_EGO), How.IMPORTED, "set-up"))])


def answers(workspace, run):
    """Return the model of each answer, and whether its mask is right."""
    with workspace.project.read() as reader:
        found = Runs(reader).answers_in(Runs(reader).get(run).id, 1)
    return [(answer.model, answer.mask == mask_to_rle(IN_EXO)) for answer in found.values()]
