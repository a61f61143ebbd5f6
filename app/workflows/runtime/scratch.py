"""Folders for unfinished work. Each has a locked file beside it, so that those of killed processes can be told."""

import secrets
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

PREFIX = ".crossview-partial-"
_BYTES = 6
Tidy = Callable[[Path], None]


def remove(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def scratch(parent: Path, prefix: str = PREFIX, tidy: Tidy = remove, mode: int = 0o777) -> Iterator[Path]:
    """Yield a new folder in `parent`, and `tidy` it afterwards. After a kill, the next use of `parent` does that."""
    parent.mkdir(parents=True, exist_ok=True)
    sweep(parent, prefix, tidy)
    folder = parent / f"{prefix}{secrets.token_hex(_BYTES)}"
    with _held(folder, tidy, timeout=-1):
        folder.mkdir(mode)
        yield folder


def sweep(parent: Path, prefix: str = PREFIX, tidy: Tidy = remove) -> None:
    for lock in parent.glob(f"{prefix}{'[0-9a-f]' * 2 * _BYTES}.lock"):
        # Its owner is at work, or is another user.
        with suppress(OSError), _held(lock.with_suffix(""), tidy, timeout=0):
            pass


@contextmanager
def _held(folder: Path, tidy: Tidy, timeout: float) -> Iterator[None]:
    lock = Path(f"{folder}.lock")
    with FileLock(lock, timeout, thread_local=False):
        try:
            yield
        finally:
            tidy(folder)
            # Windows cannot delete an open file, and filelock does it there.
            with suppress(OSError):
                lock.unlink()
