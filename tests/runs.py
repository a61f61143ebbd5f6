"""Labelled takes and runs for tests of Evaluate. The `squares` matcher always answers with the square at (0, 5)."""

from app.masks.rle import mask_to_rle
from app.project import Annotation, How, Place, State
from app.workflows.predict import run_jobs
from app.workflows.predict.questions import Options
from tests.scenes import photo_take, square

SHAPE = (64, 96)
TRUTHS = {
    "right": square(SHAPE, 0, 5),
    "incomplete mask": square(SHAPE, 0, 5, 20),
    "spilled mask": square(SHAPE, 0, 5, 5),
    "wrong object": square(SHAPE, 40, 5),
    "predicted though not visible": None,
}
"""What the exo view truly shows of each object, which is named for what `squares` makes of it."""


def label(workspace, take_id, truths=TRUTHS, unlabelled=()):
    with workspace.project.write() as writer:
        ego, exo = (view.id for view in writer.views(take_id)[:2])
        step = writer.begin_step(take_id, "labels.json", "import", undoable=False)
        for name in [*truths, *unlabelled]:
            object_id = writer.add_object(step, name, "labels.json")
            for view_id, mask in {
                ego: square(SHAPE, 50, 30),
                **({exo: truths[name]} if name in truths else {}),
            }.items():
                state, rle = (State.NOT_VISIBLE, None) if mask is None else (State.ACCEPTED, mask_to_rle(mask))
                writer.put(step, [(Place(object_id, view_id, 0), Annotation(state, rle, How.IMPORTED, "labels.json"))])


def labelled_takes(workspace, folder, names=("kitchen", "garage"), **options):
    for name in names:
        label(workspace, photo_take(workspace, folder, name=name), **options)


def predict(workspace, name="first", ray=None, **options):
    job = run_jobs.start(workspace, name, Options(**{"direction": "ego-exo"} | options), ray)
    job.wait()
    return job.result
