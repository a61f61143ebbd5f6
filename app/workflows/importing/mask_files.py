"""Finds the PNG masks that belong to a view, and reads them."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path

from app.errors import UserError
from app.formats.names import folded, tidy
from app.formats.png import read_mask_rle
from app.media import Clip
from app.workflows.importing.draft import Draft
from app.workflows.importing.id_maps import IdMaps, object_names
from app.workflows.importing.layout import MASK_AFFIX, is_mask_folder
from app.workflows.importing.mask_source import MaskSource
from app.workflows.importing.recordings import CONTAINER, Footage, Group
from app.workflows.importing.tree import Tree
from model_zoo.groups import grouped

_PNG = {".png"}


def add_masks(maps: IdMaps, view: str, places: set[Path]) -> set[Path]:
    """Add a view's masks from these files and folders, and return those that could hold them."""
    draft = maps.source.draft
    tree, clip = draft.session.tree, draft.views[view].clip
    if clip.kind != "picture":
        places = {place for place in places if place.is_dir()}
    for place in sorted(places):
        if place.is_file():
            maps.read(view, {place: 0})
            continue
        files = tree.listing(place).files_like(_PNG)
        if clip.kind == "picture":
            for file in files:
                _add_named(maps.source, file, file.stem, view, 0)
            continue
        maps.read(view, dict(_frames(draft, clip, files)), object_names(draft, place))
        for inner in tree.listing(place).subfolders():
            places.add(inner)
            for file, frame in _frames(draft, clip, tree.listing(inner).files_like(_PNG)):
                _add_named(maps.source, file, inner.name, view, frame)
    return places


def _add_named(source: MaskSource, file: Path, name: str, view: str, frame: int) -> None:
    with source.draft.checking(f"{view}, frame {frame}", file):
        source.add(tidy(name), view, frame, read_mask_rle(file), file)
        source.draft.add_object(tidy(name), tidy(name))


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


def places_near(tree: Tree, take: Group, footage: Footage) -> set[Path]:
    """Return what is named after the footage: beside it, inside it, or at its own place under a folder of masks."""
    is_folder = footage.path.is_dir()
    stem = footage.path if is_folder else footage.path.with_suffix("")
    places = set(filter(is_mask_folder, tree.listing(stem).subfolders())) if is_folder else set()
    for folder in stem.parents:
        if not folder.is_relative_to(tree.root):
            break
        first, *rest = parts = stem.relative_to(folder).parts
        is_container = bool(CONTAINER.fullmatch(folded(first)))
        marked, ways = _marked(tree, folder), [parts, *([rest] if rest and is_container else [])]
        if not rest:
            places.update(path for path in marked.get(folded(first), ()) if path != footage.path)
        if folder == take.folder and footage.name != stem.name:
            # The view is named after its camera's folder.
            ways += [(take.name, footage.name), *([(footage.name,)] if footage.alone else [])]
        for masks in marked.get("", ()):
            if masks.is_dir():
                mirrored = [path for way in ways for path in _named(tree, masks, way)]
                places.update(mirrored or ([masks] if not rest and (footage.alone or is_container) else []))
            elif footage.alone and not rest:
                places.add(masks)
    return places


def places_without_footage(
    tree: Tree, folder: Path, take: str, views: Sequence[str], alone: bool
) -> dict[str, set[Path]]:
    """Return what is named after each of a take's views: the folder itself, or something in it or in its masks.

    A view that is `alone` owns masks that are named after no view.
    """
    marked = _marked(tree, folder)
    holders = [path for path in marked.get("", ()) if path.is_dir()] or [folder]
    places = {}
    for view in views:
        named = {path for holder in holders for way in ([view], [take, view]) for path in _named(tree, holder, way)}
        is_own = MASK_AFFIX.sub("", folded(folder.name)) == folded(view)
        # Beside a folder of masks, a PNG that has just the view's name is its picture.
        beside = {path for path in marked.get(folded(view), ()) if MASK_AFFIX.search(folded(path.stem))}
        places[view] = named | beside or (set(holders) if is_own else set())
    if any(places.values()):
        return places
    listing = tree.listing(folder)
    if len(listing.folders) == 1 and not listing.has(_PNG):
        # An archive often wraps all that it holds in one more folder. For an only view, it may be an object's.
        inner = listing.subfolders()[0]
        is_wrapper = not alone or is_mask_folder(inner) or bool(tree.listing(inner).folders)
        if is_wrapper and not inner.is_symlink():
            return places_without_footage(tree, inner, take, views, alone)
    return {view: set(holders) for view in views} if alone else places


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
    listing = tree.listing(folder)
    paths = [*listing.files_like(_PNG), *filter(is_mask_folder, listing.subfolders())]
    return grouped(
        paths, lambda path: MASK_AFFIX.sub("", folded(path.stem if path.suffix.lower() in _PNG else path.name))
    )
