"""A project as one zip archive, and back."""

import lzma
import shutil
import time
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import delete

from app.errors import UserError
from app.formats.names import file_name
from app.formats.words import counted
from app.project import Project
from app.project.health import Damaged, inspected, require_sound, stored_format
from app.project.migrations import copy_database
from app.project.privacy import keep_private
from app.project.project import DATABASE
from app.project.schema import logins
from app.workflows.runtime.output import staging_in
from app.workflows.runtime.progress import Progress, unwatched
from app.workflows.runtime.scratch import PREFIX, sweep
from app.workflows.takes.identity import renew
from model_zoo.runtime.atomic_files import DRAFT_SUFFIX, put_in_place, sync
from model_zoo.runtime.weights import to_path

MARK = b"Crossview backup"
_TRAINED = ("heads", "models")
_LISTED = 10
_CHOSEN = "SELECT each.value FROM settings, json_each(settings.value) AS each WHERE settings.key = 'models'"


@dataclass(frozen=True)
class Outcome:
    path: Path
    files: int
    outside: list[Path]
    """Footage and weights that the project only refers to."""
    missing: list[Path]

    def notes(self) -> list[str]:
        lines = []
        for paths, what in (
            (self.outside, "Outside the project, and so not in the backup"),
            (self.missing, "Missing, so their views need relinking"),
        ):
            more = [f"  and {len(paths) - _LISTED:,} more"] * (len(paths) > _LISTED)
            lines += [f"{what}:", *(f"  {path}" for path in paths[:_LISTED]), *more] if paths else []
        return lines

    def __str__(self) -> str:
        return f"the database and {counted(self.files, 'file')}"


def back_up(folder: Path, out: Path, progress: Progress = unwatched) -> Outcome:
    """Write `out`, or a dated file in it. The project is only read, and may be in use or of an earlier format."""
    folder, out = to_path(folder).resolve(), to_path(out).absolute()
    if stored_format(folder / DATABASE) is None:
        raise UserError(f"There is no project in {folder}.")
    if out.suffix.lower() != ".zip":
        out /= f"{file_name(folder.name)}-{time.strftime('%Y-%m-%d-%H%M%S')}.zip"
    _require_free(out)
    with staging_in(out.parent) as staging:
        # The database holds the hashes of passwords.
        staging.chmod(0o700)
        copy, draft = staging / DATABASE, staging / "backup.zip"
        copy_database(folder / DATABASE, copy)
        try:
            require_sound(copy, thorough=True)
        except Damaged as damage:
            raise Damaged(folder / DATABASE, damage.cause) from damage
        # Footage is on disk before the database names it, and is never changed, so it can be copied afterwards.
        inside, outside = _references(copy, folder)
        trained = [folder / name for name in _TRAINED]
        files = sorted({file for path in inside + trained for file in _files(path)})
        with zipfile.ZipFile(draft, "w", strict_timestamps=False) as archive:
            archive.comment = MARK
            archive.write(copy, DATABASE, zipfile.ZIP_DEFLATED, 1)
            for done, file in enumerate(files, 1):
                archive.write(file, file.relative_to(folder))
                progress(done, len(files))
        draft.chmod(0o600)
        _require_free(out)
        put_in_place(draft, out)
    return Outcome(out, len(files), outside, [path for path in inside if not path.exists()])


def restore(backup: Path, folder: Path, progress: Progress = unwatched) -> Outcome:
    """Make a project in a new or empty folder, once all of the backup has proved whole."""
    folder = to_path(folder).resolve()
    # An empty folder may be a mounted disk, which cannot be replaced.
    parent = folder if folder.is_dir() else folder.parent
    sweep(parent)
    _require_empty(folder)
    with staging_in(parent) as staging:
        files = _unpack(to_path(backup), staging, progress)
        try:
            stored_format(staging / DATABASE)
            require_sound(staging / DATABASE, thorough=True)
            _start_afresh(staging)
        except UserError as error:
            cause = f"its database is damaged ({error.cause})." if isinstance(error, Damaged) else str(error)
            raise UserError(f"Cannot restore {backup}: {cause.replace(str(staging), str(folder))}") from error
        keep_private(staging / DATABASE)
        inside, outside = _references(staging / DATABASE, folder)
        _require_empty(folder)
        if parent == folder:
            for path in sorted(staging.iterdir(), key=lambda path: path.name == DATABASE):
                path.rename(folder / path.name)
        else:
            staging.rename(folder)
        sync(parent)
    return Outcome(folder, files, [], [path for path in inside + outside if not path.exists()])


def _unpack(backup: Path, staging: Path, progress: Progress) -> int:
    """Return how many files came with the database. zipfile checks each one's CRC, and keeps it inside the folder."""
    if not backup.is_file():
        raise UserError(f"{backup} is not a file. Give the .zip that `crossview backup` wrote.")
    try:
        with zipfile.ZipFile(backup) as archive:
            members = archive.infolist()
            if archive.comment != MARK or DATABASE not in archive.namelist():
                raise UserError(f"{backup} was not written by `crossview backup`.")
            if (size := sum(member.file_size for member in members)) > shutil.disk_usage(staging).free:
                raise UserError(f"{backup} unpacks to {size / 1e6:,.1f} MB, more than the disk has free.")
            for done, member in enumerate(members, 1):
                sync(Path(archive.extract(member, staging)))
                progress(done, len(members))
    except (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, ValueError, RuntimeError) as error:
        raise UserError(f"{backup} is cut off or damaged, so nothing was restored. Try an earlier backup.") from error
    return len(members) - 1


def _start_afresh(folder: Path) -> None:
    """Ids that were given out after the backup will be given out again, for other things."""
    project = Project(folder)
    try:
        with project.write() as writer:
            renew(writer)
            # A page's unsent edits are for the project as it was later on.
            writer.set_setting("key", None)
            writer.connection.execute(delete(logins))
    finally:
        project.close()


def _references(database: Path, folder: Path) -> tuple[list[Path], list[Path]]:
    """Return the footage and the weights that the database names: those inside `folder`, and the others."""
    with inspected(database) as connection:
        paths = {folder / path for (path,) in connection.execute("SELECT path FROM views")}
        chosen = [text for (text,) in connection.execute(_CHOSEN) if isinstance(text, str)]
    paths |= {folder / text for text in chosen if text.startswith("./") or Path(text).is_absolute()}
    inside = {path for path in paths if path.is_relative_to(folder)}
    return sorted(inside), sorted(paths - inside)


def _files(path: Path) -> Iterator[Path]:
    if path.is_file():
        yield path
    # A file that training is still writing takes its name when it is whole.
    yield from (inner for inner in path.rglob("*") if inner.is_file() and inner.suffix != DRAFT_SUFFIX)


def _require_free(out: Path) -> None:
    if out.exists() or out.is_symlink():
        raise UserError(f"{out} is already there, and will not be overwritten. Give another name, or a folder.")


def _require_empty(folder: Path) -> None:
    names = [path.name for path in folder.iterdir()] if folder.is_dir() else []
    if folder.is_file() or any(name != "lost+found" and not name.startswith(PREFIX) for name in names):
        raise UserError(f"{folder} is not empty, and will not be overwritten. Give a new folder with --project.")
