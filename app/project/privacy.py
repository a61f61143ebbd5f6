"""Keeps a project's database, which holds the hashes of passwords, from the machine's other users."""

import stat
from contextlib import suppress
from pathlib import Path


def keep_private(database: Path) -> None:
    """Only the owner may read it, and a group that may also write to it. SQLite gives new logs the same mode."""
    for file in (*database.parent.glob(f"{database.name}*"), *database.parent.glob("backups/*.sqlite")):
        # Only its owner can change a file's mode, and some file systems have none.
        with suppress(OSError):
            mode = stat.S_IMODE(file.stat().st_mode)
            allowed = stat.S_IRWXU | (stat.S_IRWXG if mode & stat.S_IWGRP else 0)
            if mode & ~allowed:
                file.chmod(mode & allowed)
