"""Writes results so that they appear whole or not at all, and replace only what was written the same way before.

A hidden ledger beside the results holds each file's checksum. A file that it lacks, or that has changed, is not ours.
"""

import json
import os
import zipfile
from collections.abc import Collection, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import xxhash

from app.errors import UserError
from app.project.health import FULL
from app.workflows.runtime.scratch import scratch, sweep
from model_zoo.runtime.atomic_files import put_in_place, sync
from model_zoo.runtime.weights import to_path

UNFINISHED = "INCOMPLETE - write this again"
"""Starts the name of a file that is there only while one output replaces another."""
_COMPRESSED = (".png", ".jpg", ".mp4")
_SYNCS_AT_ONCE = 16
"""A file system commits the syncs that wait together as one, so small files cost a sixth of what they would in turn."""
_SUBJECTS = "/subjects"
"""In a ledger, under a name that no file has."""

Subjects = dict[str, str]
"""What an output is of: a name for each key."""


class Output:
    """Files that wait in `staging` until they move to `folder` together."""

    def __init__(self, folder: Path, staging: Path, ledger: str, subjects: Subjects | None = None) -> None:
        self.staging = staging
        self._folder = folder
        self._ledger = folder / ledger
        self._replacing = folder.exists()
        self._parents = {""}
        self._subjects = subjects or {}
        self._earlier, self._earlier_subjects = _read_ledger(self._ledger)

    def path(self, name: str) -> Path:
        """Return where to write the file `name`, a relative path with forward slashes."""
        if self._replacing:
            self._require_ours(name)
        parent = name.rpartition("/")[0]
        if parent not in self._parents:
            (self.staging / parent).mkdir(parents=True, exist_ok=True)
            self._parents.add(parent)
        return self.staging / name

    def names(self) -> Iterator[str]:
        for parent in sorted(self._parents):
            with os.scandir(self.staging / parent) as entries:
                files = sorted(entry.name for entry in entries if entry.is_file())
            yield from (f"{parent}/{name}" if parent else name for name in files)

    def publish(self, in_use: Collection[Path] = ()) -> None:
        """Move the files into place. When this returns, they and their names are on disk.

        Earlier files that are `in_use`, or in a folder that is, are not deleted.
        """
        written = {name: _checksum(f"{self.staging}/{name}") for name in self.names()}
        if self._folder.exists():
            _sync_all(self.staging, written)
            self._replace(written, in_use)
            return
        (self.staging / self._ledger.name).write_text(_ledger_text(written, self._subjects))
        _sync_all(self.staging, [*written, self._ledger.name, *_folders_of(written)])
        self.staging.rename(self._folder)
        sync(self._folder.parent)

    def _replace(self, written: dict[str, str], in_use: Collection[Path]) -> None:
        for name in written:
            self._require_ours(name)
        others = {name: self._folder / name for name in self._earlier if name not in written}
        kept = {name: self._earlier[name] for name, path in others.items() if path in in_use or path.parent in in_use}
        stale = [name for name in others if name not in kept and self._is_ours(name)]
        marker = self._folder / f"{UNFINISHED} ({self._ledger.name.removeprefix('.crossview-')}).txt"
        if several := len(written) + len(stale) > 1:
            marker.touch()
        # Until every file has moved, the old and the new version of each are both ours.
        both = {name: f"{self._earlier.get(name, '')} {written.get(name, '')}" for name in self._earlier | written}
        self._record(both, (self._earlier_subjects or {}) | self._subjects)
        # Lists go first and come back last, so that no tool finds one beside the files of another output.
        lists = {name for name in [*written, *stale] if several and name.endswith((".json", ".yaml"))}
        for name in sorted(lists, key=_depth):
            (self._folder / name).unlink(missing_ok=True)
        for name in stale:
            (self._folder / name).unlink(missing_ok=True)
            with suppress(OSError):
                for emptied in Path(name).parents[:-1]:
                    (self._folder / emptied).rmdir()
        for parent in self._parents:
            (self._folder / parent).mkdir(parents=True, exist_ok=True)
        for name in sorted(written, key=lambda name: (name in lists, -_depth(name))):
            (self.staging / name).replace(self._folder / name)
        _sync_all(self._folder, [name for name in _folders_of([*written, *stale]) if (self._folder / name).exists()])
        self._record(written | kept, self._subjects)
        marker.unlink(missing_ok=True)
        sync(self._folder)

    def _record(self, checksums: dict[str, str], subjects: Subjects) -> None:
        draft = self.staging / self._ledger.name
        draft.write_text(_ledger_text(checksums, subjects))
        put_in_place(draft, self._ledger)

    def _is_ours(self, name: str) -> bool:
        path = self._folder / name
        if name not in self._earlier or not path.is_file() or path.resolve() != path or Path(name).is_absolute():
            return False
        return _checksum(str(path)) in str(self._earlier[name]).split()

    def _require_ours(self, name: str) -> None:
        path = self._folder / name
        if os.path.lexists(path) and not self._is_ours(name):
            reason = "has changed since Crossview wrote it" if name in self._earlier else "is already there"
            raise UserError(f"{path} {reason}, and will not be overwritten. Move it, or choose another place.")
        blocked = next((p for p in Path(name).parents[:-1] if _is_in_the_way(self._folder / p)), None)
        if blocked:
            raise UserError(f"{self._folder / blocked} is not a plain folder. Move it, or choose another place.")


