"""Tells what in a plain folder is footage, and what is masks."""

import os
import re
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from app.errors import UserError
from app.formats.egoexo4d import is_colour_camera, is_ego
from app.formats.names import folded, natural
from app.formats.png import looks_like_mask
from app.media import PICTURE_SUFFIXES, VIDEO_SUFFIXES
from app.media.picture import read_reduced, stored_size
from app.workflows.importing.camera_folders import group_cameras, lone_cameras
from app.workflows.importing.camera_names import (
    is_camera_roll,
    is_numbered_camera,
    is_only_camera,
    names_camera,
    opens_with_camera,
)
from app.workflows.importing.recordings import (
    CONTAINER,
    Footage,
    Group,
    clip_set,
    group_items,
    is_photo,
    take_each,
    take_name,
)
from app.workflows.importing.tree import Tree
from app.workflows.takes import MAX_VIEWS

_MASK_WORD = (
    r"(?:masks?|annotations?|labels?|seg|segm|segmentations?|segmentationobject|instances|gt|ground[-_ ]?truth)"
    r"(?:_\d+fps)?"
)
MASK_AFFIX = re.compile(rf"[-_. ]{_MASK_WORD}$|^{_MASK_WORD}(?:[-_. ]|$)|^segmentation(?=class|object)")
_SIZES_COMPARED = 12
"""Half of a set's photos may share one size, so a few would often look like frames."""


class Layout(NamedTuple):
    takes: list[Group]
    others: list[Path]
    """Folders that may hold more takes."""
    masks: list[Path]
    """Files and folders that are named as masks."""
    unnamed_masks: list[Path]
    """Folders that hold masks, though nothing in their name says so."""
    notes: list[str]
    has_only_masks: bool = False


class _Contents(NamedTuple):
    items: list[Footage]
    others: list[Path]
    masks: list[Path]
    left_out: list[Path]


