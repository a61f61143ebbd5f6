"""Takes whose footage lies in a folder for each camera."""

import re
from collections import Counter
from itertools import chain
from pathlib import Path

from app.formats.names import folded
from app.workflows.importing.camera_names import (
    camera_of,
    episode_of,
    hints_at_camera,
    is_camera_roll,
    is_only_camera,
    names_recording,
)
from app.workflows.importing.recordings import (
    BY_HAND,
    CONTAINER,
    MAX_UNNAMED_VIEWS,
    Footage,
    Group,
    Grouping,
    is_photo,
    refused,
)
from model_zoo.groups import grouped


def lone_cameras(held: dict[Path, list[Footage]]) -> list[Footage]:
    """Return the views, where each camera's folder holds one recording, as in `ego/video.mp4`."""
    cameras = {inner: items for inner, items in held.items() if items and is_only_camera(inner.name)}
    names = [item.name for items in cameras.values() for item in items]
    if len(names) > len(cameras) or any(names_recording(name) and not is_camera_roll(name) for name in names):
        return []
    return [Footage(inner.name, item.path, alone=True) for inner, (item,) in cameras.items()]


def group_cameras(folder: Path, held: dict[Path, list[Footage]]) -> Grouping:
    """Group what the subfolders hold, where each is a camera's. Subfolders that are takes are left alone."""
    held = {inner: items for inner, items in held.items() if items and not _name_their_cameras(inner, items)}
    episodes = {inner: _episodes(inner, items) for inner, items in held.items()}
    named = [inner for inner in held if is_only_camera(inner.name)]
    hinted = set(chain.from_iterable(episodes[inner] for inner in held if hints_at_camera(inner.name)))
    # One shared name is no evidence by itself: any two takes may each hold a video.mp4.
    cameras = [inner for inner in held if is_only_camera(inner.name) or len(episodes[inner].keys() & hinted) > 1]
    counts = Counter(chain.from_iterable(episodes[inner] for inner in cameras))
    if max(counts.values(), default=0) > 1 and not any(names_recording(inner.name) for inner in cameras):
        return _by_episode(folder, {inner: episodes[inner] for inner in cameras})
    if len(named) > 1:
        cause = f"{named[0].name} and {named[1].name} look like cameras, but nothing in them has the same name"
        return refused(folder, _all(held, named), f"{cause}. Give a take's files one name in each camera's folder.")
    return _undecided(folder, held)


def _by_episode(folder: Path, cameras: dict[Path, dict[str, Footage]]) -> Grouping:
    items = [item for own in cameras.values() for item in own.values()]
    if counted := next((item for item in items if is_camera_roll(item.name) and not is_photo(item)), None):
        cause = f"each camera counts files like {counted.name} by itself, so equal names need not be one take"
        return refused(folder, items, f"{cause}. {BY_HAND}")
    grouping = Grouping()
    for episode in dict.fromkeys(chain.from_iterable(cameras.values())):
        found = {inner.name: own[episode] for inner, own in cameras.items() if episode in own}
        first, *others = (item.name for item in found.values())
        name = first if all(other == first for other in others) else episode
        views = [Footage(camera, item.path, len(cameras[folder / camera]) == 1) for camera, item in found.items()]
        grouping.takes.append(Group(name, folder, views))
        if lacking := [inner.name for inner in cameras if inner.name not in found]:
            grouping.notes.append(f"{folder}: {name} is not in {', '.join(lacking)}, so its take has fewer views.")
    return grouping


def _undecided(folder: Path, held: dict[Path, list[Footage]]) -> Grouping:
    """With a/x, a/y, b/x and b/y, a take is a and b as well as x and y. Numbered folders are takes."""
    few = [inner for inner, items in held.items() if 1 < len(items) <= MAX_UNNAMED_VIEWS and not is_photo(items[0])]
    unnumbered = [inner for inner in few if not re.search(r"\d", inner.name) and not names_recording(inner.name)]
    # Beside a folder like `rgb`, the others are streams of one take.
    unnumbered = [inner for inner in unnumbered if not any(CONTAINER.fullmatch(folded(i.name)) for i in held[inner])]
    by_names = grouped(unnumbered, lambda inner: "/".join(folded(item.name) for item in held[inner]))
    if not (alike := next((same for same in by_names.values() if len(same) > 1), None)):
        return Grouping()
    (one, other, *_), (first, second, *_) = alike, held[alike[0]]
    cause = f"{one.name} and {other.name} both hold {first.name} and {second.name}, and no name says which are cameras"
    advice = "Put ego, exo or cam in the cameras' names, or import each folder on its own."
    return refused(folder, _all(held, alike), f"{cause}. {advice}")


def _name_their_cameras(folder: Path, items: list[Footage]) -> bool:
    """Whether the folder is a take, or a set of them."""
    cameras = {camera_of(_without(folder.name, item.name)) for item in items}
    return len(cameras) > 1 or (cameras != {""} and not hints_at_camera(folder.name))


def _episodes(folder: Path, items: list[Footage]) -> dict[str, Footage]:
    """`ego/ego_take1` and `exo/take1_exo` are one episode."""
    episodes = {folded(episode_of(_without(folder.name, item.name))): item for item in items}
    return episodes if len(episodes) == len(items) else {item.path.name: item for item in items}


def _without(part: str, name: str) -> str:
    if part.lower() not in name.lower():
        return name
    return re.sub(rf"(?i)(?<![a-z]){re.escape(part)}(?![a-z])", " ", name)


def _all(held: dict[Path, list[Footage]], folders: list[Path]) -> list[Footage]:
    return [item for inner in folders for item in held[inner]]
