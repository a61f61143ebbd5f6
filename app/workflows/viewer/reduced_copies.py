"""Uses idle time to make the open take's videos quick to seek in and to play."""

from contextlib import suppress
from typing import NamedTuple
from weakref import WeakKeyDictionary

from app.errors import UserError
from app.media import Clip, proxies
from app.project import View
from app.workflows.runtime.jobs import Job
from app.workflows.runtime.workspace import Workspace
from model_zoo.runtime.priority import Urgency

_KEY = "seeking"
_playheads: WeakKeyDictionary[Job, float] = WeakKeyDictionary()
"""Where the person has gone since a job began."""


class _Part(NamedTuple):
    end: float
    clip: Clip
    number: int


def speed_up(workspace: Workspace, views: list[View], time: float) -> None:
    """Make the views' reduced copies, where they need any, from `time` on. If that is under way, it moves there."""
    store = workspace.frames.proxies
    if not store or not views:
        return
    for job in workspace.jobs.running():
        if job.key == _KEY and job.take_id == views[0].take_id:
            _playheads[job] = time
            return
    parts = [
        _Part(clip.time_of(proxies.frames_of(clip, number)[-1]) + view.offset, clip, number)
        for view in views
        if proxies.is_slow(clip := workspace.clip(view)) and view.path.exists()
        if not workspace.frames.downscaled(clip)
        for number in store.missing(clip)
    ]
    clips, total = {part.clip for part in parts}, len(parts)

    def work(job: Job) -> None:
        # The copies only save time: whatever stops one is reported when that frame is shown, if it matters.
        with suppress(OSError):
            while parts and store.make_room(clips):
                job.progress(total - len(parts), total)
                part = _next(parts, _playheads.get(job, time))
                parts.remove(part)
                with suppress(UserError):
                    workspace.frames.make_proxy(part.clip, part.number)

    if parts:
        workspace.jobs.start("Preparing quick seeking", work, max(Urgency), _KEY, views[0].take_id)


def _next(parts: list[_Part], time: float) -> _Part:
    return min(parts, key=lambda part: (part.end < time, part.end))
