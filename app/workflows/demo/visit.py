"""One visitor's scratch project."""

import os
import shutil
import sqlite3
import time
import uuid
from contextlib import closing, suppress
from pathlib import Path

from app.workflows.demo.guest_models import ModelsFor
from app.workflows.demo.limits import Limits
from app.workflows.runtime.jobs import Job
from app.workflows.runtime.scratch import remove
from app.workflows.runtime.workspace import Workspace
from model_zoo.runtime.priority import Urgency


class Ticket(str):
    """As a job's key: the secret that the page is to hand in to have that job done on a borrowed GPU."""


class Visit(Workspace):
    """A copy of the host's project in `folder`, which `close` deletes."""

    def __init__(self, folder: Path, host: Workspace, limits: Limits, models: ModelsFor) -> None:
        folder.mkdir()
        with (
            closing(sqlite3.connect(host.project.database)) as source,
            closing(sqlite3.connect(folder / host.project.database.name)) as copy,
        ):
            source.backup(copy)
        shutil.copytree(host.project.cache, folder / "cache")
        super().__init__(folder, lambda project, jobs: models(project, jobs, host.models), host.frames)
        self.author, self.limits = "visitor", limits
        with self.project.write() as writer:
            writer.set_setting("key", uuid.uuid4().hex)
        self._begun = self.changes.count
        self.last_seen = time.monotonic()
        self.requests = 0
        self.costly = 0
        self.starting = 0
        """Requests under way that may start a long job."""
        self.uploads = 0
        self.disk_bytes = bytes_in(folder)

    @property
    def has_work(self) -> bool:
        return self.changes.count != self._begun

    def long_jobs(self) -> list[Job]:
        return [job for job in self.jobs.running() if job.level == Urgency.BATCH]

    def measure(self) -> int:
        self.disk_bytes = bytes_in(self.project.folder)
        return self.disk_bytes

    def close(self) -> None:
        self.jobs.close()
        self.project.close()
        remove(self.project.folder)


def bytes_in(folder: Path) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(FileNotFoundError):
                total += Path(parent, name).stat().st_size
    return total
