"""The long job that a person last started from each form. A page that is opened later finds it again."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from app.errors import UserError
from app.workflows.runtime.jobs import Job

Form = Literal["import", "export", "prelabel", "models"]


@dataclass(frozen=True)
class Outcome:
    lines: list[str] = field(default_factory=list)
    is_fault: bool = False
    take_id: int | None = None
    """A take that it has made."""
    file: Path | None = None
    """To download."""


@dataclass(frozen=True)
class Task:
    job: Job
    outcome: Callable[[Job], Outcome]
    """Also of a job that has failed or was cancelled."""
    so_far: Callable[[], str] = str


class Tasks:
    def __init__(self) -> None:
        self._last: dict[tuple[str, Form], Task] = {}
        self._lock = threading.Lock()

    def start(self, person: str, form: Form, begin: Callable[[], Task]) -> None:
        with self._lock:
            if (last := self.last(person, form)) and last.job.ended is None:
                raise UserError(f"{last.job.label} is still under way. Wait for it, or cancel it.")
            self._last[person, form] = task = begin()
            task.job.followed = True

    def last(self, person: str, form: Form) -> Task | None:
        return self._last.get((person, form))
