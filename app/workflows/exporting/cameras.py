"""A take as Ego-Exo4D has it: `aria` in the ego camera's name only, and frame N the same moment in every camera."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any, Self

from app.formats.egoexo4d import camera_name
from app.formats.names import distinct
from app.project import Take, View
from app.project.records import kept_setting
from app.workflows.exporting.pictures import frame_rate
from app.workflows.exporting.selection import Contents, Selection
from app.workflows.runtime.workspace import Workspace
from app.workflows.takes.identity import aligned_uid


@dataclass
class Camera:
    view: View
    name: str
    frames: dict[int, int]
    """The view's own labelled frame for each exported number, ascending."""
    is_renumbered: bool

    def only(self, numbers: Collection[int]) -> Self:
        return replace(self, frames={number: frame for number, frame in self.frames.items() if number in numbers})


@dataclass
class AlignedTake:
    contents: Contents
    uid: str
    cameras: list[Camera]
    """Ego first. All are numbered as the first is."""
    names: dict[int, str]
    """A different name for each object id."""
    kept: dict[str, Any]
    by_number: bool

    @property
    def has_ego(self) -> bool:
        return self.cameras[0].view.role == "ego"


def align(selection: Selection, take: Take) -> AlignedTake:
    workspace, contents = selection.workspace, selection.contents(take)
    kept = selection.reader.setting(kept_setting(take.id))
    first, cameras = contents.views[0], []
    for view, name in zip(contents.views, distinct(camera_name(v.name, v.role) for v in contents.views), strict=True):
        own = contents.frames[view.id]
        # The data set's labels name frames of the data set's videos, whatever offset was set to look at them.
        if kept is None and not _keep_step(workspace, first, view):
            cameras.append(Camera(view, name, _by_time(workspace, first, contents.frames[first.id], view, own), True))
        else:
            cameras.append(Camera(view, name, dict(zip(own, own, strict=True)), False))
    changed = any(each.is_renumbered or (each.view.role == "exo" and each.name != each.view.name) for each in cameras)
    names = distinct((thing.name for thing in contents.objects), exact=True)
    by_id = {thing.id: name for thing, name in zip(contents.objects, names, strict=True)}
    uid = aligned_uid(contents.uid) if changed else contents.uid
    return AlignedTake(contents, uid, cameras, by_id, kept or {}, kept is not None)


def shown_frames(workspace: Workspace, take: AlignedTake, camera: Camera) -> dict[int, int]:
    """Return the view's frame at each number that any camera has a label for: a query's target needs a picture too.

    A view that has none of those gets its first frame, so that it imports back.
    """
    view, first = camera.view, take.cameras[0].view
    numbers = sorted({number for other in take.cameras for number in other.frames})
    own, firsts = (set(workspace.clip(each).frames.tolist()) for each in (view, first))

    def frame_at(number: int) -> int | None:
        if number in camera.frames or not camera.is_renumbered:
            return camera.frames.get(number, number)
        return workspace.frame_at(view, workspace.time_of(first, number)) if number in firsts else None

    if shown := {number: frame for number in numbers if (frame := frame_at(number)) is not None and frame in own}:
        return shown
    start = min(own)
    number = workspace.frame_at(first, workspace.time_of(view, start)) if camera.is_renumbered else start
    return {max([*numbers, *firsts]) + 1 if number is None else number: start}


def _keep_step(workspace: Workspace, ego: View, view: View) -> bool:
    """Whether equal frame numbers stay within half a frame of each other."""
    here, there = workspace.clip(ego), workspace.clip(view)
    if "picture" in (here.kind, there.kind):
        return here.kind == there.kind
    if here.kind == there.kind == "video":
        shared = min(len(here.times), len(there.times))
        gaps = here.times[:shared] + ego.offset - there.times[:shared] - view.offset
        return bool(abs(gaps).max() < min(here.interval, there.interval) / 2)
    rates = frame_rate(here), frame_rate(there)
    drift = max(here.frames[-1], there.frames[-1]) * (1 / rates[0] - 1 / rates[1])
    return bool(abs(ego.offset - view.offset) + abs(drift) < 0.5 / max(rates))


def _by_time(workspace: Workspace, ego: View, ego_frames: list[int], view: View, frames: list[int]) -> dict[int, int]:
    labelled = set(frames)
    partners = ((number, workspace.frame_at(view, workspace.time_of(ego, number))) for number in ego_frames)
    paired = {number: frame for number, frame in partners if frame is not None and frame in labelled}
    for frame in sorted(labelled - set(paired.values())):
        if (number := workspace.frame_at(ego, workspace.time_of(view, frame))) is not None:
            paired.setdefault(number, frame)
    return dict(sorted(paired.items()))
