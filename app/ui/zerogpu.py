"""Borrows ZeroGPU's GPU. It is lent only inside a queued Gradio event, whose request says whose quota to charge.

So a job that wants it shows a ticket, and the visitor's page hands that in as such an event.
"""

import os
import secrets
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

import gradio as gr

from app.project import Project
from app.workflows.demo.gpu_loans import BorrowingModels, NoGpu
from app.workflows.demo.visit import Ticket
from app.workflows.runtime.jobs import Jobs
from app.workflows.runtime.models import Choices, Models
from model_zoo import ModelError
from model_zoo.runtime import borrowed, process
from model_zoo.runtime.borrowed import Relate, Related
from model_zoo.runtime.priority import give_way, resting

PICKUP_SECONDS = 8
"""A page that has not handed its ticket in by then is taken to be closed."""
_POLL = 0.1
_SECONDS = 30
"""Each call is granted only if this much of the visitor's quota is left. Most of it is for moving the weights."""


def is_active() -> bool:
    return os.environ.get("SPACES_ZERO_GPU", "").lower() in ("1", "t", "true")


class ZeroGpu:
    """Make it on the main thread, before anything uses torch."""

    def __init__(self, choices: Choices) -> None:
        import spaces  # isort: skip  # It must patch torch before any model is loaded.

        process.for_forking()
        self._lent = lent = borrowed.Lent(choices.device or "cuda", choices.objectrelator, choices.describer)
        self._run = spaces.GPU(duration=_SECONDS)(lambda task: lent.run(task))
        self._waiting: dict[str, tuple[Relate, Future[Related]]] = {}

    def models(self, project: Project, jobs: Jobs, host: Models) -> Models:
        return BorrowingModels(project, jobs, host, self._lent, self._through_the_page)

    def models_for_events(self, project: Project, jobs: Jobs, host: Models) -> Models:
        return BorrowingModels(project, jobs, host, self._lent, lambda _, task: self._now(task))

    def add_relay(self) -> None:
        relay = gr.HTML(
            js_on_load="addEventListener('crossview:ticket', (event) => trigger('submit', { ticket: event.detail }));",
            elem_id="relay",
        )
        quiet: dict[str, Any] = {"show_progress": "hidden", "api_visibility": "undocumented"}
        relay.submit(self._redeem, trigger_mode="multiple", concurrency_limit=4, **quiet)

    def _redeem(self, event: gr.EventData) -> None:
        if waiting := self._waiting.pop(str(event.ticket), None):
            task, result = waiting
            try:
                result.set_result(self._now(task))
            except Exception as error:
                result.set_exception(error)

    def _now(self, task: Relate) -> Related:
        try:
            return borrowed.unpack(self._run(task))
        except ModelError:
            raise
        except Exception as error:  # The service's faults are of many classes, and the CPU can do without it.
            raise NoGpu(str(getattr(error, "message", error)) or type(error).__name__) from error

    def _through_the_page(self, jobs: Jobs, task: Relate) -> Related:
        ticket, result = secrets.token_urlsafe(), Future[Related]()
        self._waiting[ticket] = task, result
        with jobs.showing("Waiting for the GPU", Ticket(ticket)):
            try:
                for _ in range(round(PICKUP_SECONDS / _POLL)):
                    with resting(), suppress(TimeoutError):
                        return result.result(_POLL)
                    give_way()
            finally:
                unclaimed = self._waiting.pop(ticket, None)
            if unclaimed:
                raise NoGpu
            with resting():
                return result.result()
