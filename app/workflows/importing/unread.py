"""Accounts for the labels and masks that lie with plain footage and were not read."""

from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from app.formats import signatures
from app.formats.words import counted
from app.media import PICTURE_SUFFIXES, VIDEO_SUFFIXES
from app.workflows.importing.layout import Layout
from app.workflows.importing.session import Session

_OTHER_MASKS = (PICTURE_SUFFIXES | VIDEO_SUFFIXES | {".npy", ".npz", ".mat", ".pt", ".pkl"}) - {".png"}


class Unread:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._masks: list[Path] = []
        self._labels: dict[tuple[Path, str], list[Path]] = defaultdict(list)
        """By the folder of their set, and their format."""
        self._used: set[Path] = set()
        self._labelled: set[Path] = set()

    def look_at(self, folder: Path, layout: Layout) -> None:
        tree = self._session.tree
        self._masks += layout.masks
        beside = {folder, *(view.path for take in layout.takes for view in take.views if view.path.is_dir())}
        files = [file for inner in sorted(beside) for file in self._beside_footage(inner)]
        for masks in filter(Path.is_dir, layout.masks):
            for listing in tree.walk(masks):
                files += listing.files_like(signatures.SUFFIXES)
                for file in listing.files_like(_OTHER_MASKS):
                    self._labels[folder, f"{file.suffix.lower()} files"].append(file)
        for file in files:
            with suppress(OSError):
                if format := signatures.label_format(file):
                    self._labels[folder, format].append(file)
            self._session.tick()
        for masks in layout.unnamed_masks:
            self._labels[folder, "PNG, in a folder that is not called masks"] += self._pngs(masks)

    def expect(self, masks: Path) -> None:
        """Every PNG in this folder is meant as a mask."""
        self._masks.append(masks)

    def use(self, places: set[Path]) -> None:
        """These files and folders were read as masks."""
        self._used |= places
        self._labelled.update(above for place in places if self._has_png(place) for above in place.parents)

    def pass_over(self, places: set[Path]) -> None:
        """The report says already why these masks were not read."""
        for place in places:
            self._used.update([place, *(self._session.tree.listing(place).subfolders() if place.is_dir() else ())])

    def report(self) -> None:
        """Call it once the takes are read. Footage that lost all its labels is no success."""
        session = self._session
        for (folder, format), files in self._labels.items():
            message = f"Did not read {_some(files)}: labels in {format}. {signatures.instead_of(format)}"
            is_forgiven = session.skip_bad_labels or folder in self._labelled
            (session.report.note if is_forgiven else session.report.fail)(message)
        for place in self._masks:
            if unused := [file for file in self._pngs(place) if self._used.isdisjoint((file, file.parent))]:
                cause = "a mask is a PNG named after imported footage, or after a view of the take given with --take"
                session.report.note(f"Left out {_some(unused)}: {cause}.")

    def _beside_footage(self, folder: Path) -> list[Path]:
        """Poses and timestamps are rows of numbers too, so a text file counts only if it is named after footage."""
        listing = self._session.tree.listing(folder)
        files = listing.files_like(signatures.SUFFIXES)
        stems = {file.stem for file in listing.files_like(PICTURE_SUFFIXES | VIDEO_SUFFIXES)} if files else ()
        return [file for file in files if file.suffix.lower() != ".txt" or file.stem in stems]

    def _has_png(self, place: Path) -> bool:
        return place.is_file() or self._session.tree.listing(place).has({".png"})

    def _pngs(self, place: Path) -> list[Path]:
        if not place.is_dir():
            return [place]
        return [file for listing in self._session.tree.walk(place) for file in listing.files_like({".png"})]


def _some(files: list[Path]) -> str:
    return f"{files[0]} and {counted(len(files) - 1, 'more file')}" if len(files) > 1 else str(files[0])
