"""Which files in a folder are frames, and their numbers."""

import os
import re
from itertools import pairwise
from pathlib import Path

from app.errors import UserError
from app.media.picture import PICTURE_SUFFIXES
from app.media.video import MAX_FRAMES
from model_zoo.groups import grouped

_DIGITS = re.compile(r"([0-9]+)")


def list_frames(folder: Path) -> tuple[list[int], list[str]]:
    """Return the frames' numbers, ascending, and their paths within the folder."""
    entries = _visible(folder)
    names = [entry.name for entry in entries if _is_picture(entry)]
    inner = [entry.name for entry in entries if entry.is_dir()]
    if not names and len(inner) == 1:
        names = [f"{inner[0]}/{entry.name}" for entry in _visible(folder / inner[0]) if _is_picture(entry)]
    if not names:
        hint = f" Choose one of the {len(inner)} folders inside it." if len(inner) > 1 else ""
        raise UserError(f"{folder} holds no pictures.{hint}")
    if len(names) > MAX_FRAMES:
        raise UserError(f"{folder} is past the limit of {MAX_FRAMES:,} frames.")
    return _numbered(folder, names)


def _visible(folder: Path) -> list[os.DirEntry[str]]:
    with os.scandir(folder) as entries:
        return [entry for entry in entries if not entry.name.startswith((".", "__MACOSX", "@eaDir"))]


def _is_picture(entry: os.DirEntry[str]) -> bool:
    return entry.name[entry.name.rfind(".") :].lower() in PICTURE_SUFFIXES and not entry.is_dir()


def _numbered(folder: Path, names: list[str]) -> tuple[list[int], list[str]]:
    """Use the one number that varies between the names. Other names are counted in their natural order."""
    parts = {name: _DIGITS.split(name.rpartition("/")[2].rpartition(".")[0].lower()) for name in names}
    keys = {name: [int(part) if i % 2 else part for i, part in enumerate(parts[name])] for name in names}
    names = sorted(names, key=lambda name: (keys[name], name))
    for before, name in pairwise(names):
        if keys[before] == keys[name]:
            raise UserError(f"{folder} holds both {before} and {name}. Keep one picture for each frame.")
    patterns = grouped(names, lambda name: tuple(parts[name][::2]))
    common = max(patterns.values(), key=len)
    if len(common) < len(names):
        if len(common) > 1 and len(parts[common[0]]) > 1:
            # Counting a stray picture as a frame would put every later mask on the wrong one.
            stray = next(group[0] for group in patterns.values() if group is not common)
            raise UserError(f"{folder} holds {stray}, which is not named like {common[0]}. Move it out or rename it.")
        return list(range(len(names))), names
    columns = [[int(parts[name][i]) for name in names] for i in range(1, len(parts[names[0]]), 2)]
    varying = [column for column in columns if len(set(column)) > 1] or columns[-1:]
    is_counter = len(varying) == 1 and varying[0][-1] <= MAX_FRAMES
    return varying[0] if is_counter else list(range(len(names))), names
