"""The examples whose features are not kept: imported ones, another encoder's, or those that the cache has dropped."""

from contextlib import suppress

from app.errors import UserError
from app.media import Clip
from app.project.comparisons import Comparisons
from app.workflows.compare import guidance, memory
from app.workflows.compare.answers import Judge
from app.workflows.compare.library import footage_of
from app.workflows.runtime.progress import Progress
from app.workflows.runtime.workspace import Workspace


def clips_of(workspace: Workspace, comparison_id: int) -> list[Clip]:
    with workspace.project.read() as reader:
        said = guidance.said_of(reader, Comparisons(reader).get(comparison_id))
        views = [reader.view(each.comparison.imitation_id) for each in said.others]
    detector, unread = workspace.models.detector(), []
    for view in views:
        with suppress(UserError):  # Its video has moved, which is no fault of this comparison.
            if memory.at_hand(workspace, detector, clip := workspace.clip(view)) is None:
                unread.append(clip)
    return unread


def read(workspace: Workspace, comparison_id: int, progress: Progress) -> None:
    """Encode them, and have the comparison's suggestions follow."""
    detector = workspace.models.detector()
    memory.encoded(workspace, detector, clips_of(workspace, comparison_id), progress)
    with workspace.project.read() as reader:
        store = Comparisons(reader)
        comparison = store.get(comparison_id)
        if all(each.accepted for each in store.segments(comparison_id)):
            return
        clips = [each.clip for each in footage_of(workspace, reader, comparison)]
    demo, imitation = (memory.at_hand(workspace, detector, clip) for clip in clips)
    if demo and imitation:
        Judge(workspace, comparison, detector, demo, imitation).realign(None)
