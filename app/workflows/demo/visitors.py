"""Lets visitors in, holds each to the limits, and clears up after them."""

import hashlib
import logging
import secrets
import threading
import time
from dataclasses import dataclass

from app.errors import UserError
from app.workflows.demo import showcase
from app.workflows.demo.guest_models import GuestModels, ModelsFor
from app.workflows.demo.inbox import Inbox
from app.workflows.demo.limits import Busy, Limits
from app.workflows.demo.visit import Visit
from app.workflows.runtime.workspace import Workspace
from model_zoo import ModelError
from model_zoo.catalog import format_size
from model_zoo.runtime import process

TOKEN_LENGTHS = range(24, 129)
_SWEEP_SECONDS = 10
_RETRY_SECONDS = 60


@dataclass(frozen=True)
class Need:
    """What a request may lead to."""

    disk: bool = False
    costly: bool = False
    long_job: bool = False
    upload_bytes: int = 0

    @property
    def holds_a_place(self) -> bool:
        return self.costly or self.long_job or bool(self.upload_bytes)


class Visitors:
    """Their folders lie beside the `host`'s. A visitor is known only by a secret that their browser made up."""

    def __init__(self, host: Workspace, limits: Limits, models: ModelsFor = GuestModels) -> None:
        self.host, self.limits, self._models = host, limits, models
        self.inbox = Inbox(host.project.folder.with_name("inbox"))
        self._not_ready: UserError | None = Busy("Starting")
        self._visits: dict[bytes, Visit] = {}
        self._lock = threading.Lock()
        self._closed = threading.Event()

    def start(self) -> None:
        threading.Thread(target=self._keep_house, name="demo", daemon=True).start()

    def prepare(self) -> None:
        """Return once the samples are ready. A model that cannot be had, as when the hub is down, is waited for."""
        while self._not_ready and not self._closed.is_set():
            try:
                showcase.build(self.host, lambda doing: setattr(self, "_not_ready", Busy(doing)))
                self._not_ready = None
            except Exception as error:
                passing = isinstance(error, ModelError)
                logging.getLogger(__name__).error("The demo cannot start: %s", error, exc_info=not passing)
                self._not_ready = UserError(f"The demo cannot start. {error}")
                self._closed.wait(_RETRY_SECONDS if passing else None)

    def require_ready(self) -> None:
        if error := self._not_ready:
            raise type(error)(str(error))

    def enter(self, token: str, need: Need) -> Visit:
        """Return the visitor's project. What it needs is held until `release`, and the project until `leave`."""
        if len(token) not in TOKEN_LENGTHS:
            raise UserError("A request to the demo must carry its visitor's secret. Reload the page.")
        self.require_ready()
        key = hashlib.sha256(token.encode(errors="replace")).digest()
        with self._lock:
            if key not in self._visits:
                self._make_room()
                folder = self.host.project.folder.with_name(secrets.token_hex(12))
                self._visits[key] = Visit(folder, self.host, self.limits, self._models)
            visit = self._visits[key]
            self._require_share(visit, need)
            self._count(visit, need, 1)
            visit.requests += 1
            return visit

    def release(self, visit: Visit, need: Need) -> None:
        if need.upload_bytes:
            visit.measure()  # Before the answer leaves, so that it counts against the next upload.
        with self._lock:
            self._count(visit, need, -1)

    def leave(self, visit: Visit, need: Need) -> None:
        if need.disk and not need.upload_bytes:
            visit.measure()
        with self._lock:
            visit.requests -= 1
            visit.last_seen = time.monotonic()

    def sweep(self) -> None:
        """Stop jobs that have had their time, and delete the projects that nobody has come back to."""
        self.inbox.sweep()
        now = time.monotonic()
        with self._lock:
            idle = [key for key, visit in self._idle() if now - visit.last_seen > self.limits.idle_seconds]
            expired, staying = [self._visits.pop(key) for key in idle], list(self._visits.values())
            for _, visit in self._idle():
                visit.project.close()  # Only its connections, which it opens again when it needs them.
        for visit in staying:
            full = visit.measure() > self.limits.disk_bytes
            for job in visit.long_jobs():
                if full or now - job.started > self.limits.long_job_seconds:
                    job.result = f"{job.label} was stopped at this demo's limit. What it finished is kept."
                    job.cancel()
        for visit in expired:
            visit.close()

    def close(self) -> None:
        self._closed.set()
        while self._visits:
            self._visits.popitem()[1].close()

    def __len__(self) -> int:
        return len(self._visits)

    def _keep_house(self) -> None:
        self.prepare()
        while not self._closed.wait(_SWEEP_SECONDS):
            self.sweep()
            process.trim_heap()

    def _count(self, visit: Visit, need: Need, by: int) -> None:
        visit.costly += by * need.costly
        visit.starting += by * need.long_job
        visit.uploads += by * bool(need.upload_bytes)

    def _idle(self) -> list[tuple[bytes, Visit]]:
        return [(key, visit) for key, visit in self._visits.items() if not visit.requests and not visit.jobs.running()]

    def _make_room(self) -> None:
        if len(self._visits) < self.limits.visitors:
            return
        long_ago = time.monotonic() - self.limits.safe_idle_seconds
        spare = [(key, visit) for key, visit in self._idle() if not visit.has_work or visit.last_seen < long_ago]
        if not spare:
            raise Busy("The demo is full. Waiting for a place")
        self._visits.pop(min(spare, key=lambda entry: (entry[1].has_work, entry[1].last_seen))[0]).close()

    def _require_share(self, visit: Visit, need: Need) -> None:
        limits, everyone = self.limits, self._visits.values()
        working = visit.costly >= limits.costly_requests or len(visit.jobs.running()) >= limits.jobs
        if visit.requests >= limits.requests or (need.costly and working):
            raise Busy("The demo is still working on what you asked before.")
        if need.costly and sum(each.costly for each in everyone) >= limits.all_costly_requests:
            raise Busy("The demo is busy with other visitors.")
        if need.long_job and (visit.starting or visit.long_jobs()):
            raise UserError("This demo runs one long job for each visitor. Wait for yours, or cancel it.")
        if need.long_job and sum(each.starting + len(each.long_jobs()) for each in everyone) >= limits.all_long_jobs:
            raise UserError("The demo is busy with other visitors' long jobs. Try again in a minute.")
        if need.upload_bytes and (visit.uploads or sum(each.uploads for each in everyone) >= limits.all_uploads):
            raise UserError("The demo is busy with other uploads. Try again in a minute.")
        if need.disk and visit.disk_bytes + need.upload_bytes > limits.disk_bytes:
            raise UserError(f"That would pass the {format_size(limits.disk_bytes)} that this demo keeps for you.")
        if need.upload_bytes and sum(each.disk_bytes for each in everyone) > limits.all_disk_bytes:
            raise UserError("The demo has no room for more uploads now. The samples still work.")
