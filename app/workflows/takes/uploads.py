"""Copies of footage that a project keeps in its own folder."""

import dataclasses
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from sqlalchemy import select

from app.errors import UserError
from app.media import PICTURE_SUFFIXES, Clip
from app.project import Project
from app.project.health import explained
from app.project.schema import views
from app.workflows.runtime.scratch import remove, scratch
from app.workflows.runtime.workspace import Workspace
from model_zoo import ModelError
from model_zoo.runtime.atomic_files import sync


@contextmanager
def landing(project: Project) -> Iterator[Path]:
    """Yield a new folder for footage. Whatever in it no view uses is deleted afterwards, even after a kill."""
    try:
        with scratch(project.media.resolve(), "", partial(_keep_used, project)) as folder:
            yield folder
    except OSError as error:
        raise explained(error, project.database) from error


def make_durable(clips: Iterable[Clip], folder: Path) -> None:
    """The database is synced when it names these clips of a `landing`, so they must be too."""
    files = [clip.path / name for clip in clips for name in clip.names or [""]]
    folders = {parent for file in files for parent in file.parents}
    for path in [*files, *(folders - set(folder.parent.parents))]:
        sync(path)


@contextmanager
def copied(workspace: Workspace, clips: Sequence[Clip]) -> Iterator[list[Clip]]:
    """Yield the clips as copies in the project, which are deleted again unless the block gives them views."""
    with landing(workspace.project) as folder:
        copies = [_copy(clip, folder / str(number) / clip.path.name) for number, clip in enumerate(clips)]
        make_durable(copies, folder)
        # Through the project's own name for the folder, which may be a link to another disk.
        home = workspace.project.media
        yield [dataclasses.replace(copy, path=home / copy.path.relative_to(folder.parent)) for copy in copies]


@contextmanager
def gathered(files: Sequence[Path], name: str) -> Iterator[Path]:
    """Yield a folder `name` of the pictures among these files: a browser uploads a folder file by file."""
    pictures = [file for file in files if file.suffix.lower() in PICTURE_SUFFIXES]
    if not pictures:
        raise UserError(f"The {name} folder holds no pictures.")
    with tempfile.TemporaryDirectory(dir=pictures[0].parent) as temporary:
        folder = Path(temporary, name)
        folder.mkdir()
        for picture in pictures:
            if (folder / picture.name).exists():
                raise UserError(f"Two of {name}'s pictures are called {picture.name}. Upload each camera on its own.")
            (folder / picture.name).hardlink_to(picture)
        yield folder


@contextmanager
def known_by_name(uploads: Iterable[Path]) -> Iterator[None]:
    """Have a refusal name each upload as its owner knows it, not by where it waits on the server."""
    try:
        yield
    except (UserError, ModelError) as error:
        for folder in {upload.parent for upload in uploads}:
            error.args = (str(error).replace(f"{folder}{os.sep}", ""),)
        raise


def _copy(clip: Clip, target: Path) -> Clip:
    for name in clip.names or [""]:
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(clip.path / name, target / name)
    return dataclasses.replace(clip, path=target)


def _keep_used(project: Project, folder: Path) -> None:
    with project.read() as reader:
        paths = reader.connection.scalars(select(views.c.path).where(views.c.path.contains(folder.name)))
        used = {(project.folder / path).resolve() for path in paths}
    _prune(folder, used, {parent for path in used for parent in path.parents})


def _prune(path: Path, used: set[Path], holding: set[Path]) -> None:
    if path in used:
        return
    if path in holding:
        for inner in path.iterdir():
            _prune(inner, used, holding)
    elif path.is_file():
        path.unlink()
    else:
        remove(path)
