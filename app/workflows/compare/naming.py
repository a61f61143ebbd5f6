"""Has a language model name a procedure's steps, while nothing else needs the processor."""

from dataclasses import dataclass

from app.project.comparisons import Comparisons
from app.project.procedures import ProcedureStep
from app.workflows.compare import memory, step_names
from app.workflows.compare.written_names import written_name
from app.workflows.runtime.jobs import Job
from app.workflows.runtime.workspace import Workspace
from model_zoo import catalog
from model_zoo.runtime.priority import Urgency, urgency


@dataclass(frozen=True)
class Offer:
    sentence: str
    is_download: bool


def offer(workspace: Workspace) -> Offer | None:
    """Say what naming the steps would take. None if it is not this person's to ask for."""
    entry = catalog.find(workspace.models.step_writer_source()) if workspace.models.may_download else None
    if entry is None:
        return None
    is_download, can = not workspace.models.has_step_writer(), f"{entry.source} can name the steps that it is sure of."
    return Offer(f"{can} It is a download of {entry.size}." if is_download else can, is_download)


def start(workspace: Workspace, comparison_id: int, download: bool = False) -> Job | None:
    """Name the demonstration's steps that have no person's text. The model is fetched only if asked."""
    with workspace.project.read() as reader:
        demonstration_id = Comparisons(reader).get(comparison_id).demonstration_id
    download = download and workspace.models.may_download
    if not step_names.unnamed(workspace, demonstration_id) or not (download or workspace.models.has_step_writer()):
        return None

    def work(job: Job) -> str | None:
        with urgency(Urgency.IDLE):
            unsure = _name_all(workspace, demonstration_id, job, download)
        return f"The model was unsure of {unsure:,} of the steps." if download and unsure else None

    key = "naming", demonstration_id
    for job in workspace.jobs.running():
        # It will come to any new steps, and starting again would waste the name that it is writing.
        if job.key == key and not job.cancelled and not (download and job.level == Urgency.IDLE):
            return job
    # The page shows the progress of a long job, and not of idle work.
    level = Urgency.BATCH if download else Urgency.IDLE
    return workspace.jobs.start("Naming the steps", work, level, key)


def _name_all(workspace: Workspace, demonstration_id: int, job: Job, asked: bool) -> int:
    """Return how many steps got no name."""
    with workspace.project.read() as reader:
        clip = workspace.clip(reader.view(demonstration_id))
    features = memory.at_hand(workspace, workspace.models.detector(), clip)
    # Of a whole room, the model's words are vague.
    if features is None or not (asked or "boxes" in features.arrays):
        return 0
    writer, unsure = workspace.models.step_writer(), 0
    tried: set[ProcedureStep] = set()
    # A name takes seconds, in which a person may type the steps or change them.
    while left := [step for step in step_names.unnamed(workspace, demonstration_id) if step not in tried]:
        job.progress(len(tried), len(tried) + len(left))
        tried.add(step := left[0])
        if name := written_name(writer, clip, features, step.span, workspace.project.cache):
            step_names.put_name(workspace, demonstration_id, step.id, name, writer.name)
        else:
            unsure += 1
    return unsure
