"""Uses idle time to make the open take's videos quick to seek in and to play."""

from contextlib import suppress

from app.errors import UserError
from app.media import Clip, proxies
from app.project import View
from app.workflows.runtime.jobs import Job
from app.workflows.runtime.workspace import Workspace
from model_zoo.runtime.priority import Urgency

_KEY = "seeking"


def speed_up(workspace: Workspace, views: list[View], time: float) -> None:
    """Start on the views' reduced copies, from `time` on, unless that is under way or needless."""
    store = workspace.frames.proxies
    if (
        not store
        or not views
        or any(job.key == _KEY and job.take_id == views[0].take_id for job in workspace.jobs.running())
    ):
        return
    parts: list[tuple[bool, float, Clip, int]] = []
    for view in views:
        if proxies.is_slow(clip := workspace.clip(view)) and view.path.exists():
            for part in store.missing(clip):
                end = clip.time_of(proxies.frames_of(clip, part)[-1]) + view.offset
                parts.append((end < time, end, clip, part))
    clips = {clip for _, _, clip, _ in parts}

    def work(job: Job) -> None:
        # The copies only save time: whatever stops one is reported when that frame is shown, if it matters.
        with suppress(OSError):
            for done, (_, _, clip, part) in enumerate(sorted(parts, key=lambda entry: entry[:2])):
                job.progress(done, len(parts))
                if not store.make_room(clips):
                    return
                with suppress(UserError):
                    workspace.frames.make_proxy(clip, part)

    if parts:
        workspace.jobs.start("Preparing quick seeking", work, max(Urgency), _KEY, views[0].take_id)