class Layouts:
    """Reads folders from the top down, as one folder's take may lie in several of its subfolders."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._claimed: set[Path] = set()
        self._read_ahead: dict[Path, _Contents] = {}

    def read(self, folder: Path) -> Layout:
        contents = self._read_ahead.pop(folder) if folder in self._read_ahead else self._contents(folder)
        items, others, masks, left_out = contents
        items = [item for item in items if item.path not in self._claimed]
        if [item.path for item in items] == [folder]:
            own = [Group(take_name(folder, items), folder, [items[0]._replace(alone=True)])]
            return Layout(own, others, masks, [], _left_out(left_out))
        unnamed = [item.path for item in items if len(items) > 1 and self._holds_masks(item)]
        items = [item for item in items if item.path not in unnamed]
        held = {inner: self._items_in(inner) for inner in others} if len(others) + bool(items) > 1 else {}
        if len(lone := lone_cameras(held)) + any(names_camera(item.name) for item in items) > 1:
            left_out += [item.path for item in items if is_photo(item) and not names_camera(item.name)]
            items = sorted((item for item in items + lone if item.path not in left_out), key=_in_order)
            held = {inner: own for inner, own in held.items() if not is_only_camera(inner.name)}
        if len(items) > 1 and all(map(is_photo, items)) and is_sequence(folder.name, [item.name for item in items]):
            here = take_each(folder, items, "they are of several sizes, and so no camera's frames")
        else:
            here = group_items(folder, items)
        below = group_cameras(folder, held)
        self._claimed.update(here.paths, below.paths)
        notes = _left_out(left_out) + here.notes + below.notes
        has_only_masks = bool(masks) and not (contents.items or others)
        return Layout(here.takes + below.takes, others, masks, unnamed, notes, has_only_masks)

    def _items_in(self, folder: Path) -> list[Footage]:
        """Return the folder's footage, unless it is a set with labels of its own."""
        if not _is_readable(folder) or (self._tree.listing(folder).has({".json"}) and not is_only_camera(folder.name)):
            return []
        contents = self._read_ahead[folder] = self._contents(folder)
        return [item for item in contents.items if item.path != folder]

    def _contents(self, folder: Path) -> _Contents:
        listing = self._tree.listing(folder)
        videos = listing.files_like(VIDEO_SUFFIXES)
        if any(is_ego(video.stem) for video in videos):
            videos = [video for video in videos if is_colour_camera(video.stem)]
        items, others = [Footage(video.stem, video) for video in videos], []
        photos = pictures_in(self._tree, folder)
        masks = sorted(set(listing.files_like({".png"})) - set(photos))
        for inner in listing.subfolders():
            if is_mask_folder(inner):
                masks.append(inner)
            elif frames := self._frames_in(inner):
                items.append(Footage(inner.name, frames))
            else:
                others.append(inner)
        left_out = listing.files_like({".zip"})
        if not items and are_frames(folder, photos):
            return _Contents([Footage(folder.name, folder)], others, masks, left_out)
        if items:
            left_out += [photo for photo in photos if not names_camera(photo.stem)]
            photos = [photo for photo in photos if names_camera(photo.stem)]
        items += [Footage(photo.stem, photo) for photo in photos]
        return _Contents(sorted(items, key=_in_order), others, masks, left_out)

    def _frames_in(self, folder: Path) -> Path | None:
        """Return the folder if it is one camera's frames, or the folder of frames that a camera's folder holds."""
        if not _is_readable(folder):
            return None
        listing = self._tree.listing(folder)
        # Labels or videos among the pictures make it a set of its own. One picture with a video is its thumbnail.
        if listing.has(VIDEO_SUFFIXES | {".json"}) and not opens_with_camera(folder.name):
            return None
        pictures = pictures_in(self._tree, folder)
        if are_frames(folder, pictures) and not (len(pictures) == 1 and listing.has(VIDEO_SUFFIXES)):
            return folder
        inner = [path for path in listing.subfolders() if not is_mask_folder(path)]
        if len(inner) == 1 and names_camera(folder.name) and CONTAINER.fullmatch(folded(inner[0].name)):
            return self._frames_in(inner[0])
        return None

    def _holds_masks(self, item: Footage) -> bool:
        if not item.path.is_dir() or names_camera(item.name) or CONTAINER.fullmatch(folded(item.name)):
            return False
        files = self._tree.listing(item.path).files_like({".png"})
        return any(map(looks_like_mask, {*files[:1], *files[len(files) // 2 :][:1]}))


def is_mask_folder(folder: Path) -> bool:
    """A folder with a name like "mask fitting" is a take if it holds other footage than PNG files."""
    name = folded(folder.name)
    if not MASK_AFFIX.search(name):
        return False
    footage = (PICTURE_SUFFIXES | VIDEO_SUFFIXES) - {".png"}
    return not MASK_AFFIX.sub("", name) or not any(path.suffix.lower() in footage for path in folder.rglob("[!.]*"))


def is_sequence(folder_name: str, stems: list[str]) -> bool:
    """Whether pictures with these names are the frames of one camera, not photos from several."""
    if not stems:
        return False
    stem = stems[0]
    pattern, count = Counter(re.sub(r"\d+", "#", folded(stem)) for stem in stems).most_common(1)[0]
    if names_camera(folder_name) and not names_camera(stem) and (len(stems) == 1 or "#" in pattern):
        return True
    if "#" not in pattern or 2 * count <= len(stems) or is_camera_roll(stem):
        return False
    if names_camera(pattern) and pattern.count("#") == 1:
        is_rig = all(map(is_numbered_camera, stems)) and not pattern.startswith(folded(folder_name))
        return count > MAX_VIEWS and not is_rig
    return count > 2 or "frame" in pattern or bool(CONTAINER.fullmatch(folded(folder_name)))


def are_frames(folder: Path, pictures: list[Path]) -> bool:
    """Numbered pictures of several sizes are photos. Where a name says that they are frames, that is a fault."""
    if pictures and clip_set(folder.parent) and not CONTAINER.fullmatch(folded(folder.name)):
        return True
    if not is_sequence(folder.name, [picture.stem for picture in pictures]):
        return False
    if names_camera(folder.name) or "frame" in folded(f"{folder.name} {pictures[0].stem}"):
        return True
    some = pictures[:: -(-len(pictures) // _SIZES_COMPARED)]
    with suppress(UserError):
        if len(set(map(stored_size, some))) > 1:
            ((_, usual),) = Counter(read_reduced(picture, 1)[1] for picture in some).most_common(1)
            # One odd picture among many is a stray frame.
            return usual == len(some) or usual == len(some) - 1 > _SIZES_COMPARED // 2
    return True


def pictures_in(tree: Tree, folder: Path) -> list[Path]:
    """Return the pictures that are not masks. A PNG is a mask if it says so, or shares its name with other footage."""
    files = tree.listing(folder).files_like(PICTURE_SUFFIXES | VIDEO_SUFFIXES)
    taken = {folded(file.stem) for file in files if file.suffix.lower() != ".png"}

    def is_mask(file: Path) -> bool:
        stem = folded(file.stem)
        return file.suffix.lower() == ".png" and (stem in taken or bool(MASK_AFFIX.search(stem)))

    return [file for file in files if file.suffix.lower() in PICTURE_SUFFIXES and not is_mask(file)]


def _in_order(item: Footage) -> list[tuple[str, int]]:
    return natural(item.name)


def _left_out(files: list[Path]) -> list[str]:
    return [f"Left out {file}: it is not one of the views. Import it on its own." for file in files]


def _is_readable(folder: Path) -> bool:
    return os.access(folder, os.R_OK | os.X_OK)
