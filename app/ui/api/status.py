"""Tells an open page when the project or a job has changed."""

import asyncio
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from fastapi import Response

from app.ui.api.answers import IdField, OptionalIdField, TextField, answer, new_router
from app.ui.api.caller import CallerWorkspace
from app.workflows.demo.visit import Ticket
from app.workflows.runtime.changes import Changes
from app.workflows.runtime.jobs import Job, Jobs
from model_zoo.runtime.priority import Urgency

router = new_router()
_SERVER_ID = uuid.uuid4().hex
_LONGEST_WAIT = 20
"""Seconds: less than proxies let a request stay silent."""
_BETWEEN_PROGRESS_REPORTS = 0.2


@router.post("/watch")
async def watch(
    workspace: CallerWorkspace, project: TextField, jobs: TextField, take_id: OptionalIdField = None
) -> Response:
    """Answers once either version is no longer the one given. With a take, edits of other takes do not count."""

    def project_version() -> str:
        return f"{_SERVER_ID}{workspace.key}:{workspace.changes.version(take_id)}"

    def jobs_version() -> str:
        return str(hash(tuple((job.id, job.label, job.done, job.ended) for job in _shown(workspace.jobs))))

    await _wait_until(workspace.changes, lambda: project_version() != project, _BETWEEN_PROGRESS_REPORTS)
    await _wait_until(workspace.changes, lambda: project_version() != project or jobs_version() != jobs, _LONGEST_WAIT)
    versions = {"project": project_version(), "jobs": jobs_version()}
    described = [_describe(job, job.owner == workspace.jobs.owner) for job in _shown(workspace.jobs)]
    return answer({"versions": versions, "jobs": described})


@router.post("/cancel")
def cancel(workspace: CallerWorkspace, job_id: IdField) -> Response:
    workspace.jobs.cancel(job_id)
    return answer(None)


async def _wait_until(changes: Changes, changed: Callable[[], bool], seconds: float) -> None:
    loop, woken = asyncio.get_running_loop(), asyncio.Event()

    def wake() -> None:
        # Asked here, on the thread that made the change: most changes are no news to most pages.
        with suppress(RuntimeError):  # The server has stopped.
            if changed():
                loop.call_soon_threadsafe(woken.set)

    changes.listeners.add(wake)
    try:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while not changed():
                    await woken.wait()
                    woken.clear()
    finally:
        changes.listeners.discard(wake)


def _shown(jobs: Jobs) -> list[Job]:
    """Of other people's jobs, only the long ones are shown, and only while they run."""
    return [
        job
        for job in jobs.recent()
        if job.owner in (None, jobs.owner) or (job.level == Urgency.BATCH and job.ended is None)
        if job.ended is None or not job.followed
    ]


def _describe(job: Job, own: bool) -> dict[str, Any]:
    return {
        **{field: getattr(job, field) for field in ("id", "done", "total", "seconds_left", "saves")},
        "ticket": job.key if isinstance(job.key, Ticket) else None,
        "label": job.label if own or job.owner is None else f"{job.owner}: {job.label}",
        "running": job.ended is None,
        "ended_ago": job.ended and time.monotonic() - job.ended,
        "long": job.level == Urgency.BATCH,
        "own": own,
        "ahead": job.level >= Urgency.PREFETCH,
        "error": job.error and f"{job.label} failed. {job.error}",
        "result": job.result if isinstance(job.result, str) else None,
    }
