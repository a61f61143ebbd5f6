"""What the tabs that are made of Gradio's components say: an outcome, or how far a job is."""

import html
from collections.abc import Callable, Iterator
from contextlib import suppress

import gradio as gr

from app.ui.tabs.events import workspace_of
from app.workflows.runtime.jobs import Job

_REPORT_SECONDS = 0.25


def notice(*lines: str, alert: bool = False) -> str:
    paragraphs = "".join(f"<p>{html.escape(line)}</p>" for line in lines)
    return f'<div class="notice" role="{"alert" if alert else "status"}">{paragraphs}</div>'


def cancel_job(job_id: int, request: gr.Request) -> None:
    workspace_of(request).jobs.cancel(job_id)


def progress(job: Job, detail: Callable[[], str] = str) -> Iterator[str]:
    """Yield a bar and a line about the job, again and again until it ends. The caller says how it ended."""
    job.followed = True
    while job.ended is None:
        share = job.done / job.total if job.total else None
        value, said = ("", "…") if share is None else (f'value="{share:.3f}"', f": {share:.0%}.")
        line = html.escape(f"{job.label}{said} {detail()}")
        yield f'<progress class="job" {value} aria-label="Progress"></progress><p>{line}</p>'
        with suppress(Exception):  # It stays in `job.error`.
            job.wait(_REPORT_SECONDS)
