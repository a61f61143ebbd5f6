"""A propagation's progress."""

import threading

from app.workflows.runtime.progress import Progress


class Tally:
    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self.frames = 0
        """How many suggestions have been written."""
        self.left = 0
        """In frames to track, and looks to take."""
        self._done = 0
        self._lock = threading.Lock()

    def tick(self, frames: int) -> None:
        with self._lock:
            self.frames += frames
        self.spend(frames)

    def spend(self, units: int) -> None:
        with self._lock:
            self.left, self._done = max(self.left - units, 1), self._done + units
        self._progress(self._done, self._done + self.left)
