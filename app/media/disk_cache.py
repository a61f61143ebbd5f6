"""Costly files made from footage, keyed by content and bounded in bytes. Their folder may be emptied at any time."""

import os
import shutil
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import xxhash


@dataclass(frozen=True)
class DiskCache:
    """An entry is a file, or a folder of files. Write them with `atomic_files.replacing`, as disposable."""

    folder: Path
    max_bytes: int
    left_free: int = 0
    """The bytes to leave free on the disk."""

    def entry(self, key: bytes, suffix: str = "") -> Path:
        return self.folder / f"{xxhash.xxh3_128_hexdigest(key)}{suffix}"

    def use(self, entry: Path) -> bool:
        """Return whether the entry is there, and have it be the last to go."""
        with suppress(OSError):
            os.utime(entry)
        return os.path.exists(entry)  # noqa: PTH110 (it does not raise for a folder that may not be read)

    def make_room(self, in_use: Collection[Path]) -> bool:
        """Delete the least recently used of the other entries while over a limit. Return whether there is room now."""
        self.folder.mkdir(parents=True, exist_ok=True)
        found = []
        for entry in self.folder.iterdir():
            with suppress(OSError):  # Another process has deleted it.
                files = entry.iterdir() if entry.is_dir() else [entry]
                found.append((entry.stat().st_mtime_ns, entry, sum(file.stat().st_size for file in files)))
        used = sum(size for _, _, size in found)
        spare = sorted((each for each in found if each[1] not in in_use), reverse=True)
        while used >= self.max_bytes or shutil.disk_usage(self.folder).free < self.left_free:
            if not spare:
                return False
            _, entry, size = spare.pop()
            with suppress(OSError):
                shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
            used -= size
        return True
