"""PNG masks in which each value or colour is one object of the take."""

from pathlib import Path
from typing import Any, NamedTuple

from app.formats import json_stream
from app.formats.names import tidy
from app.formats.png import read_objects
from app.formats.png_ids import COLOURS_FROM, WHITES
from app.rle import Rle
from app.workflows.importing.draft import Draft

Names = dict[int, str]


class _Map(NamedTuple):
    file: Path
    frame: int
    objects: dict[int | None, Rle]


def object_names(draft: Draft, folder: Path) -> Names:
    """Return what the folder's `names.json` calls each value."""
    if not (file := draft.session.tree.find(folder, "names.json")):
        return {}
    entries = json_stream.checked(json_stream.load(file), dict[str, Any], file)
    names = {int(key): tidy(name) for key, name in entries.items() if key.isdecimal() and isinstance(name, str)}
    if entries and not names:
        draft.notes[f'Left out {file}: names are given as {{"1": "cup"}}.'] += 1
    return {number: name for number, name in names.items() if name}


class IdMaps:
    """All of a take's maps are read before any is added: only the others can say which object a lone white one is."""

    def __init__(self, draft: Draft, names: Names) -> None:
        self._draft = draft
        self._names = names
        self._sequences: list[tuple[str, list[_Map], Names]] = []

    def read(self, view: str, frames: dict[Path, int], names: Names | None = None) -> None:
        """A map that lacks an object of the others among these `frames` says that it is not visible."""
        maps = []
        for file, frame in frames.items():
            with self._draft.checking(f"{view}, frame {frame}", file):
                self._draft.require_frame(view, frame)
                maps.append(_Map(file, frame, read_objects(file)))
            self._draft.session.tick()
        self._sequences.append((view, maps, names or self._names))

    def add_labels(self) -> None:
        draft = self._draft
        used = {number for _, maps, _ in self._sequences for each in maps for number in each.objects}
        for view, maps, names in self._sequences:
            white = next((number for number in WHITES if number in used or (number in names and 1 not in names)), 1)
            numbers = sorted({number or white for each in maps for number in each.objects})
            keys = {number: self.add_object(number, names) for number in numbers}
            for file, frame, objects in maps:
                rles = {number or white: rle for number, rle in objects.items()}
                with draft.checking(f"{view}, frame {frame}", file):
                    for number, key in keys.items():
                        draft.add_label(key, view, frame, rles.get(number), file=file)

    def add_object(self, number: int, names: Names | None = None) -> str:
        """Return the key of the object with this pixel value."""
        names, key = names or self._names, f"value {number}"
        unnamed = f"Object {number}" if number < COLOURS_FROM else f"Object #{number - COLOURS_FROM:06x}"
        self._draft.add_object(key, names.get(number, unnamed), named=number in names)
        return key
