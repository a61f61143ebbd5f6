"""A small project with classes, attributes and splits, for the formats that trainers read."""

import numpy as np

from app.project.attributes import add_value
from app.workflows import classes, takes
from app.workflows.classes import attributes
from tests.datasets import put
from tests.scenes import photo_take, square, video_take

SHAPE = 64, 96
AWKWARD = 'no: "x" #1, <b>/é'
CUP = square(SHAPE, 5, 5) | square(SHAPE, 30, 40, 3)
TRAY = square(SHAPE, 50, 10, 30) & ~square(SHAPE, 60, 20, 5)
FILLED_TRAY = square(SHAPE, 50, 10, 30)
SPECK = square(SHAPE, 52, 12, 1)


def build(workspace, folder):
    """A video to train on, with a cup and a tray at frames 0, 2 and 4 of `ego`; and a photo of a speck to validate."""
    takes.set_split(workspace, video_take(workspace, folder, (5, 1), (5, 1)), "train")
    takes.set_split(workspace, photo_take(workspace, folder), "val")
    for frame in (0, 2, 4):
        put(workspace, "cup", "ego", frame, np.roll(CUP, frame, 1))
        put(workspace, "tray", "ego", frame, TRAY)
    put(workspace, AWKWARD, "ego", 0, SPECK, take_id=2)
    for number, name in (3, "cup"), (7, "tray"), (20, AWKWARD):
        classes.add(workspace, [name], "kitchen", number)
    attributes.add(workspace, "held by", "choice", ["left", "right"])
    with workspace.project.write() as writer:
        step = writer.begin_step(1, "ann", "Edit")
        add_value(writer, step, 1, 1, "left")
        add_value(writer, step, 1, 1, "right", (1.5, 2.5))
