"""Tells from their names which videos, photos and folders of frames were recorded together."""

import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from app.formats.names import folded
from app.media import PICTURE_SUFFIXES
from app.workflows.importing.camera_names import (
    camera_of,
    episode_of,
    is_one_camera,
    is_only_camera,
    names_camera,
    names_recording,
    names_split,
    recording_of,
)
from app.workflows.takes import MAX_VIEWS
from model_zoo.groups import grouped

MAX_UNNAMED_VIEWS = 5
"""More files than this, with no camera's name among them, are separate takes. Ego-Exo4D's rigs have five."""
CONTAINER = re.compile(
    r"(rgb_)?frames?|images?|imgs?|jpegimages(_\d+fps)?|rgb|colou?r|pictures|photos|videos?|\d+p|full-resolution"
)
_JOINED_EPISODES = re.compile(r"chunk-\d+/file-\d+")
BY_HAND = "Put each take's cameras in a folder of their own, or add them with `crossview takes add`."


class Footage(NamedTuple):
    name: str
    path: Path
    """A video, a photo or a folder of frames."""
    alone: bool = False
    """It is all that its folder holds, and so owns the masks there that are named after no view."""


class Group(NamedTuple):
    """The views of one take."""

    name: str
    folder: Path
    views: list[Footage]
    refusal: str | None = None
    """Why this footage cannot be made into takes."""


@dataclass
class Grouping:
    takes: list[Group] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def paths(self) -> list[Path]:
        return [view.path for take in self.takes for view in take.views]


def take_name(folder: Path, views: list[Footage]) -> str:
    """A folder called "frames" or "videos" names no take: its only clip does, or the folder above."""
    if _holds_clips(folder) and len(views) == 1 and views[0].path != folder:
        return views[0].name
    named = (path.name for path in (folder, *folder.parents) if not CONTAINER.fullmatch(folded(path.name)))
    return next(named, "") or folder.name


def clip_set(folder: Path) -> Path | None:
    """Return the data set's own folder, if this is its JPEGImages or JPEGImages/480p, as in DAVIS."""
    inner = (folder, folder.parent) if CONTAINER.fullmatch(folded(folder.name)) else ()
    return next((path.parent for path in inner if folded(path.name).startswith("jpegimages")), None)


def group_items(folder: Path, items: list[Footage]) -> Grouping:
    """Group what lies side by side in one folder."""
    if items and all(_JOINED_EPISODES.fullmatch(f"{folder.name}/{item.name}") for item in items):
        cause = "each video holds many episodes, cut at other points for each camera, as in LeRobot 3"
        return refused(folder, items, f"{cause}. Convert the set to a video for each episode.")
    if len(items) < 2:
        return Grouping([Group(take_name(folder, items), folder, [item._replace(alone=True)]) for item in items])
    in_turn = _recorded_in_turn(items)
    if in_turn and not any(names_camera(item.name) for item in items):
        return take_each(folder, items, f"{in_turn[0].name} and {in_turn[1].name} are named as if recorded in turn")
    if in_turn and not all(names_recording(item.name) for item in items):
        other = next(item.name for item in items if not names_recording(item.name))
        cause = f"{in_turn[0].name} and {in_turn[1].name} are named as if recorded in turn"
        return refused(folder, items, f"{cause}, and nothing says which goes with {other}. {BY_HAND}")
    episodes = grouped(items, lambda item: folded(episode_of(item.name)))
    if in_turn or _repeats_cameras(episodes):
        return Grouping([Group(episode_of(views[0].name), folder, views) for views in episodes.values()])
    if len(items) > MAX_VIEWS and all(is_only_camera(item.name) for item in items):
        cause = f"{items[0].name} to {items[-1].name} are {len(items)} cameras, and a take can have {MAX_VIEWS} views"
        return refused(folder, items, f"{cause}. Move some out or, if they are frames, name them like frame_0.")
    if len(items) <= MAX_VIEWS and _are_cameras(folder, items):
        return Grouping([Group(take_name(folder, items), folder, items)])
    return take_each(folder, items, None if clip_set(folder) else "they do not look like the cameras of one take")


def _recorded_in_turn(items: list[Footage]) -> list[Footage]:
    """Return recordings that nothing but their count tells apart. Photos so named may well be of one moment."""
    counted = (item for item in items if names_recording(item.name) and (camera_of(item.name) or not is_photo(item)))
    cameras = grouped(counted, lambda item: folded(camera_of(item.name))).values()
    return next((own for own in cameras if len({recording_of(item.name) for item in own}) > 1), [])


def _repeats_cameras(episodes: dict[str, list[Footage]]) -> bool:
    """As in `cook_ego`, `cook_exo`, `bike_ego` and `bike_exo`."""
    rigs = Counter(frozenset(camera_of(view.name) for view in views) - {""} for views in episodes.values())
    return "" not in episodes and any(len(rig) > 1 and times > 1 for rig, times in rigs.items())


def _are_cameras(folder: Path, items: list[Footage]) -> bool:
    named = [item.name for item in items if names_camera(item.name)]
    if clip_set(folder):
        return all(is_only_camera(item.name) for item in items)
    if _holds_clips(folder) and not (CONTAINER.fullmatch(folded(folder.name)) and any(map(is_photo, items))):
        return any(map(is_only_camera, named)) or 2 * len(named) > len(items)
    return bool(named) or (len(items) <= MAX_UNNAMED_VIEWS and not is_one_camera(folder.name))


def _holds_clips(folder: Path) -> bool:
    """Data sets keep their clips under a name like `videos` or `images/train`."""
    return bool(CONTAINER.fullmatch(folded(folder.parent.name if names_split(folder.name) else folder.name)))


def is_photo(item: Footage) -> bool:
    return item.path.suffix.lower() in PICTURE_SUFFIXES


def take_each(folder: Path, items: list[Footage], why: str | None) -> Grouping:
    note = f"Each item in {folder} is a take, as {why}. Cameras of one take need names like ego and cam1."
    return Grouping([Group(item.name, folder, [item]) for item in items], [note] if why else [])


def refused(folder: Path, items: list[Footage], cause: str) -> Grouping:
    return Grouping([Group(folder.name, folder, items, refusal=f"{folder}: {cause}")])
