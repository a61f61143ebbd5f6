"""Waits until files are on disk, so that a power cut cannot take back what the project already relies on."""

import os
import sys
from contextlib import suppress
from pathlib import Path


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