def subjects_at(place: Path, kind: str) -> Subjects | None:
    """Return what the output that a new one would replace is of, or None if its ledger does not say."""
    ledger = place / _folder_ledger(kind) if place.is_dir() else place.parent / _file_ledger(place)
    files, subjects = _read_ledger(ledger)
    return subjects if any(os.path.lexists(ledger.parent / name) for name in files) else {}


@contextmanager
def output_folder(
    folder: Path, kind: str, subjects: Subjects | None = None, in_use: Collection[Path] = ()
) -> Iterator[Output]:
    """Write files into `folder`, or into a zip archive if its name ends in .zip.

    They take the place of all the files of the last output of the same `kind` there. Other files stay.
    """
    if folder.suffix.lower() == ".zip" and not folder.is_dir():
        with output_file(folder, subjects) as path, staging_in(path.parent) as staging:
            output = Output(staging / "unused", staging, "ledger")
            yield output
            with zipfile.ZipFile(path, "w", compresslevel=1, strict_timestamps=False) as archive:
                for name in output.names():
                    method = zipfile.ZIP_STORED if name.endswith(_COMPRESSED) else zipfile.ZIP_DEFLATED
                    archive.write(staging / name, name, method)
        return
    folder = to_path(folder).resolve()
    if folder.exists() and not folder.is_dir():
        raise UserError(f"{folder} is a file, but a folder is needed.")
    sweep(folder.parent)
    with staging_in(folder if folder.exists() else folder.parent) as staging:
        output = Output(folder, staging, _folder_ledger(kind), subjects)
        yield output
        output.publish(in_use)


@contextmanager
def output_file(path: Path, subjects: Subjects | None = None) -> Iterator[Path]:
    """Yield where to write the file that becomes `path` when the block ends."""
    path = to_path(path)
    if path.is_dir():
        raise UserError(f"{path} is a folder, but a file name is needed.")
    folder = path.parent.resolve()
    with staging_in(folder) as staging:
        output = Output(folder, staging, _file_ledger(path), subjects)
        yield output.path(path.name)
        output.publish()


@contextmanager
def staging_in(parent: Path) -> Iterator[Path]:
    """Yield a hidden folder that lasts for the block, in which a failure to write is put in the user's terms."""
    try:
        made = [folder for folder in (parent, *parent.parents) if not folder.exists()]
        with scratch(parent) as staging:
            yield staging
        for folder in made:
            sync(folder.parent)
    except OSError as error:
        advice = "Free some space, or choose another place." if error.errno in FULL else "Choose another place."
        raise UserError(f"Cannot write in {parent}: {error.strerror or error}. {advice}") from error


def _folder_ledger(kind: str) -> str:
    return f".crossview-{kind}"


def _file_ledger(path: Path) -> str:
    return f".{path.name}.crossview"


def _read_ledger(path: Path) -> tuple[dict[str, str], Subjects | None]:
    try:
        checksums = dict(json.loads(path.read_bytes()))
        subjects = checksums.pop(_SUBJECTS, None)
        return checksums, subjects and {key: str(name) for key, name in dict(subjects).items()}
    except (OSError, ValueError, TypeError, RecursionError):
        return {}, None


def _ledger_text(checksums: dict[str, str], subjects: Subjects) -> str:
    return json.dumps({**checksums, _SUBJECTS: subjects} if subjects else checksums)


def _sync_all(folder: Path, names: Iterable[str]) -> None:
    def sync_share(share: list[str]) -> None:
        for name in share:
            sync(folder / name)

    listed = list(names)
    with ThreadPoolExecutor(_SYNCS_AT_ONCE, "sync") as pool:
        list(pool.map(sync_share, [listed[start::_SYNCS_AT_ONCE] for start in range(_SYNCS_AT_ONCE)]))


def _folders_of(names: Iterable[str]) -> set[str]:
    """Return every folder on the way to the files, with "." for the top one."""
    nearest = {name.rpartition("/")[0] for name in names}
    return {".", *(str(folder) for parent in nearest for folder in (Path(parent), *Path(parent).parents))}


def _depth(name: str) -> int:
    return name.count("/")


def _is_in_the_way(path: Path) -> bool:
    return path.is_symlink() or path.is_file()


def _checksum(path: str) -> str:
    digest = xxhash.xxh3_64()
    with open(path, "rb", buffering=0) as file:  # noqa: PTH123
        while block := file.read(1 << 16):
            digest.update(block)
    return digest.hexdigest()
