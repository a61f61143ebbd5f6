"""Reads takes and masks from other tools' files. Each take is stored whole or not at all."""

import os
import shutil
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from app.errors import UserError
from app.formats.names import distinct, file_name, folded
from app.project import StorageError
from app.workflows.importing import archive
from app.workflows.importing.camera_names import names_split
from app.workflows.importing.discovery import Discovery, require_finished
from app.workflows.importing.draft import Draft, Source
from app.workflows.importing.layout import is_mask_folder
from app.workflows.importing.report import Report
from app.workflows.importing.session import Session
from app.workflows.importing.store import Storing
from app.workflows.importing.tree import Tree
from app.workflows.runtime.progress import Progress, unwatched
from app.workflows.runtime.workspace import Workspace
from app.workflows.takes import uploads
from model_zoo.runtime.weights import to_path

__all__ = ["Importer", "Report"]

# Small takes share a transaction, since each one waits for the disk. A long one keeps people's edits waiting.
_BATCH_LABELS = 500
_BATCH_SECONDS = 0.5


@dataclass
class Importer:
    """One import. `report` says what is stored so far, also after a cancel."""

    workspace: Workspace
    media: Path | None = None
    """Where the pictures and videos are, if not with the labels."""
    fps: float | None = None
    skip_bad_labels: bool = False
    take_id: int | None = None
    """The take to add PNG masks to. Nothing else is imported then."""
    classes: bool = False
    """Whether all the files' classes join the project's list, which that starts if there is none."""

    def __post_init__(self) -> None:
        self.report = Report()
        self._landing: Path | None = None

    def from_path(self, path: Path, progress: Progress = unwatched) -> Report:
        """Import a folder or a file where it lies. An archive is unpacked into the project."""
        self.workspace.require_admin("import")
        path = to_path(path)
        if not path.exists():
            raise UserError(f"{path} does not exist.")
        if path.suffix.lower() == ".zip" and path.is_file():
            return self.from_uploads([path], progress)
        return self._import(path.resolve() if path.is_dir() else path.parent.resolve() / path.name, progress)

    def from_uploads(self, files: Sequence[Path], progress: Progress = unwatched) -> Report:
        """Import files as one folder, keeping a copy of their footage in the project."""
        self.workspace.require_admin("import")
        with uploads.landing(self.workspace.project) as landing:
            self._landing = landing
            folder = landing / file_name(min(file.stem for file in files))
            try:
                with uploads.known_by_name([folder]):
                    garbled = _unload(files, folder, progress)
                    is_one_file = len(files) == 1 and files[0].suffix.lower() != ".zip"
                    return self._import(folder / files[0].name if is_one_file else folder, progress, garbled)
            finally:
                self.report.replace(f"{landing}{os.sep}", "")

    def _import(self, path: Path, progress: Progress, garbled: str | None = None) -> Report:
        root = path if path.is_dir() else path.parent
        if path.is_file() and folded(root.name) in ("annotations", "annotation") and not self._landing:
            # COCO, Ego-Exo4D and EgoMe keep their footage beside this folder.
            root = self.workspace.require_allowed(root.parent)
        elif (
            path.is_file()
            and folded(root.parent.name) == "annotations"
            and names_split(root.name)
            and not self._landing
        ):
            # VISOR has a folder in it for each split.
            root = self.workspace.require_allowed(root.parent.parent)
        media = to_path(self.media).resolve() if self.media else None
        if media and not media.is_dir():
            raise UserError(f"The media folder {self.media} is not a folder.")
        tree = Tree(root, media, garbled)
        require_finished(tree, root)
        holds_masks = path == root and is_mask_folder(root) and tree.listing(root).has({".png"})
        if holds_masks and not self._landing and self.take_id is None:
            raise UserError(f"{path} holds masks. Import the folder with their footage, or name their take (--take).")
        with Session(
            self.workspace, tree, self.report, self.fps, self.skip_bad_labels, progress, self.classes
        ) as session:
            discovery = Discovery(session)
            if self.take_id is None:
                self._read(session, list(discovery.in_folder(root) if path.is_dir() else discovery.in_file(path)))
            else:
                self._read(session, [discovery.plain.masks_for(self.take_id, path)])
        discovery.plain.unread.report()
        if not self.report.takes and not self.report.failed:
            cause = next(iter(self.report.notes), "It holds no videos, pictures or labels that Crossview knows.")
            raise UserError(f"Found nothing to import in {path}. {cause}")
        if garbled and not any(garbled in failure for failure in self.report.failures):
            self.report.note(garbled)
        return self.report

    def _read(self, session: Session, sources: list[Source]) -> None:
        session.expected += len(sources)
        batch: list[Draft] = []
        started = time.monotonic()
        for draft in self._drafts(session, sources):
            batch.append(draft)
            if sum(draft.size for draft in batch) > _BATCH_LABELS or time.monotonic() - started > _BATCH_SECONDS:
                self._store(batch)
                batch, started = [], time.monotonic()
        self._store(batch)

    def _drafts(self, session: Session, sources: Iterable[Source]) -> Iterator[Draft]:
        for source in sources:
            try:
                for name, read in source():
                    try:
                        if draft := read():
                            yield draft
                    except StorageError:
                        raise
                    except (UserError, OSError) as error:
                        self.report.fail(f"Skipped {name}: {error}")
                    session.done += 1
                    session.tick()
            except StorageError:
                raise
            except (UserError, OSError) as error:
                self.report.fail(str(error))

    def _store(self, batch: list[Draft]) -> None:
        if self._landing:
            clips = (view.clip for draft in batch for view in draft.views.values())
            uploads.make_durable((clip for clip in clips if clip.path.is_relative_to(self._landing)), self._landing)
        with self.workspace.project.write() as writer:
            stored = []
            for draft in batch:
                stored.append(storing := Storing(writer, draft))
                storing.write()
        for storing in stored:
            storing.tell()


def _unload(files: Sequence[Path], folder: Path, progress: Progress) -> str | None:
    """Copy or unpack the files into `folder`. Return a warning if some names may have come out wrong."""
    garbled = None
    for file, stem in zip(files, distinct(file_name(file.stem) for file in files), strict=True):
        if file.suffix.lower() == ".zip":
            garbled = archive.unpack(file, folder if len(files) == 1 else folder / stem, progress) or garbled
        elif (folder / file.name).exists():
            raise UserError(f"Two files are called {file.name}. Upload their folders as a zip archive.")
        else:
            folder.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, folder / file.name)
    return garbled
