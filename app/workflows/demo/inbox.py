"""Files that callers of the demo's API have uploaded. Each serves one call, and only its secret handle names it."""

import secrets
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from app.errors import UserError
from app.workflows.runtime.scratch import remove

MOST_FOR_ONE = 6
MOST = 16
KEPT_SECONDS = 300


@dataclass
class _Slot:
    folder: Path
    sender: str
    since: float
    in_use: bool = True


class Inbox:
    """A call needs its files to wait here, so the limit on files is also one on each sender's queued calls."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._slots: dict[str, _Slot] = {}
        self._lock = threading.Lock()

    @contextmanager
    def receiving(self, sender: str) -> Iterator[tuple[str, Path]]:
        """Yield a new handle, and the folder in which to put its one file."""
        handle = secrets.token_hex(16)
        with self._lock:
            if len(self._slots) >= MOST or sum(slot.sender == sender for slot in self._slots.values()) >= MOST_FOR_ONE:
                raise UserError("Too many uploads are waiting for their calls. Try again in a few minutes.")
            slot = self._slots[handle] = _Slot(self._folder / secrets.token_hex(8), sender, time.monotonic())
        try:
            slot.folder.mkdir(parents=True)
            yield handle, slot.folder
        except BaseException:
            self._drop(handle)
            raise
        slot.since, slot.in_use = time.monotonic(), False

    @contextmanager
    def using(self, handle: object) -> Iterator[Path]:
        with self._lock:
            slot = self._slots.get(str(handle))
            if slot is None or slot.in_use:
                raise UserError("The demo reads only files uploaded for this call: pass handle_file(A_LOCAL_PATH).")
            slot.in_use = True
        try:
            yield next(slot.folder.iterdir())
        finally:
            self._drop(str(handle))

    def sweep(self) -> None:
        long_ago = time.monotonic() - KEPT_SECONDS
        with self._lock:
            old = [handle for handle, slot in self._slots.items() if not slot.in_use and slot.since < long_ago]
            folders = [self._slots.pop(handle).folder for handle in old]
        for folder in folders:
            remove(folder)

    def _drop(self, handle: str) -> None:
        with self._lock:
            slot = self._slots.pop(handle)
        remove(slot.folder)
