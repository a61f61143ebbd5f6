"""Work that runs in the background, with progress and cancel."""

import copy
import itertools
import logging
import threading
import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Self

from app.errors import UserError
from app.project import StepUndone, UndoStep
from model_zoo import ModelError
from model_zoo.runtime import process
from model_zoo.runtime.priority import Cancelled, Urgency, give_way, urgency

_ids = itertools.count(1)
_KEEP_SECONDS = 60
_BETWEEN_TRIMS = 15
"""Seconds. Untrimmed, a night's pre-labelling grows by hundreds of megabytes a take, all of it freed memory."""


@dataclass(eq=False)
class Job:
    label: str
    on_change: Callable[[], None]
    level: Urgency
    key: Hashable = None
    take_id: int | None = None
    owner: str | None = None
    step: UndoStep | None = None
    """The step that it was started to fill."""
    saves: bool = False
    """It writes a person's own edit, which is not saved until it ends."""
    id: int = field(default_factory=lambda: next(_ids))
    done: float = 0
    total: float | None = None
    started: float = field(default_factory=time.monotonic)
    ended: float | None = None
    cancelled: bool = False
    result: Any = None
    """If it is a string, the page shows it when the job ends."""
    error: Exception | None = None
    followed: bool = False
    """Whoever started it reports its end, so the status bar does not."""
    _last_at_zero: float | None = None
    """The pace is measured from here, as a job may first wait for other work or for a model."""
    _trimmed: float = field(default_factory=time.monotonic)
    _finished: threading.Event = field(default_factory=threading.Event)

    def progress(self, done: float, total: float | None) -> None:
        """Report progress. Also waits for more urgent work, and raises `Cancelled` if the job was."""
        self.done, self.total = done, total
        if not done:
            self._last_at_zero = time.monotonic()
        self.on_change()
        give_way()
        if time.monotonic() - self._trimmed > _BETWEEN_TRIMS:
            process.trim_heap()
            self._trimmed = time.monotonic()

    @property
    def seconds_left(self) -> float | None:
        if not self.done or not self.total:
            return None
        began = self.started if self._last_at_zero is None else self._last_at_zero
        return (time.monotonic() - began) * max(self.total - self.done, 0) / self.done

    def cancel(self) -> None:
        self.cancelled = True

    def wait(self, timeout: float | None = None) -> bool:
        """Return whether the job has ended, and raise its error if it had one."""
        finished = self._finished.wait(timeout)
        if self.error:
            raise self.error
        return finished

    def end(self) -> None:
        self.ended = time.monotonic()
        self._finished.set()
        self.on_change()


class Jobs:
    def __init__(self, on_change: Callable[[], None]) -> None:
        self._on_change = on_change
        self._jobs: list[Job] = []
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self.owner: str | None = None

    def owned_by(self, owner: str) -> Self:
        """Return the same jobs, but that those started through the result are `owner`'s."""
        theirs = copy.copy(self)
        theirs.owner = owner
        return theirs

    def start(
        self,
        label: str,
        work: Callable[[Job], Any],
        level: Urgency = Urgency.BATCH,
        key: Hashable = None,
        take_id: int | None = None,
        step: UndoStep | None = None,
        saves: bool = False,
    ) -> Job:
        """Run `work` on another thread. A running job with the same `key` is cancelled."""
        job = self._add(Job(label, self._on_change, level, key, take_id, self.owner, step, saves))
        if self._closed.is_set():
            job.error = UserError("The project has been closed. Open it again.")
            job.end()
        else:
            # Not a pool: a thread keeps its OpenMP workers while it lives, and idle ones slow every other model call.
            threading.Thread(target=self._work, args=(job, work), name="job").start()
        return job

    @contextmanager
    def showing(self, label: str, key: Hashable = None) -> Iterator[Job]:
        """List work that the calling thread does itself."""
        job = self._add(Job(label, self._on_change, Urgency.VISIBLE, key, owner=self.owner))
        try:
            yield job
        finally:
            job.end()

    def recent(self) -> list[Job]:
        """Return the jobs that are running, and those that have just ended with something to say."""
        return list(self._jobs)

    def running(self) -> list[Job]:
        return [job for job in self.recent() if job.ended is None]

    def cancel(self, job_id: int) -> None:
        """Another owner's job goes on."""
        for job in self.running():
            if job.id == job_id and job.owner == self.owner:
                job.cancel()

    def wait(self) -> None:
        """Return when no job is running."""
        while running := self.running():
            running[0]._finished.wait()

    def close(self) -> None:
        self._closed.set()
        for job in self.running():
            job.cancel()
        self.wait()

    def _add(self, job: Job) -> Job:
        with self._lock:
            for other in self.running():
                if job.key is not None and other.key == job.key:
                    other.cancel()
            self._jobs[:] = [*filter(_worth_keeping, self._jobs), job]
        self._on_change()
        return job

    def _work(self, job: Job, work: Callable[[Job], Any]) -> None:
        try:
            with urgency(job.level, lambda: job.cancelled):
                give_way()
                job.result = work(job)
        except (Cancelled, StepUndone):
            job.cancel()
        except Exception as error:
            job.error = error
            if not isinstance(error, UserError | ModelError):
                logging.getLogger(__name__).exception("%s failed", job.label)
        finally:
            job.end()


def _worth_keeping(job: Job) -> bool:
    if job.ended is None:
        return True
    return bool(job.error or isinstance(job.result, str)) and time.monotonic() - job.ended < _KEEP_SECONDS
