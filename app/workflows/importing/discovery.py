"""Works out what a file or a folder holds."""

import re
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from app.errors import UserError
from app.formats import egome, json_stream, signatures
from app.formats.class_lists import YAML_SUFFIXES
from app.formats.coco_dialects import whole_of
from app.formats.names import folded
from app.media import PICTURE_SUFFIXES, VIDEO_SUFFIXES
from app.workflows.importing import egoexo4d, yolo
from app.workflows.importing.camera_names import names_split
from app.workflows.importing.coco import coco_takes
from app.workflows.importing.draft import Draft, Source
from app.workflows.importing.egome import egome_takes
from app.workflows.importing.labelme import labelme_takes
from app.workflows.importing.layout import Layouts
from app.workflows.importing.pairs import pair_takes
from app.workflows.importing.plain import PlainTakes
from app.workflows.importing.recordings import Footage, Group
from app.workflows.importing.session import Session
from app.workflows.importing.tree import MAX_DEPTH, Tree
from app.workflows.importing.visor import visor_takes
from app.workflows.runtime.output import UNFINISHED

_LIKELY_LABELS = re.compile(
    r"coco|annotation|instances|relations|labels|^masks|_cap\.json|^(total|train|val|valid|test)\."
)
_LISTS = {"shapes": "labelme", "video_annotations": "visor"}
_TRIED = 5
_LABELME_FOLDERS = ("labels", "label", "json", "jsons")


class _Held(NamedTuple):
    """What one folder holds."""

    sources: list[Source]
    inner: list[Path]
    """Folders that may hold more."""
    labels_only: bool = False
    """Whether the footage in those belongs to labels, and so makes no takes by itself."""


