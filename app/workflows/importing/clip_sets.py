"""What DAVIS, YouTube-VOS and sets laid out like them say about their clips: splits, and objects' names."""

from functools import cached_property
from pathlib import Path, PureWindowsPath
from typing import Any

from pydantic import BaseModel

from app.formats import json_stream
from app.formats.coco import Id
from app.formats.names import folded
from app.formats.text_files import read_text
from app.project import Split
from app.workflows.importing.camera_names import names_split
from app.workflows.importing.egoexo4d import split_in
from app.workflows.importing.id_maps import Conventions, Names, to_names
from app.workflows.importing.tree import Tree

_HELD_OUT_LAST = ("train", "val", "test")


class _Object(BaseModel):
    category: str | None = None
    frames: list[Id] = []


class _Video(BaseModel):
    objects: dict[str, _Object] = {}


class _Meta(BaseModel):
    videos: dict[str, _Video] = {}


class ClipSet:
    def __init__(self, tree: Tree, folder: Path) -> None:
        """`folder` holds JPEGImages."""
        self._tree = tree
        self.folder = folder

    def split(self, clip: str) -> Split | None:
        return self._listed.get(folded(clip)) or split_named(self.folder.name)

    def names(self, clip: str) -> Names:
        categories = {key: thing.category for key, thing in self._objects(clip).items()}
        return to_names(self._semantics.get(clip, {})) | to_names(categories)

    def conventions(self, clip: str) -> Conventions:
        shown_in = {int(key): set(thing.frames) for key, thing in self._objects(clip).items() if key.isdecimal()}
        return Conventions(has_void=True, shown_in=shown_in)

    def _objects(self, clip: str) -> dict[str, _Object]:
        return self._meta.videos.get(clip, _Video()).objects

    @cached_property
    def _meta(self) -> _Meta:
        return self._load("meta.json", _Meta)

    @cached_property
    def _semantics(self) -> dict[str, dict[str, Any]]:
        return self._load("davis_semantics.json", dict[str, dict[str, Any]])

    @cached_property
    def _listed(self) -> dict[str, Split]:
        """A later year's lists overrule an earlier one's, and a clip that is held out is never trained on."""
        sets = self._tree.find(self.folder, "ImageSets")
        listed: dict[str, Split] = {}
        for listing in self._tree.walk(sets, depth=1) if sets and sets.is_dir() else ():
            splits = {file: split for file in listing.files_like({".txt"}) if (split := split_named(file.stem))}
            for file in sorted(splits, key=lambda file: _HELD_OUT_LAST.index(splits[file])):
                listed |= dict.fromkeys(_clips_in(self._tree.confined(file)), splits[file])
        return listed

    def _load(self, name: str, shape: Any) -> Any:
        file = self._tree.find(self.folder, name)
        return json_stream.load(file, shape) if file else shape()


def split_named(name: str) -> Split | None:
    return split_in(name) if names_split(name) else None


def _clips_in(file: Path) -> list[str]:
    """A line is a clip's name or, in DAVIS 2016, the paths of one frame and its mask."""
    lines = [line.strip() for line in read_text(file).splitlines()]
    return [folded(PureWindowsPath(line).parent.name or line) for line in lines if line]
