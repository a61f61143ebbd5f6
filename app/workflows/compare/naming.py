"""Has a language model name a procedure's steps, while nothing else needs the processor."""

from app.project.comparisons import Comparisons
from app.workflows.compare import memory, step_names
from app.workflows.compare.written_names import written_name
from app.workflows.runtime.jobs import Job
from app.workflows.runtime.workspace import Workspace
from model_zoo import catalog
from model_zoo.runtime import weights
from model_zoo.runtime.priority import Urgency, urgency


def offer(workspace: Workspace) -> str:
    """Say what naming the steps would download. Empty if that is nothing, or not this person's to ask for."""
    if not workspace.models.may_download or is_at_hand(workspace):
        return ""
    entry = catalog.find(workspace.models.step_writer_source())
    return f"{entry.source} can name the steps that it is sure of. It is a download of {entry.size}." if entry else ""


def start(workspace: Workspace, comparison_id: int, download: bool = False) -> Job | None:
    """Name the demonstration's steps that have no person's text. The model is fetched only if asked."""
    with workspace.project.read() as reader:
        demonstration_id = Comparisons(reader).get(comparison_id).demonstration_id
    download = download and workspace.models.may_download
    if not step_names.unnamed(workspace, demonstration_id) or not (download or is_at_hand(workspace)):
        return None

    def work(job: Job) -> str | None:
        with urgency(Urgency.IDLE):
            unsure = _name_all(workspace, demonstration_id, job, download)
        return f"The model was unsure of {unsure:,} of the steps." if download and unsure else None

    # The page shows the progress of a long job, and not of idle work.
    level = Urgency.BATCH if download else Urgency.IDLE
    return workspace.jobs.start("Naming the steps", work, level, key=("naming", demonstration_id))


def is_at_hand(workspace: Workspace) -> bool:
    # Asking which one suits the device imports torch, which an edit should not wait for in vain.
    downloaded = [entry.source for entry in catalog.MODELS if entry.names_steps and weights.is_cached(entry.source)]
    return bool(downloaded) and workspace.models.step_writer_source() in downloaded


def _name_all(workspace: Workspace, demonstration_id: int, job: Job, asked: bool) -> int:
    """Return how many steps got no name."""
    with workspace.project.read() as reader:
        clip = workspace.clip(reader.view(demonstration_id))
    features = memory.at_hand(workspace, workspace.models.detector(), clip)
    # Of a whole room, the model's words are vague.
    if features is None or not (asked or "boxes" in features.arrays):
        return 0
    writer, steps, unsure = workspace.models.step_writer(), step_names.unnamed(workspace, demonstration_id), 0
    for done, step in enumerate(steps):
        job.progress(done, len(steps))
        if name := written_name(writer, clip, features, step.span, workspace.project.cache):
            step_names.put_name(workspace, demonstration_id, step.id, name, writer.name)
        else:
            unsure += 1
    return unsure
