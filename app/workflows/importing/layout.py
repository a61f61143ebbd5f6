"""Tells from the names in a plain folder what its views are, and which of its files are masks."""

import os
import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from app.formats.egoexo4d import is_colour_camera, is_ego
from app.formats.names import folded, natural
from app.media import PICTURE_SUFFIXES, VIDEO_SUFFIXES
from app.workflows.importing.tree import Tree
from app.workflows.takes import MAX_VIEWS

MAX_UNNAMED_VIEWS = 5
MASK_WORD = r"(?:masks?|annotations?|labels?|seg|segm|segmentations?|segmentationobject|gt)"
MASK_AFFIX = re.compile(rf"[-_. ]{MASK_WORD}$|^{MASK_WORD}(?:[-_. ]|$)")
CONTAINER = re.compile(r"frames?|images?|imgs?|jpegimages|rgb|colou?r|pictures|photos|videos?|\d+p")
_EGO = re.compile(r"(?<![a-z])(ego|aria|wrist|head|first|fpv|pov|glasses)")
_CAMERA = re.compile(rf"{_EGO.pattern}|(?<![a-z])(exo|cam|view|third|gp\d)")
_CAMERA_ROLL = re.compile(r"(img|dsc[fn]?|pxl|dji|gopr|photo)[-_ ]?\d{4}")


class Footage(NamedTuple):
    name: str
    path: Path
    """A video, a photo or a folder of frames."""


class Layout(NamedTuple):
    takes: list[list[Footage]]
    others: list[Path]
    """Folders that may hold more takes."""
    masks: list[Path]
    """Files and folders."""
    left_out: list[Path]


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
    stem = folded(stems[0])
    pattern, count = Counter(re.sub(r"\d+", "#", folded(stem)) for stem in stems).most_common(1)[0]
    if _CAMERA.search(folded(folder_name)) and not _CAMERA.search(stem) and (len(stems) == 1 or "#" in pattern):
        return True
    if "#" not in pattern or 2 * count <= len(stems) or _CAMERA_ROLL.match(stem):
        return False
    if _CAMERA.search(pattern) and pattern.count("#") == 1 and count <= MAX_VIEWS:
        return False
    return count > 2 or "frame" in pattern or bool(CONTAINER.fullmatch(folded(folder_name)))


def ego_among(names: list[str]) -> str:
    return min(names, key=lambda name: (not names_ego(name), bool(_CAMERA.search(folded(name)))))


def names_ego(name: str) -> bool:
    return bool(_EGO.search(folded(name)))


def take_name(folder: Path, views: list[Footage]) -> str:
    """A folder called "frames" or "videos" names no take: its only clip does, or the folder above."""
    if CONTAINER.fullmatch(folded(folder.name)) and len(views) == 1 and views[0].path != folder:
        return views[0].name
    named = (path.name for path in (folder, *folder.parents) if not CONTAINER.fullmatch(folded(path.name)))
    return next(named, "") or folder.name


def pictures_in(tree: Tree, folder: Path) -> list[Path]:
    """Return the pictures that are not masks. A PNG is a mask if it says so, or shares its name with other footage."""
    files = tree.listing(folder).files_like(PICTURE_SUFFIXES | VIDEO_SUFFIXES)
    taken = {folded(file.stem) for file in files if file.suffix.lower() != ".png"}

    def is_mask(file: Path) -> bool:
        stem = folded(file.stem)
        return file.suffix.lower() == ".png" and (stem in taken or bool(MASK_AFFIX.search(stem)))

    return [file for file in files if file.suffix.lower() in PICTURE_SUFFIXES and not is_mask(file)]


def read_layout(tree: Tree, folder: Path) -> Layout:
    listing = tree.listing(folder)
    videos = listing.files_like(VIDEO_SUFFIXES)
    if any(is_ego(video.stem) for video in videos):
        videos = [video for video in videos if is_colour_camera(video.stem)]
    views, others = [Footage(video.stem, video) for video in videos], []
    photos = pictures_in(tree, folder)
    masks = sorted(set(listing.files_like({".png"})) - set(photos))
    for inner in listing.subfolders():
        if is_mask_folder(inner):
            masks.append(inner)
        elif frames := _frames_in(tree, inner):
            views.append(Footage(inner.name, frames))
        else:
            others.append(inner)
    if not views and is_sequence(folder.name, [photo.stem for photo in photos]):
        return Layout([[Footage(folder.name, folder)]], others, masks, [])
    left_out = [photo for photo in photos if views and not _CAMERA.search(folded(photo.stem))]
    views += [Footage(photo.stem, photo) for photo in photos if not views or photo not in left_out]
    views.sort(key=lambda view: natural(view.name))
    if any(_CAMERA.search(folded(view.name)) for view in views):
        together = len(views) <= MAX_VIEWS
    else:
        # Data sets such as DAVIS keep one folder for each clip under a name like JPEGImages.
        is_collection = bool(CONTAINER.fullmatch(folded(folder.name))) and not photos
        together = len(views) <= MAX_UNNAMED_VIEWS and not is_collection
    return Layout([views] if views and together else [[view] for view in views], others, masks, left_out)


def _frames_in(tree: Tree, folder: Path) -> Path | None:
    """Return the folder if it is one camera's frames, or the folder of frames that a camera's folder holds."""
    name = folded(folder.name)
    if not os.access(folder, os.R_OK | os.X_OK):
        return None
    # Labels or videos among the pictures make it a set of its own.
    if tree.listing(folder).has(VIDEO_SUFFIXES | {".json"}) and not _CAMERA.match(name):
        return None
    if is_sequence(folder.name, [picture.stem for picture in pictures_in(tree, folder)]):
        return folder
    inner = [path for path in tree.listing(folder).subfolders() if not is_mask_folder(path)]
    if len(inner) == 1 and _CAMERA.search(name) and CONTAINER.fullmatch(folded(inner[0].name)):
        return _frames_in(tree, inner[0])
    return None
