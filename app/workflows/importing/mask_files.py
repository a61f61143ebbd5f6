"""Finds the PNG masks that belong to a view, and reads them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from app.errors import UserError
from app.formats import json_stream
from app.formats.names import folded, printable, tidy
from app.formats.png import read_labels, read_mask_rle
from app.formats.runs import labels_to_rles
from app.media import Clip
from app.workflows.importing.draft import Draft
from app.workflows.importing.layout import CONTAINER, MASK_AFFIX, Footage, is_mask_folder
from app.workflows.importing.tree import Tree

Names = dict[int, str]
_PNG = {".png"}


def object_names(tree: Tree, folder: Path) -> Names:
    file = tree.find(folder, "names.json")
    names = json_stream.checked(json_stream.load(file), dict[str, Any], file) if file else {}
    return {int(key): tidy(name) for key, name in names.items() if key.isdecimal() and isinstance(name, str) and name}


def add_numbered_object(draft: Draft, number: int, names: Names) -> str:
    """Return the key of the object with this pixel value."""
    unnamed = f"Object {number}" if number < 1 << 24 else f"Object #{number & 0xFFFFFF:06x}"
    draft.add_object(f"value {number}", names.get(number, unnamed), named=number in names)
    return f"value {number}"


def add_id_map(draft: Draft, file: Path, view: str, frame: int, names: Names) -> set[str] | None:
    """Add each object of a PNG, and return their keys; None if the file was left out."""
    with draft.checking(f"{view}, frame {frame}", file):
        rles = labels_to_rles(read_labels(file))
        draft.require_frame(view, frame)
        for number, rle in rles.items():
            draft.add_label(add_numbered_object(draft, number, names), view, frame, rle, author=_author(draft, file))
        return {f"value {number}" for number in rles}
    return None


def add_masks(draft: Draft, footage: Footage, alone: bool, names: Names) -> set[Path]:
    """Add the masks of a view that is `alone` in its folder or not, and return the files and folders that held them."""
    tree, clip = draft.session.tree, draft.views[footage.name].clip
    places = set(_places(tree, footage.path, alone))
    if clip.kind != "picture":
        places = {place for place in places if place.is_dir()}
    for place in sorted(places):
        if place.is_file():
            add_id_map(draft, place, footage.name, 0, names)
            continue
        files = tree.listing(place).files_like(_PNG)
        if clip.kind == "picture":
            for file in files:
                _add_named(draft, file, file.stem, footage.name, 0)
            continue
        _add_id_maps(draft, footage.name, dict(_frames(draft, clip, files)), object_names(tree, place) or names)
        for inner in tree.listing(place).subfolders():
            places.add(inner)
            for file, frame in _frames(draft, clip, tree.listing(inner).files_like(_PNG)):
                _add_named(draft, file, inner.name, footage.name, frame)
    return places


def _add_id_maps(draft: Draft, view: str, frames: dict[Path, int], names: Names) -> None:
    """In a sequence, a map that lacks one of the view's objects says that it is not visible."""
    shown = {file: add_id_map(draft, file, view, frame, names) for file, frame in frames.items()}
    everything = set().union(*filter(None, shown.values()))
    for file, keys in shown.items():
        for key in everything - keys if keys is not None else ():
            with draft.checking(f"{view}, frame {frames[file]}", file):
                draft.add_label(key, view, frames[file], None, author=_author(draft, file))


def _add_named(draft: Draft, file: Path, name: str, view: str, frame: int) -> None:
    with draft.checking(f"{view}, frame {frame}", file):
        draft.add_label(tidy(name), view, frame, read_mask_rle(file), author=_author(draft, file))
        draft.add_object(tidy(name), tidy(name))


def _author(draft: Draft, file: Path) -> str:
    return printable(draft.session.tree.name_of(file))


def _frames(draft: Draft, clip: Clip, files: list[Path]) -> Iterator[tuple[Path, int]]:
    """A mask is named like its frame's picture, or by the frame's number."""
    by_stem = {folded(Path(name).stem): int(frame) for name, frame in zip(clip.names, clip.frames, strict=False)}
    for file in files:
        with draft.checking("its frame", file):
            stem = MASK_AFFIX.sub("", folded(file.stem))
            numbers = re.findall(r"[0-9]{1,18}", stem)
            if stem not in by_stem and not numbers:
                raise UserError(f"its name has no frame number, and is not that of a picture in {clip.path}")
            yield file, by_stem[stem] if stem in by_stem else int(numbers[-1])


def _places(tree: Tree, footage: Path, alone: bool) -> Iterator[Path]:
    """Yield what is named after the footage: beside it, inside it, or at its own place under a folder of masks."""
    is_folder = footage.is_dir()
    stem = footage if is_folder else footage.with_suffix("")
    if is_folder:
        yield from filter(is_mask_folder, tree.listing(footage).subfolders())
    for folder in stem.parents:
        if not folder.is_relative_to(tree.root):
            break
        first, *rest = parts = stem.relative_to(folder).parts
        marked = _marked(tree, folder)
        if not rest:
            yield from (path for path in marked.get(folded(first), ()) if path != footage)
        for masks in marked.get("", ()):
            if not masks.is_dir():
                yield from [masks] if alone and not rest else ()
                continue
            ways = [parts, rest] if rest and CONTAINER.fullmatch(folded(first)) else [parts]
            mirrored = [path for way in ways for path in _named(tree, masks, way)]
            is_only_one = not rest and (alone or CONTAINER.fullmatch(folded(first)))
            yield from mirrored or ([masks] if is_only_one else [])


def _named(tree: Tree, folder: Path, parts: Sequence[str]) -> list[Path]:
    for part in parts[:-1]:
        if not (name := tree.listing(folder).folders.get(folded(part))):
            return []
        folder /= name
    name = tree.listing(folder).folders.get(folded(parts[-1]))
    return [*([folder / name] if name else []), *_marked(tree, folder).get(folded(parts[-1]), ())]


@lru_cache(16)
def _marked(tree: Tree, folder: Path) -> dict[str, list[Path]]:
    """Return a folder's PNG files and folders of masks, by what is left of each name without a word like "mask"."""
    listing, marked = tree.listing(folder), defaultdict(list)
    for path in (*listing.files_like(_PNG), *filter(is_mask_folder, listing.subfolders())):
        marked[MASK_AFFIX.sub("", folded(path.stem if path.suffix.lower() == ".png" else path.name))].append(path)
    return marked
