"""Finds the PNG masks that belong to a view, and reads them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path

from app.errors import UserError
from app.formats.names import folded, tidy
from app.formats.png import read_mask_rle
from app.media import Clip
from app.workflows.importing.draft import Draft
from app.workflows.importing.id_maps import IdMaps, object_names
from app.workflows.importing.layout import CONTAINER, MASK_AFFIX, Footage, is_mask_folder
from app.workflows.importing.tree import Tree

_PNG = {".png"}


def add_masks(draft: Draft, maps: IdMaps, footage: Footage, alone: bool) -> set[Path]:
    """Add the masks of a view that is `alone` in its folder or not, and return the files and folders that held them."""
    tree, clip = draft.session.tree, draft.views[footage.name].clip
    places = set(_places(tree, footage.path, alone))
    if clip.kind != "picture":
        places = {place for place in places if place.is_dir()}
    for place in sorted(places):
        if place.is_file():
            maps.read(footage.name, {place: 0})
            continue
        files = tree.listing(place).files_like(_PNG)
        if clip.kind == "picture":
            for file in files:
                _add_named(draft, file, file.stem, footage.name, 0)
            continue
        maps.read(footage.name, dict(_frames(draft, clip, files)), object_names(draft, place))
        for inner in tree.listing(place).subfolders():
            places.add(inner)
            for file, frame in _frames(draft, clip, tree.listing(inner).files_like(_PNG)):
                _add_named(draft, file, inner.name, footage.name, frame)
    return places


def _add_named(draft: Draft, file: Path, name: str, view: str, frame: int) -> None:
    with draft.checking(f"{view}, frame {frame}", file):
        draft.add_label(tidy(name), view, frame, read_mask_rle(file), file=file)
        draft.add_object(tidy(name), tidy(name))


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
