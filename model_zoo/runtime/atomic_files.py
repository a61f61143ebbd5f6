"""Writes files whole or not at all, and waits until they are on disk, so that a power cut cannot take them back."""

import os
import secrets
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

DRAFT_SUFFIX = ".part"


def sync(path: Path, empty_drive_cache: bool = False) -> None:
    """Sync a file, or the names in a folder, which Windows neither needs nor allows.

    Emptying the drive's cache is slow and covers every file synced before, so by default only a folder does it.
    """
    is_folder = path.is_dir()
    if os.name == "nt" and is_folder:
        return
    descriptor = os.open(path, os.O_RDWR if os.name == "nt" else os.O_RDONLY)
    try:
        os.fsync(descriptor)
        if sys.platform == "darwin" and (is_folder or empty_drive_cache):
            import fcntl

            with suppress(OSError):  # Network shares do not offer it.
                fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
    finally:
        os.close(descriptor)


def put_in_place(draft: Path, path: Path) -> None:
    sync(draft, empty_drive_cache=True)
    draft.replace(path)
    sync(path.parent)


@contextmanager
def replacing(path: Path, disposable: bool = False) -> Iterator[Path]:
    """Yield a draft, which becomes `path` if the block ends without an error.

    A `disposable` file, as in a cache, is not synced, and may have several writers at once. Any other has one, whose
    draft overwrites any that a killed writer left.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f"{secrets.token_hex(8) if disposable else path.name}{DRAFT_SUFFIX}")
    try:
        yield draft
        if disposable:
            draft.replace(path)
        else:
            put_in_place(draft, path)
    finally:
        draft.unlink(missing_ok=True)
