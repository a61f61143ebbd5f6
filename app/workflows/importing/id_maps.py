"""PNG masks in which each value or colour is one object of the take."""

from collections import Counter
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from app.formats import json_stream
from app.formats.names import tidy
from app.formats.png import is_indexed, read_objects
from app.formats.png_ids import COLOURS_FROM, WHITES
from app.masks.rle import Rle
from app.workflows.importing.draft import Draft
from app.workflows.importing.mask_source import MaskSource

Names = dict[int, str]
VOID = 255
"""What PASCAL VOC and DAVIS give to pixels that nobody labelled."""
_MOTS_VOID = 10_000


class _Map(NamedTuple):
    file: Path
    frame: int
    objects: dict[int | None, Rle]


class _Sequence(NamedTuple):
    view: str
    maps: list[_Map]
    names: Names


class Conventions(NamedTuple):
    """What a data set says about the maps of one clip."""

    has_void: bool = False
    shown_in: Mapping[int, Collection[str]] = {}
    """For an object, the frames that it is known to be in, named as their files are."""


def object_names(draft: Draft, folder: Path) -> Names:
    """Return what the folder's `names.json` calls each value."""
    if not (file := draft.session.tree.find(folder, "names.json")):
        return {}
    entries = json_stream.load(file, dict[str, Any])
    if entries and not any(key.isdecimal() and isinstance(name, str) for key, name in entries.items()):
        draft.notes[f'Left out {file}: names are given as {{"1": "cup"}}.'] += 1
    return to_names(entries)


def to_names(entries: Mapping[str, Any]) -> Names:
    names = {int(key): tidy(name) for key, name in entries.items() if key.isdecimal() and isinstance(name, str)}
    return {number: name for number, name in names.items() if name}


class IdMaps:
    """All of a take's maps are read before any is added: only the others can say which object a lone white one is."""

    def __init__(self, source: MaskSource, names: Names, conventions: Conventions | None = None) -> None:
        self.source = source
        self.keys: dict[str, str] = {}
        """The keys of the objects that people made in the take, by name."""
        self._draft = source.draft
        self._names = names
        self._conventions = conventions or Conventions()
        self._sequences: list[_Sequence] = []

    def read(self, view: str, frames: dict[Path, int], names: Names | None = None) -> None:
        """A map that lacks an object of the others among these `frames` says that it is not visible."""
        maps = []
        for file, frame in frames.items():
            with self._draft.checking(f"{view}, frame {frame}", file):
                self._draft.require_frame(view, frame)
                maps.append(_Map(file, frame, read_objects(file)))
                self.source.read.add(file)
            self._draft.session.tick()
        self._sequences.append(_Sequence(view, maps, names or self._names))

    def add_labels(self) -> None:
        used = {number for sequence in self._sequences for each in sequence.maps for number in each.objects}
        for sequence in self._sequences:
            names = sequence.names
            white = next((number for number in WHITES if number in used or (number in names and 1 not in names)), 1)
            maps = [
                each._replace(objects={number or white: rle for number, rle in each.objects.items()})
                for each in sequence.maps
            ]
            self._add(sequence._replace(maps=maps), has_others=len({number or white for number in used}) > 1)

    def add_object(self, number: int, names: Names | None = None) -> str:
        """Return the key of the object with this pixel value."""
        names = names or self._names
        unnamed = f"Object {number}" if number < COLOURS_FROM else f"Object #{number - COLOURS_FROM:06x}"
        name, key = names.get(number, unnamed), f"value {number}"
        if number in names and name in self.keys and list(names.values()).count(name) == 1:
            key = self.keys[name]
        self._draft.add_object(key, name, named=number in names)
        return key

    def _add(self, sequence: _Sequence, has_others: bool) -> None:
        draft, (view, maps, names) = self._draft, sequence
        times = Counter(number for each in maps for number in each.objects if number)
        for number in sorted(times.keys() & {VOID, _MOTS_VOID} - names.keys()) if has_others else ():
            if self._is_void(number, next(each.file for each in maps if number in each.objects)):
                del times[number]
                draft.notes[f"Pixels of value {number} are void, and no object. A names.json can name them."] += 1
        keys = {number: self.add_object(number, names) for number in sorted(times)}
        # A tracker's prompts give each object once, where it first shows. They say nothing of the others there.
        are_prompts = (
            set(times.values()) == {1}
            and len(maps) < len(draft.views[view].frames)
            and all(each.objects for each in maps)
        )
        for file, frame, objects in maps:
            with draft.checking(f"{view}, frame {frame}", file):
                for number, key in keys.items():
                    is_unlabelled = are_prompts or file.stem in self._conventions.shown_in.get(number, ())
                    if number in objects or not is_unlabelled:
                        self.source.add(key, view, frame, objects.get(number), file)

    def _is_void(self, number: int, file: Path) -> bool:
        if number == _MOTS_VOID:
            return "instances" in (file.parent.name.lower(), file.parent.parent.name.lower())
        return self._conventions.has_void or is_indexed(file)
