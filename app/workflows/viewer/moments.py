"""One moment of a take as a page shows it: each view's picture, and the masks on it."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from app.errors import UserError
from app.media import Clip
from app.project import View
from app.workflows.runtime.ids import Id
from app.workflows.runtime.workspace import Workspace
from app.workflows.takes import labels, timeline
from app.workflows.viewer import questions, summaries
from model_zoo.runtime.priority import Urgency, urgency

Key = TypeVar("Key")
_decoders = ThreadPoolExecutor(5, "preview")


class Snap(BaseModel):
    every: Annotated[float, Field(ge=1e-3, le=1e5)]
    """The seconds between labels."""
    pixel: Annotated[float, Field(gt=0, le=1e5)]
    """The seconds in one pixel of the scrubber."""


class MomentRequest(BaseModel):
    """Go to `time`, and from there make a `step` of so many frames or a `jump`."""

    model_config = ConfigDict(allow_inf_nan=False)

    take_id: Id
    time: Annotated[float, Field(ge=-1e12, le=1e12)]
    snap: Snap | None = None
    since: float | None = None
    """While playing, the time on show."""
    rough: bool = False
    """For playing and scrubbing: pictures may be smaller than asked, and a slow view but the lead may lag."""
    step: int = 0
    jump: timeline.Target | None = None
    forwards: bool = True
    lead: Id | None = None
    selected: Id | None = None
    sides: dict[Id, Annotated[int, Field(ge=16, le=8192)]] = {}
    """The longer side that each view's picture should have. Views left out get no picture."""
    held: dict[Id, Id] = {}
    """The frames that the page holds at that size already."""


@dataclass(frozen=True)
class Moment:
    time: float
    next_time: float
    frames: dict[int, int]
    behind: dict[int, float]
    """The time of each view that lags. Its frame, its picture and its masks are all of that time."""
    in_step: dict[int, dict[int, int]]
    """While any view lags: for each view, the frames that go with its own. A mask drawn in it is matched in those."""
    contents: summaries.Contents
    nearby: list[dict[str, Any]]
    """While playing, other frames' masks. They are kept apart from `contents`, on which edits act."""
    pictures: dict[int, bytes]
    """JPEGs, by view id."""
    errors: dict[int, str]
    notice: str


def show(workspace: Workspace, request: MomentRequest) -> Moment:
    with urgency(Urgency.CLICK):
        with workspace.project.read() as reader:
            views = reader.views(request.take_id)
        time, notice = _destination(workspace, views, request)
        due = timeline.frames_at(workspace, views, time)
        frames = due | _quick_frames(workspace, views, request, due) if request.rough else due
        behind = {
            view.id: workspace.time_of(view, frames[view.id])
            for view in views
            if frames.get(view.id) != due.get(view.id)
        }
        in_step = {key: timeline.frames_at(workspace, views, behind.get(key, time)) for key in frames if behind}
        wanted = {
            view.id: (workspace.clip(view), frame, request.sides[view.id])
            for view in views
            if view.id in request.sides and (frame := frames.get(view.id)) is not None
            if frame != request.held.get(view.id)
        }
        pictures, errors = previews(workspace, wanted, request.rough)
        contents = summaries.contents(workspace, request.take_id, frames, request.selected)
        nearby = [] if request.since is None else summaries.nearby_masks(workspace, views, frames, contents)
    next_time = timeline.step(workspace, views, request.lead, time, 1)
    return Moment(time, next_time, frames, behind, in_step, contents, nearby, pictures, errors, notice)


def previews(
    workspace: Workspace, wanted: dict[Key, tuple[Clip, int, int]], rough: bool = False
) -> tuple[dict[Key, bytes], dict[Key, str]]:
    """Decode each clip's frame at its longer side, all at once. Return the JPEGs, and why any are missing."""
    decoding = {key: _decoders.submit(workspace.frames.preview, *what, rough) for key, what in wanted.items()}
    pictures, errors = {}, {}
    for key, picture in decoding.items():
        try:
            pictures[key] = picture.result()
        except UserError as error:
            errors[key] = str(error)
    return pictures, errors


def decode_ahead(workspace: Workspace, request: MomentRequest, shown: Moment) -> None:
    """Have the pictures of the likeliest next moment ready."""
    with workspace.project.read() as reader:
        views = [view for view in reader.views(request.take_id) if view.id in shown.pictures.keys() - shown.behind]
    time = timeline.step(workspace, views, request.lead, shown.time, request.step or 1)
    for view in views:
        if (frame := workspace.frame_at(view, time)) is not None and frame != shown.frames[view.id]:
            with suppress(UserError):
                workspace.frames.prefetch_preview(
                    workspace.clip(view), frame, request.sides[view.id], shown.frames[view.id], request.rough
                )


def _quick_frames(
    workspace: Workspace, views: list[View], request: MomentRequest, due: dict[int, int]
) -> dict[int, int]:
    return {
        view.id: workspace.frames.quick_frame(workspace.clip(view), due[view.id], request.sides[view.id])
        for view in views
        if view.id != request.lead and view.id in due and view.id in request.sides
        if due[view.id] != request.held.get(view.id)
    }


def _destination(workspace: Workspace, views: list[View], request: MomentRequest) -> tuple[float, str]:
    if request.jump == "doubtful":
        return questions.following(workspace, request.take_id, request.selected, request.time, request.forwards)
    if request.jump:
        time = timeline.jump(
            workspace, views, request.lead, request.time, request.jump, request.forwards, request.selected
        )
        if time is None:
            return request.time, f"There is no {'later' if request.forwards else 'earlier'} {request.jump} frame."
        return time, ""
    time = request.time
    if request.snap:
        time = labels.snapped(workspace, views, request.selected, time, request.snap.every, request.snap.pixel)
    elif request.since is not None:
        time = labels.last_passed(workspace, views, request.selected, request.since, time)
    if request.step:
        time = timeline.step(workspace, views, request.lead, time, request.step)
    return time, ""
