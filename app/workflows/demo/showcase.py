"""The project that each visitor gets a copy of. The real models fill it in when the server starts."""

import logging
import os
from collections.abc import Callable
from contextlib import suppress

from app.project import View
from app.project.comparisons import Comparisons
from app.workflows.compare import analysis
from app.workflows.demo import sample_run, samples
from app.workflows.runtime import model_choices
from app.workflows.runtime.workspace import Workspace
from app.workflows.takes import timeline
from model_zoo import ModelError, catalog
from model_zoo.kinds import AUTO
from model_zoo.registry import GPU_MATCHER, MATCHERS
from model_zoo.runtime import process, weights
from model_zoo.runtime.pinned_cache import pinning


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
    sample_run.make(workspace, copy=False)
    workspace.jobs.wait()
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
