"""Data sets in YOLO's layout. It has no tracks, so each picture is a take."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import Any

from app.errors import UserError
from app.formats import signatures
from app.formats.class_lists import YAML_SUFFIXES, yolo_classes
from app.formats.manifest import ClassInfo
from app.formats.names import folded, tidy
from app.formats.text_files import read_text, read_yaml
from app.formats.words import counted
from app.formats.yolo import read_row
from app.media import PICTURE_SUFFIXES
from app.project import Split
from app.workflows.classes.additions import require_distinct
from app.workflows.importing.clip_sets import split_named
from app.workflows.importing.draft import Draft, Found
from app.workflows.importing.file_lists import FileLists
from app.workflows.importing.session import Session
from app.workflows.importing.shape_tracks import VIEW, ShapeTracks, one_view_draft
from app.workflows.importing.tree import Listing, Tree
from app.workflows.takes.identity import derived_uid, fingerprint

_NAME_LISTS = ("classes.txt", "obj.names", "labels/classes.txt")
_SPLITS: tuple[Split, ...] = ("train", "val", "test")
_TRIED = 20
"""How many label files are looked at to tell the format. Those of pictures with no object are empty."""


def settings_of(tree: Tree, folder: Path) -> Path | None:
    """Return the file that names the folder's classes, or its `labels` if none does; None if it is no YOLO set."""
    for file in sorted(tree.listing(folder).files_like(YAML_SUFFIXES), key=lambda file: folded(file.stem) != "data"):
        if folded(file.stem) in ("data", "dataset") and _has_labels(tree, folder):
            return tree.confined(file)
        with suppress(UserError):
            if isinstance(content := read_yaml(tree.confined(file)), dict) and content.keys() >= {"names", "train"}:
                return file
    listed = next(filter(None, (tree.find(folder, name) for name in _NAME_LISTS)), None)
    labels = tree.find(folder, "labels") if tree.find(folder, "images") else None
    # A list of classes may also lie beside other data sets, which must not be passed over.
    return (listed or labels) if (listed or labels) and _has_labels(tree, labels or folder, 1) else None


def yolo_takes(session: Session, folder: Path, settings: Path) -> Iterator[Found]:
    yield from _Set(session, folder, settings).takes()


def _has_labels(tree: Tree, folder: Path, depth: int = 3) -> bool:
    files = (file for listing in tree.walk(folder, depth) for file in listing.files_like({".txt"})[:_TRIED])
    return any(signatures.label_format(tree.confined(file)) == "YOLO" for file in files)


class _Set:
    def __init__(self, session: Session, folder: Path, settings: Path) -> None:
        self._session, self._tree, self._folder = session, session.tree, folder
        self._settings: dict[str, Any] = {}
        classes = []
        if settings.suffix.lower() in YAML_SUFFIXES:
            classes, self._settings = yolo_classes(settings), read_yaml(settings)
        elif settings.is_file():
            lines = read_text(settings).strip().splitlines()
            classes = [ClassInfo(id=index, name=tidy(line)) for index, line in enumerate(lines)]
        self._lists = FileLists(classes, is_a_list=bool(classes))
        if session.classing.applies_to(self._lists):
            require_distinct(classes, settings)
        self._names = {each.id or 0: each.name for each in classes}
        self._listed = dict(reversed(list(self._splits())))

    def takes(self) -> Iterator[Found]:
        listings = list(self._listings())
        every = [picture for listing in listings for picture in listing.files_like(PICTURE_SUFFIXES)]
        labels = {picture: self._labels_of(picture) for picture in every}
        # Beside `images` lie plots and previews.
        pictures = [each for each in every if labels[each] or "images" in map(folded, self._within(each))]
        texts = (file for listing in listings for file in listing.files_like({".txt"}))
        used = set(labels.values())
        if orphans := [file for file in texts if file not in used and signatures.label_format(file) == "YOLO"]:
            self._session.report.fail(
                f"Found no picture for {counted(len(orphans), 'label file')}, such as {orphans[0]}."
            )
        self._session.expected += len(pictures) - 1
        yield from ((picture.stem, partial(self._take, picture, labels[picture])) for picture in pictures)

    def _listings(self) -> Iterator[Listing]:
        """Sets often share their pictures, through a link in place of `images` or of one of its splits."""
        for listing in self._tree.walk(self._folder):
            yield listing
            for inner in listing.subfolders():
                is_shared = inner.is_symlink() and not inner.resolve().is_relative_to(self._folder.resolve())
                if is_shared and "images" in map(folded, inner.relative_to(self._folder).parts):
                    yield from self._tree.walk(self._tree.confined(inner))

    def _within(self, path: Path) -> tuple[str, ...]:
        return path.parent.relative_to(self._folder).parts

    def _labels_of(self, picture: Path) -> Path | None:
        """They are where the picture is, with `labels` for the last `images` in its path, or beside it."""
        parts, name = list(self._within(picture)), f"{picture.stem}.txt"
        if at := [index for index, part in enumerate(parts) if folded(part) == "images"]:
            parts[at[-1]] = "labels"
        return self._tree.find(self._folder, "/".join([*parts, name])) or self._tree.find(picture.parent, name)

    def _splits(self) -> Iterator[tuple[Path | str, Split]]:
        """Yield the folders and the pictures' names that the settings give to each split."""
        for split in _SPLITS:
            given = self._settings.get(split) or []
            for place in (each for each in ([given] if isinstance(given, str) else given) if isinstance(each, str)):
                if (found := self._tree.find(self._folder, place.removeprefix("../"))) and found.is_dir():
                    yield found, split
                elif found:
                    yield from ((PureWindowsPath(line.strip()).name, split) for line in read_text(found).splitlines())

    def _take(self, picture: Path, labels: Path | None) -> Draft:
        named = next(filter(None, map(split_named, reversed(self._within(picture)))), None)
        listed = (self._listed[key] for key in (picture.name, *picture.parents) if key in self._listed)
        split = named or next(listed, None)
        uid = derived_uid("yolo", split, picture.name, fingerprint(self._tree.confined(picture)))
        draft = one_view_draft(self._session, uid, picture.stem, labels or picture, picture, split)
        draft.lists = self._lists
        clip, tracks = draft.views[VIEW].clip, ShapeTracks(draft, tracked=False)
        for number, row in enumerate(read_text(labels).splitlines() if labels else (), 1):
            with draft.checking(f"line {number}"):
                if row.strip():
                    tracks.add(0, read_row(row, self._names, clip.height, clip.width, "kpt_shape" in self._settings))
        return draft