class Discovery:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._tree = session.tree
        self._splits = cache(egoexo4d.read_splits)
        self._visited = {session.workspace.project.folder.resolve()} - {self._tree.root}
        self._layouts = Layouts(self._tree)
        self.plain = PlainTakes(session, self._splits)

    def in_file(self, file: Path) -> Iterator[Source]:
        name, root = folded(file.name), self._tree.root
        if file.suffix.lower() in PICTURE_SUFFIXES | VIDEO_SUFFIXES:
            yield self.plain.source(Group(file.stem, file.parent, [Footage(file.stem, file)]), whole_folder=False)
        elif file.suffix.lower() in YAML_SUFFIXES:
            yield partial(yolo.yolo_takes, self._session, file.parent, file)
        elif file.suffix.lower() != ".json":
            raise _unknown(file, "a folder, a zip archive, a JSON file, a data.yaml, a video or a picture")
        elif name == "takes.json":
            yield from self.in_folder(file.parent)
        elif name == "pairs.json":
            yield partial(pair_takes, self._session, file)
        elif (kind := _kind(file)) == "coco":
            yield partial(coco_takes, self._session, file)
        elif kind == "egome":
            # The converted form keeps each view in a file of its own.
            other = re.sub("(?i)e[gx]o(?=_cap)", lambda view: "exo" if view[0].lower() == "ego" else "ego", file.name)
            yield partial(egome_takes, self._session, [file, self._tree.find(file.parent, other) or file])
        elif kind in ("raw", "challenge"):
            yield partial(egoexo4d.raw_takes, self._session, root, [file], all_takes=False)
        elif kind == "processed":
            yield self._processed(file)
        elif kind == "labelme":
            yield partial(labelme_takes, self._session, [file], whole_folders=False)
        elif kind == "visor":
            yield partial(visor_takes, self._session, [file])
        else:
            raise _unknown(
                file, "a COCO file, an Ego-Exo4D file, an EgoMe file, a LabelMe or VISOR file, or a pairs.json"
            )

    def in_folder(self, folder: Path, depth: int = MAX_DEPTH, labels_only: bool = False) -> Iterator[Source]:
        if folder.resolve() in self._visited:
            return
        self._visited.add(folder.resolve())
        self._session.tick()
        try:
            require_finished(self._tree, folder)
            held = self._labelled(folder, labels_only) or self._unlabelled(folder)
        except UserError as error:
            self._session.report.fail(str(error))
            return
        yield from held.sources
        for inner in held.inner if depth else ():
            yield from self.in_folder(inner, depth - 1, held.labels_only)

    def _labelled(self, folder: Path, labels_only: bool) -> _Held | None:
        """Return what the folder's files of labels hold."""
        session, listing = self._session, self._tree.listing(folder)
        annotations = self._tree.find(folder, "annotations") or self._tree.find(folder, "annotation")
        inner = [path for path in listing.subfolders() if path != annotations]
        files = listing.files_like({".json"})
        if annotations and annotations.is_dir():
            files += self._tree.listing(annotations).files_like({".json"})
        if "pairs.json" in listing.files:
            return _Held([partial(pair_takes, session, self._tree.confined(folder / listing.files["pairs.json"]))], [])
        kinds = {file: self._kind_if_labels(file) for file in files}
        if timelines := [file for file in files if kinds[file] == "egome"]:
            return _Held([partial(egome_takes, session, timelines)], [])
        if processed := [file for file in files if kinds[file] == "processed"]:
            return _Held([self._processed(file) for file in processed], [])
        relations = [file for file in files if kinds[file] == "raw"]
        if relations or "takes.json" in listing.files:
            if "takes" not in listing.folders and any(self._tree.find(path, "annotation.json") for path in inner):
                return _Held([], inner)
            return _Held([partial(egoexo4d.raw_takes, session, folder, relations, all_takes=True)], [])
        lists: list[Source] = [partial(coco_takes, session, file) for file in _wholes(files, kinds)]
        if truths := [file for file in files if kinds[file] == "challenge"]:
            lists.append(partial(egoexo4d.raw_takes, session, folder, truths, all_takes=False))
        if not lists and (settings := yolo.settings_of(self._tree, folder)):
            return _Held([partial(yolo.yolo_takes, session, folder, settings)], [])
        if videos := [file for file in files if kinds[file] == "visor"] + self._below(annotations, "VISOR", True):
            lists.append(partial(visor_takes, session, videos))
        apart = [path for path in inner if folded(path.name) in _LABELME_FOLDERS]
        drawn = [file for path in apart for file in self._below(path, "LabelMe", False)]
        if drawn := [file for file in files if kinds[file] == "labelme"] + drawn:
            # Footage below a folder of labelled pictures has nothing to do with them.
            is_self_contained = not lists and listing.has(PICTURE_SUFFIXES)
            lists.append(partial(labelme_takes, session, drawn, whole_folders=True))
            return _Held(lists, [path for path in inner if path not in apart], labels_only or not is_self_contained)
        return _Held(lists, inner, labels_only=True) if lists or labels_only else None

    def _below(self, folder: Path | None, format: str, by_split: bool) -> list[Path]:
        """Return the JSON files of a folder, or of its folders for the splits, if they are in that format."""
        if not (folder and folder.is_dir()):
            return []
        splits = [path for path in self._tree.listing(folder).subfolders() if names_split(path.name)]
        files = [
            file
            for path in (splits if by_split else [folder])
            for file in self._tree.listing(path).files_like({".json"})
        ]
        return list(map(self._tree.confined, files)) if format in map(signatures.label_format, files[:_TRIED]) else []

    def _kind_if_labels(self, file: Path) -> str | None:
        """A broken file that is named like labels stops its folder: importing the footage bare would hide the loss."""
        if folded(file.name) in ("takes.json", "captures.json"):
            return None
        try:
            kind = _kind(self._tree.confined(file))
        except UserError as error:
            if _LIKELY_LABELS.search(folded(file.name)) or folded(file.parent.name) == "annotation":
                raise
            if signatures.label_format(file) == "LabelMe":
                return "labelme"
            self._session.report.note(f"Left out: {error}")
            return None
        if kind is None and folded(file.name) == "annotation.json":
            raise UserError(f"{file}: masks is missing.")
        # The download has many other kinds of annotation in this shape.
        return None if kind == "raw" and "relations" not in folded(file.name) else kind

    def _unlabelled(self, folder: Path) -> _Held:
        if videos := egoexo4d.videos_in(self._tree, folder):
            cameras = [Footage(*item) for item in sorted(videos.items())]
            return _Held([self.plain.source(Group(folder.name, folder, cameras))], [])
        layout = self._layouts.read(folder)
        return _Held(self.plain.sources(folder, layout), layout.others)

    def _processed(self, file: Path) -> Source:
        def read() -> Draft:
            return egoexo4d.processed_take(self._session, file, self._splits(file.parent.parent))

        return lambda: [(file.parent.name, read)]


def require_finished(tree: Tree, folder: Path) -> None:
    if any(name.startswith(UNFINISHED) for name in tree.listing(folder).files.values()):
        raise UserError(f"{folder} holds an export that was stopped part way. Export it again.")


def _wholes(files: list[Path], kinds: dict[Path, str | None]) -> list[Path]:
    """Return the COCO files, but for those that repeat one split of another."""
    lists = [file for file in files if kinds[file] == "coco"]
    return [file for file in lists if whole_of(file) not in lists]


def _unknown(file: Path, known: str) -> UserError:
    if format := signatures.label_format(file):
        return UserError(f"Did not read {file}: labels in {format}. {signatures.instead_of(format)}")
    return UserError(f"{file} is not {known}.")


def _kind(file: Path) -> str | None:
    if folded(file.name).endswith("_cap.json") and egome.is_labels(file):
        return "egome"
    mapped = "raw"
    for key, start in json_stream.top_level(file):
        if key in ("images", "annotations") and start == "start_array":
            return "coco"
        if key in _LISTS and start == "start_array":
            return _LISTS[key]
        if key == "challenge":
            mapped = "challenge"
        if start == "start_map" and key in ("annotations", "masks"):
            return "processed" if key == "masks" else "egome" if egome.is_labels(file) else mapped
    return None
