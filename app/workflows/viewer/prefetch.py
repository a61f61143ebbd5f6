"""Does the costly work on pictures before a click needs it."""

from collections.abc import Hashable
from contextlib import nullcontext, suppress

from app.errors import UserError
from app.project import View
from app.workflows.runtime.jobs import Job
from app.workflows.runtime.workspace import Workspace
from app.workflows.takes import labels, timeline
from app.workflows.viewer import reduced_copies
from model_zoo import ModelError
from model_zoo.runtime import process
from model_zoo.runtime.priority import Urgency

Shot = tuple[View, int]


def load_models(workspace: Workspace) -> None:
    models, start = workspace.models, workspace.jobs.start

    def load_the_last(_: Job) -> None:
        models.describer()
        process.freeze_heap()

    start("Encoding", lambda _: (models.segmenter(), models.matcher()), Urgency.VISIBLE)
    start("Loading the describer", load_the_last, Urgency.PREFETCH)


def prepare(workspace: Workspace, page: Hashable, take_id: int, time: float, lead: int | None, stride: int) -> None:
    """Encode what a page shows, the lead view first, and then what it is likely to show next.

    That is the moment `stride` frames on or, where there is none, where the next take opens.
    """
    with workspace.project.read() as reader:
        views = sorted(reader.views(take_id), key=lambda view: view.id != lead)
        following = reader.take_beside(take_id, forwards=True)
        next_views = reader.views(following.id) if following else []
    shown = _shots(workspace, views, time)
    later = timeline.step(workspace, views, lead, time, stride)
    if later != time:
        coming = _shots(workspace, views, later)
    else:
        coming = _shots(workspace, next_views, labels.first(workspace, next_views) or 0)

    def work(job: Job) -> None:
        _encode(workspace, job, shown)
        # Only now is the last look ahead cancelled: it may have been halfway through these very pictures.
        workspace.jobs.start(
            "Encoding ahead", lambda job: _encode(workspace, job, coming), Urgency.PREFETCH, ("next", page)
        )

    workspace.jobs.start("Encoding", work, Urgency.VISIBLE, ("shown", page))
    reduced_copies.speed_up(workspace, views, time)


def rest(workspace: Workspace, page: Hashable) -> None:
    """Stop encoding for a page, so that its playing has the processor."""
    for job in workspace.jobs.running():
        if job.key in (("shown", page), ("next", page)):
            job.cancel()


def _shots(workspace: Workspace, views: list[View], time: float) -> list[Shot]:
    frames = timeline.frames_at(workspace, views, time)
    return [(view, frames[view.id]) for view in views if view.id in frames]


def _encode(workspace: Workspace, job: Job, shots: list[Shot]) -> None:
    steps = [(model, shot) for model in (workspace.models.segmenter, workspace.models.matcher) for shot in shots]
    for done, (model, shot) in enumerate(steps):
        job.progress(done, len(steps))
        try:
            picture = workspace.picture(*shot)
        except UserError:
            continue  # The view itself shows why it has no picture.
        # A matcher's fault is told when it is asked to match, and must not stop SAM's encoding ahead.
        with suppress(ModelError) if model == workspace.models.matcher else nullcontext():
            model().prepare(picture)
