"""A take as Ego-Exo4D has it: `aria` in the ego camera's name only, and frame N the same moment in every camera."""

import re
from dataclasses import dataclass
from typing import Any

from app.formats.egoexo4d import is_ego
from app.formats.names import distinct, file_name
from app.formats.words import counted
from app.project import Take, View
from app.project.records import kept_setting
from app.workflows.exporting.pictures import frame_rate
from app.workflows.exporting.selection import Contents, Selection
from app.workflows.identity import derived_uid
from app.workflows.workspace import Workspace


@dataclass
class Camera:
    view: View
    name: str
    frames: dict[int, int]
    """The view's own frame for each exported number, ascending."""


@dataclass
class AlignedTake:
    contents: Contents
    uid: str
    cameras: list[Camera]
    """Ego first."""
    names: dict[int, str]
    """A different name for each object id."""
    kept: dict[str, Any]


def align(selection: Selection, take: Take) -> AlignedTake:
    workspace, contents = selection.workspace, selection.contents(take)
    kept = selection.reader.setting(kept_setting(take.id))
    ego = contents.views[0]
    cameras = []
    changed = False
    for view, name in zip(contents.views, distinct(map(_camera_name, contents.views)), strict=True):
        own = contents.frames[view.id]
        frames = dict(zip(own, own, strict=True))
        # The data set's labels name frames of the data set's videos, whatever offset was set to look at them.
        if kept is None and not _keep_step(workspace, ego, view):
            frames, changed = _by_time(workspace, ego, contents.frames[ego.id], view, own), True
            lost = len(own) - len(set(frames.values()))
            left_out = f" Left out {counted(lost, 'labelled frame')} with no ego frame to match." if lost else ""
            selection.summary.notes.append(f"{take.name}: {view.name} is renumbered to the ego's frames.{left_out}")
        changed |= view.role == "exo" and name != view.name
        cameras.append(Camera(view, name, frames))
    names = distinct((thing.name for thing in contents.objects), exact=True)
    # Under its own uid, a changed take would import back onto the wrong frames.
    uid = derived_uid(contents.uid, "aligned") if changed else contents.uid
    by_id = {thing.id: name for thing, name in zip(contents.objects, names, strict=True)}
    return AlignedTake(contents, uid, cameras, by_id, kept or {})


def _camera_name(view: View) -> str:
    name = file_name(view.name)
    if view.role == "ego":
        return name if is_ego(name) else f"aria_{name}"
    return re.sub("aria", "Aria", name)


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
