"""Counts a project's changes, so that a page fetches only when what it shows may be out of date."""

import threading
from collections.abc import Callable, Collection


class Changes:
    def __init__(self) -> None:
        self.listeners: set[Callable[[], None]] = set()
        """Called, on any thread, when the project or a job has changed."""
        self.count = 0
        self._last: dict[int | None, int] = {None: 0}
        self._lock = threading.Lock()

    def record(self, edited: Collection[int] = ()) -> None:
        """Note a change of these takes' masks and objects or, with none, a change of anything."""
        with self._lock:
            self.count += 1
            for take_id in edited:
                self._last[take_id] = self.count
            if not edited:
                self._last[None] = self.count
        self.notify()

    def version(self, take_id: int | None) -> int:
        """Return a number that rises when the take may have changed. None stands for the whole project."""
        return self.count if take_id is None else max(self._last[None], self._last.get(take_id, 0))

    def notify(self) -> None:
        for listener in list(self.listeners):
            listener()
