"""Finds what a COCO file's images show. Tools write paths from their own machine, or name the frames of a video."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path, PureWindowsPath

from app.errors import UserError
from app.formats import json_stream
from app.formats.coco import Image, Video
from app.formats.names import folded
from app.media import VIDEO_SUFFIXES, Clip
from app.workflows.importing.coco_index import CocoIndex
from app.workflows.importing.egoexo4d import split_in
from app.workflows.importing.layout import CONTAINER
from app.workflows.importing.tree import Tree, shared_ending

_OF_LABELS = re.compile(r"annotations?|labels?|jsons?|coco")
_SAYS_NOTHING = re.compile(rf"{CONTAINER.pattern}|data|dataset|default|media")
_NUMBER = re.compile(r"[0-9]{1,12}(?=[^0-9]*$)")
_NAMES_KEPT = 1024
"""About as many as a clip has frames: the next clip has the same names again."""


class CocoFootage:
    def __init__(self, tree: Tree, file: Path, index: CocoIndex) -> None:
        self._tree = tree
        self._file = file
        self._index = index
        is_apart = _OF_LABELS.fullmatch(folded(file.parent.name)) and file.parent != tree.root
        self.home = file.parent.parent if is_apart else file.parent
        """The folder of the set that the file labels."""
        self.split = split_in(file.stem, file.parent.name)
        # COCO itself keeps the pictures of annotations/instances_val2017.json in val2017.
        self._subset = folded(file.stem.rpartition("_")[2])
        self._namesakes = lru_cache(_NAMES_KEPT)(self._by_telling_folder)

    def picture(self, image: Image) -> Path:
        if path := self._find(image):
            return path
        others = self._tree.called(PureWindowsPath(image.file_name).name)
        near = f" {others[0]} is taken to be another picture." if others else ""
        raise UserError(f"{self._file}: {self._tree.missing(image.file_name)}{near}")

    def first_picture(self, images: Iterable[Image]) -> Path | None:
        return next(filter(None, map(self._find, images)), None)

    def videos(self, image: Image, is_only_clip: bool) -> list[Path]:
        """Return the videos that are named like the image's clip or, if the file labels no other, all there are."""
        if not _NUMBER.search(PureWindowsPath(image.file_name).stem) or not self._videos:
            return []
        listed = self._video_names.get(image.video_id or "")
        folders = [folder for folder in image.parts[-2:-1] if not _SAYS_NOTHING.fullmatch(folder)]
        if names := [listed] if listed else folders:
            return self._videos.get(names[0], [])
        if not is_only_clip:
            return []
        return self._videos.get(self._subset) or sorted({video for found in self._videos.values() for video in found})

    def frames_in(self, clip: Clip, images: list[Image]) -> list[int]:
        """Return the video's frame for each image. ffmpeg counts the pictures that it saves from 1, and CVAT from 0."""
        matches = [_NUMBER.search(PureWindowsPath(image.file_name).stem) for image in images]
        numbers = [int(match[0]) for match in matches if match]
        sizes = {(image.width or clip.width, image.height or clip.height) for image in images}
        if len(set(numbers)) < len(images) or sizes != {(clip.width, clip.height)}:
            raise UserError(f"{self._file}: {self._tree.missing(images[0].file_name)}")
        if self._index.from_cvat or min(numbers) == 0:
            return numbers
        if max(numbers) == len(clip.frames):
            return [number - 1 for number in numbers]
        raise UserError(
            f"{self._file} does not say whether the frames of {clip.path.name} are counted from 0 or from 1. "
            f"Put its pictures, such as {images[0].file_name}, beside it."
        )

    def _find(self, image: Image) -> Path | None:
        tree, name = self._tree, image.file_name
        exact = tree.find(self._file.parent, name) or tree.find(self.home, f"{self._subset}/{name}")
        if exact or not image.parts:
            return exact if exact and exact.is_file() else None
        namesakes = self._namesakes(image.parts[-1])
        folders = namesakes if all(map(_SAYS_NOTHING.fullmatch, image.parts[:-1])) else ["", *image.parts[:-1]]
        paths = {path for folder in folders for path in namesakes.get(folder, ())}
        ranked = sorted((fit, path) for path in paths if (fit := self._fit(image, path)))
        if len(ranked) > 1 and ranked[-1][0] == ranked[-2][0]:
            raise UserError(f"{self._file}: {name} could be {ranked[-2][1]} or {ranked[-1][1]}.")
        return tree.confined(ranked[-1][1]) if ranked else None

    def _by_telling_folder(self, name: str) -> dict[str, list[Path]]:
        """Every clip has a 00000.jpg, and trying them all for each clip would take long."""
        found = defaultdict(list)
        for path in filter(Path.is_file, self._tree.called(name)):
            telling = self._telling(self._way_to(path)[0])
            found[folded(telling[0].name) if telling else ""].append(path)
        return found

    def _way_to(self, path: Path) -> tuple[list[Path], bool]:
        """Return its folders, the nearest first, up to the set's own or the media folder, and whether it is in one."""
        start = next((root for root in (*self._tree.roots[1:], self.home) if path.is_relative_to(root)), None)
        top = start or Path(os.path.commonpath([path, self.home]))
        return list(path.parents[: len(path.parents) - len(top.parts)]), start is not None

    def _telling(self, folders: list[Path]) -> list[Path]:
        names = ((folded(folder.name), folder) for folder in folders)
        return [folder for name, folder in names if not (_SAYS_NOTHING.fullmatch(name) or self._is_own_subset(name))]

    def _fit(self, image: Image, path: Path) -> tuple[int, bool, bool] | None:
        """Rank a file of the right name, or return None if its folders say that it is another picture."""
        listed, found = image.parts, [folded(part) for part in path.parts]
        shared = shared_ending(path, listed)
        way, is_inside = self._way_to(path)
        unlisted = [folder for folder in self._telling(way) if folded(folder.name) not in listed]
        if unlisted and not (is_inside and all(map(_SAYS_NOTHING.fullmatch, listed[:-shared]))):
            return None
        if any(map(self._is_another_split, unlisted)):
            return None
        if self._index.lists_another(image, found[-shared - (shared == len(listed)) :]):
            return None
        return shared, any(self._is_own_subset(folded(folder.name)) for folder in way), path.is_relative_to(self.home)

    def _is_own_subset(self, folder: str) -> bool:
        return folder == self._subset or (self.split is not None and split_in(folder) == self.split)

    def _is_another_split(self, folder: Path) -> bool:
        """A set that was split anew keeps all its pictures in one split's folder."""
        siblings = self._tree.listing(folder.parent).folders if split_in(folder.name) else {}
        return any(map(self._is_own_subset, siblings))

    @cached_property
    def _videos(self) -> dict[str, list[Path]]:
        """By folded name, with its suffix and without."""
        listings = (listing for root in (self.home, *self._tree.roots[1:]) for listing in self._tree.walk(root))
        videos = defaultdict(list)
        for video in sorted({file for listing in listings for file in listing.files_like(VIDEO_SUFFIXES)}):
            for name in (video.name, video.stem):
                videos[folded(name)].append(video)
        return dict(videos)

    @cached_property
    def _video_names(self) -> dict[str, str]:
        names = {}
        for row in json_stream.items(self._file, "videos.item"):
            with suppress(UserError):
                video = json_stream.checked(row, Video, self._file)
                names[video.id] = folded(PureWindowsPath(video.name).name)
        return names
