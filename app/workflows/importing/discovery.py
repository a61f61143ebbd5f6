"""Works out what a file or a folder holds."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from pathlib import Path

from app.errors import UserError
from app.formats import egome, json_stream
from app.formats.names import distinct, folded
from app.formats.words import counted
from app.media import PICTURE_SUFFIXES, VIDEO_SUFFIXES
from app.workflows.identity import derived_uid, fingerprint
from app.workflows.importing import egoexo4d
from app.workflows.importing.coco import coco_takes
from app.workflows.importing.draft import Draft, Found
from app.workflows.importing.egome import egome_takes
from app.workflows.importing.layout import (
    CONTAINER,
    Footage,
    ego_among,
    names_ego,
    read_layout,
)
from app.workflows.importing.mask_files import add_masks, object_names
from app.workflows.importing.pairs import pair_takes
from app.workflows.importing.session import Session
from app.workflows.importing.tree import MAX_DEPTH, Tree
from app.workflows.output import UNFINISHED
from app.workflows.takes import first_offset

Source = Callable[[], Iterable[Found]]
"""Opens a file or a folder, and yields its takes."""

_LIKELY_LABELS = re.compile(r"coco|annotation|instances|relations|labels|^masks|_cap\.json")


class Discovery:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._tree = session.tree
        self._splits = cache(egoexo4d.read_splits)
        self._visited = {session.workspace.project.folder.resolve()} - {self._tree.root}
        self._masks: list[Path] = []
        self._used_masks: set[Path] = set()

    def in_file(self, file: Path) -> Iterator[Source]:
        name, root = folded(file.name), self._tree.root
        if file.suffix.lower() in PICTURE_SUFFIXES | VIDEO_SUFFIXES:
            yield self._plain(file.stem, file.parent, [Footage(file.stem, file)], alone=False)
        elif file.suffix.lower() != ".json":
            raise UserError(f"{file} is not a folder, a zip archive, a JSON file, a video or a picture.")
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
        elif kind == "raw":
            yield partial(egoexo4d.raw_takes, self._session, root, [file], all_takes=False)
        elif kind == "processed":
            yield self._processed(file)
        else:
            raise UserError(f"{file} is not a COCO file, an Ego-Exo4D file, an EgoMe file or a pairs.json.")

    def in_folder(self, folder: Path, depth: int = MAX_DEPTH, labels_only: bool = False) -> Iterator[Source]:
        if folder.resolve() in self._visited:
            return
        self._visited.add(folder.resolve())
        self._session.tick()
        try:
            require_finished(self._tree, folder)
            labelled = self._labelled(folder, labels_only)
            sources, others, labels_only = labelled or (*self._unlabelled(folder), False)
        except UserError as error:
            self._session.report.fail(str(error))
            return
        yield from sources
        for inner in others if depth else ():
            yield from self.in_folder(inner, depth - 1, labels_only)

    def note_unused_masks(self) -> None:
        """Call it once the takes are read."""
        for place in self._masks:
            listings = self._tree.walk(place) if place.is_dir() else ()
            files = (file for listing in listings for file in listing.files_like(PICTURE_SUFFIXES))
            unused = [file for file in (files if listings else [place]) if not self._was_read(file)]
            if unused:
                more = f" and {counted(len(unused) - 1, 'more file')}" * (len(unused) > 1)
                self._session.report.note(f"Left out {unused[0]}{more}: a mask is a PNG named after imported footage.")

    def _was_read(self, mask: Path) -> bool:
        return mask.suffix.lower() == ".png" and not self._used_masks.isdisjoint((mask, mask.parent))

    def _labelled(self, folder: Path, labels_only: bool) -> tuple[list[Source], list[Path], bool] | None:
        """Return what JSON files hold, the folders that may hold more, and whether only labels count in those."""
        session, listing = self._session, self._tree.listing(folder)
        annotations = self._tree.find(folder, "annotations") or self._tree.find(folder, "annotation")
        inner = [path for path in listing.subfolders() if path != annotations]
        files = listing.files_like({".json"})
        if annotations and annotations.is_dir():
            files += self._tree.listing(annotations).files_like({".json"})
        if "pairs.json" in listing.files:
            return [partial(pair_takes, session, self._tree.confined(folder / listing.files["pairs.json"]))], [], True
        kinds = {file: self._kind_if_labels(file) for file in files}
        if timelines := [file for file in files if kinds[file] == "egome"]:
            return [partial(egome_takes, session, timelines)], [], True
        if processed := [file for file in files if kinds[file] == "processed"]:
            return [self._processed(file) for file in processed], [], True
        relations = [file for file in files if kinds[file] == "raw"]
        if relations or "takes.json" in listing.files:
            if "takes" not in listing.folders and any(self._tree.find(path, "annotation.json") for path in inner):
                return [], inner, False
            return [partial(egoexo4d.raw_takes, session, folder, relations, all_takes=True)], [], True
        lists: list[Source] = [partial(coco_takes, session, file) for file in files if kinds[file] == "coco"]
        return (lists, inner, True) if lists or labels_only else None

    def _kind_if_labels(self, file: Path) -> str | None:
        """A broken file that is named like labels stops its folder: importing the footage bare would hide the loss."""
        if folded(file.name) in ("takes.json", "captures.json"):
            return None
        try:
            kind = _kind(self._tree.confined(file))
        except UserError as error:
            if _LIKELY_LABELS.search(folded(file.name)) or folded(file.parent.name) == "annotation":
                raise
            self._session.report.note(f"Left out: {error}")
            return None
        if kind is None and folded(file.name) == "annotation.json":
            raise UserError(f"{file}: masks is missing.")
        # The download has many other kinds of annotation in this shape.
        return None if kind == "raw" and "relations" not in folded(file.name) else kind

    def _unlabelled(self, folder: Path) -> tuple[list[Source], list[Path]]:
        tree, report = self._tree, self._session.report
        if videos := egoexo4d.videos_in(tree, folder):
            return [
                self._plain(folder.name, folder, [Footage(*item) for item in sorted(videos.items())], alone=False)
            ], []
        layout = read_layout(tree, folder)
        self._masks += layout.masks
        for file in (*layout.left_out, *tree.listing(folder).files_like({".zip"})):
            report.note(f"Left out {file}: it is not one of the views. Import it on its own.")
        if len(layout.takes) > 1:
            report.note(f"{folder} does not look like the cameras of one take, so each item in it is a take.")
            return [self._plain(views[0].name, folder, views, alone=False) for views in layout.takes], layout.others
        name = next((path.name for path in (folder, *folder.parents) if not CONTAINER.fullmatch(folded(path.name))), "")
        if layout.takes and CONTAINER.fullmatch(folded(folder.name)) and len(layout.takes[0]) == 1:
            name = name if layout.takes[0][0].path == folder else layout.takes[0][0].name
        return [
            self._plain(name or folder.name, folder, views, len(views) == 1) for views in layout.takes
        ], layout.others

    def _processed(self, file: Path) -> Source:
        def read() -> Draft:
            return egoexo4d.processed_take(self._session, file, self._splits(file.parent.parent))

        return lambda: [(file.parent.name, read)]

    def _plain(self, name: str, folder: Path, views: list[Footage], alone: bool) -> Source:
        return lambda: [(name, partial(self._plain_take, name, folder, views, alone))]

    def _plain_take(self, name: str, folder: Path, found: list[Footage], alone: bool) -> Draft:
        views = [Footage(own, view.path) for own, view in zip(distinct(v.name for v in found), found, strict=True)]
        uid = derived_uid("folder", folded(name), sorted(fingerprint(view.path) for view in views))
        draft = Draft(self._session, uid, name, folder, self._splits(folder.parent).get(folder.name))
        ego = ego_among([view.name for view in views])
        if len(views) > 1 and not names_ego(ego) and not draft.stored:
            draft.notes[f"{name}: {ego} is taken to be the ego view, as no name has a word like ego or wrist."] += 1
        for view in sorted(views, key=lambda view: view.name != ego):
            draft.add_view(view.name, "ego" if view.name == ego else "exo", view.path, self._session.fps)
        names = object_names(self._tree, folder)
        for view in views:
            added = draft.views[view.name]
            added.offset = first_offset(added.clip, [other.clip for other in draft.views.values()])
            self._used_masks |= add_masks(draft, view, alone, names)
        return draft


def require_finished(tree: Tree, folder: Path) -> None:
    if any(name.startswith(UNFINISHED) for name in tree.listing(folder).files.values()):
        raise UserError(f"{folder} holds an export that was stopped part way. Export it again.")


def _kind(file: Path) -> str | None:
    if folded(file.name).endswith("_cap.json") and egome.is_labels(file):
        return "egome"
    for key, start in json_stream.top_level(file):
        if key in ("images", "annotations") and start == "start_array":
            return "coco"
        if start == "start_map" and key in ("annotations", "masks"):
            return "processed" if key == "masks" else "egome" if egome.is_labels(file) else "raw"
    return None
