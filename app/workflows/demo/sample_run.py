"""Two sample takes that SAM labels, and a run on them, so that there are masks and scores to look at."""

import json

from app.masks.rle import mask_to_rle
from app.project import Annotation, How, Place, State
from app.project.runs import Runs
from app.project.writer import STAND_INS
from app.workflows.demo import samples
from app.workflows.predict import run_jobs
from app.workflows.predict.questions import Options
from app.workflows.runtime.workspace import Workspace
from app.workflows.takes import create_take

_LABELLED = {
    "Model-labelled: tidy table": ("tidy_table/wrist.jpg", "tidy_table/overhead.jpg"),
    "Model-labelled: shelf": ("shelf/left.jpg", "shelf/front.jpg"),
}
RUN = "Sample run"
_AUTHOR = "model-labelled sample"


def make(workspace: Workspace, copy: bool) -> None:
    """Return once the run has begun. A `copy` is for a project that is kept, in which the takes are stand-ins."""
    boxes = json.loads((samples.FOLDER / "boxes.json").read_bytes())
    workspace.models.segmenter()  # If it cannot be had, no take is added.
    take_ids = []
    for name, (ego, exo) in _LABELLED.items():
        take_ids.append(create_take(workspace, name, samples.FOLDER / ego, [samples.FOLDER / exo], copy))
    if copy:
        with workspace.project.write() as writer:
            writer.set_setting(STAND_INS, take_ids)
    for take_id, (ego, exo) in zip(take_ids, _LABELLED.values(), strict=True):
        _label(workspace, take_id, [boxes[ego], boxes[exo]])
    run_jobs.start(workspace, RUN, Options())


def start_if_due(workspace: Workspace) -> None:
    """Make it in a project that has nothing but the samples. Its takes go when the first other take comes."""
    if workspace.role != "admin" or any(job.key == RUN for job in workspace.jobs.running()):
        return
    with workspace.project.read() as reader:
        if not samples.are_all(reader) or Runs(reader).all():
            return
    workspace.jobs.start("Labelling two samples", lambda _: make(workspace, copy=True), key=RUN)


def _label(workspace: Workspace, take_id: int, boxes: list[dict[str, list[int] | None]]) -> None:
    """SAM draws each object from its box in each view, as a truth for the run to be scored against."""
    sam = workspace.models.segmenter()
    with workspace.project.read() as reader:
        views = reader.views(take_id)
    drawn = {
        (name, view.id): mask_to_rle(sam.box(workspace.picture(view, 0), box)[0].mask) if box else None
        for view, own in zip(views, boxes, strict=True)
        for name, box in own.items()
    }
    with workspace.project.write() as writer:
        step = writer.begin_step(take_id, _AUTHOR, "Import", undoable=False)
        ids = {name: writer.add_object(step, name, _AUTHOR) for name in boxes[0]}
        for (name, view_id), rle in drawn.items():
            label = Annotation(State.ACCEPTED if rle else State.NOT_VISIBLE, rle, How.IMPORTED, _AUTHOR, sam.name)
            writer.put(step, [(Place(ids[name], view_id, 0), label)])
