"""The project that each visitor gets a copy of. The real models fill it in when the server starts."""

import json
import logging
import os
from collections.abc import Callable
from contextlib import suppress

from app.masks.rle import mask_to_rle
from app.project import Annotation, How, Place, State, View
from app.project.comparisons import Comparisons
from app.workflows.compare import analysis
from app.workflows.demo import samples
from app.workflows.predict import run_jobs
from app.workflows.predict.questions import Options
from app.workflows.runtime import model_choices
from app.workflows.runtime.workspace import Workspace
from app.workflows.takes import create_take, timeline
from model_zoo import ModelError, catalog
from model_zoo.kinds import AUTO
from model_zoo.registry import GPU_MATCHER, MATCHERS
from model_zoo.runtime import process, weights
from model_zoo.runtime.pinned_cache import pinning

_LABELLED = {
    "Model-labelled: tidy table": ("tidy_table/wrist.jpg", "tidy_table/overhead.jpg"),
    "Model-labelled: shelf": ("shelf/left.jpg", "shelf/front.jpg"),
}
RUN = "Sample run"


def build(workspace: Workspace, tell: Callable[[str], None]) -> None:
    samples.add_samples(workspace, copy=False)
    tell("Loading the models")
    _fetch_matcher(workspace)
    _fetch_describer(workspace)
    for load in (workspace.models.matcher, workspace.models.describer, workspace.models.detector):
        load()
    tell("Encoding the samples")
    with workspace.project.read() as reader:
        takes = [reader.views(take.id) for take in reader.takes()]
        comparisons = Comparisons(reader).all()
    for views in takes:
        if len(views) > 1:
            _encode_for_good(workspace, views)
    tell("Making the sample run")
    boxes = json.loads((samples.FOLDER / "boxes.json").read_bytes())
    for name, (ego, exo) in _LABELLED.items():
        take_id = create_take(workspace, name, samples.FOLDER / ego, [samples.FOLDER / exo], copy=False)
        _label(workspace, take_id, [boxes[ego], boxes[exo]])
    run_jobs.start(workspace, RUN, Options()).wait()
    tell("Comparing the sample videos")
    analysis.start(workspace, [comparison.id for comparison in comparisons]).wait()
    workspace.jobs.wait()  # Visitors' copies have the steps' names too.
    process.freeze_heap()


def _fetch_matcher(workspace: Workspace) -> None:
    """A Space starts with an empty disk, and has no Models tab to download it in."""
    choices, kind = workspace.models.choices, GPU_MATCHER
    assert kind.role and kind.shortfall
    if choices.matcher == AUTO and not choices.weights(kind.role) and not kind.shortfall(choices.device):
        try:
            weights.fetch(catalog.default_for(kind.role, choices.device))
            workspace.models.matcher()
        except ModelError as error:
            logging.getLogger(__name__).warning("Going on without %s: %s", kind.label, error)
            workspace.models.choose(matcher=MATCHERS.default.name)


def _fetch_describer(workspace: Workspace) -> None:
    """On a Space nobody can be asked, and the disk is the host's."""
    if not os.environ.get("SPACE_ID"):
        return
    if offer := model_choices.offer(workspace):
        with suppress(ModelError):  # The smaller default describes instead.
            weights.fetch(offer.source)
    with suppress(ModelError):  # Steps keep the detector's names.
        weights.fetch(workspace.models.step_writer_source())


def _encode_for_good(workspace: Workspace, views: list[View]) -> None:
    """However many other pictures pass through the caches, a click on a sample's first frame waits for nothing."""
    frames, models = timeline.frames_at(workspace, views, 0), (workspace.models.segmenter(), workspace.models.matcher())
    for picture in (workspace.picture(view, frames[view.id]) for view in views if view.id in frames):
        with pinning():
            for model in models:
                model.prepare(picture)


def _label(workspace: Workspace, take_id: int, boxes: list[dict[str, list[int] | None]]) -> None:
    """SAM draws each object from its box in each view, as a truth for the run to be scored against."""
    sam, author = workspace.models.segmenter(), "model-labelled sample"
    with workspace.project.read() as reader:
        views = reader.views(take_id)
    drawn = {
        (name, view.id): mask_to_rle(sam.box(workspace.picture(view, 0), box)[0].mask) if box else None
        for view, own in zip(views, boxes, strict=True)
        for name, box in own.items()
    }
    with workspace.project.write() as writer:
        step = writer.begin_step(take_id, author, "Import", undoable=False)
        ids = {name: writer.add_object(step, name, author) for name in boxes[0]}
        for (name, view_id), rle in drawn.items():
            label = Annotation(State.ACCEPTED if rle else State.NOT_VISIBLE, rle, How.IMPORTED, author, sam.name)
            writer.put(step, [(Place(ids[name], view_id, 0), label)])
