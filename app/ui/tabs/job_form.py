"""What the forms that start a job on some takes have in common."""

from collections.abc import Callable, Iterator
from typing import Any

import gradio as gr

from app.project.classes import class_list
from app.ui.tabs.events import Values
from app.ui.tabs.feedback import cancel_job, notice, progress
from app.workflows.runtime.jobs import Job
from app.workflows.runtime.workspace import Workspace

_TAKES_OFFERED = 2000
QUICK: dict[str, Any] = {"queue": False, "show_progress": "hidden", "api_visibility": "private"}


def take_field(label: str, hint: str, several: bool) -> gr.Dropdown:
    """The choices go out of date, and the server forgets them when it restarts. `find_take` checks instead."""
    return gr.Dropdown([], value=None, multiselect=several, label=label, info=hint, allow_custom_value=True)


def offer_takes(workspace: Workspace, chosen: list[str] | str | None) -> Any:
    """A chosen take that was removed stays: dropping it might leave none, which means all."""
    kept = chosen if isinstance(chosen, list) else [chosen]
    with workspace.project.read() as reader:
        takes = reader.takes()[-_TAKES_OFFERED:]
        takes += [take for take in reader.takes(removed=True) if f"id:{take.id}" in kept]
    choices = [(f"{take.name} ({'removed' if take.removed else f'#{take.id}'})", f"id:{take.id}") for take in takes]
    return gr.update(choices=choices)


def class_field(label: str, hint: str | None = None) -> gr.Dropdown:
    return gr.Dropdown([], value=None, multiselect=True, label=label, info=hint, allow_custom_value=True)


def offer_classes(workspace: Workspace) -> Any:
    with workspace.project.read() as reader:
        return gr.update(choices=[each.name for each in class_list(reader)])


class Task:
    """A button that starts a job, another that cancels it, and what there is to say meanwhile."""

    def __init__(self, verb: str) -> None:
        self._job_id = gr.State(0)
        with gr.Row():
            self._start = gr.Button(verb, variant="primary", scale=3, elem_id=f"{verb.lower()}-start")
            self._cancel = gr.Button("Cancel", interactive=False, scale=1, elem_id=f"{verb.lower()}-cancel")
        self._told = gr.HTML(elem_id=f"{verb.lower()}-told", max_height=250, padding=False)
        self._cancel.click(cancel_job, self._job_id, **QUICK)

    def connect(
        self, run: Callable[[Values, gr.Request], Iterator[Values]], inputs: set[Any], outputs: set[Any]
    ) -> Any:
        outputs |= {self._job_id, self._start, self._cancel, self._told}
        return self._start.click(run, inputs, outputs, show_progress="hidden", api_visibility="private")

    def follow(self, job: Job, detail: Callable[[], str] = str) -> Iterator[Values]:
        yield {self._job_id: job.id, **self._buttons(running=True)}
        yield from ({self._told: bar} for bar in progress(job, detail))

    def tell(self, job: Job, lines: list[str], is_fault: bool = False) -> Values:
        if job.error:
            lines = [str(job.error), *lines]
        elif job.result is None:
            lines = ["Cancelled.", *lines]
        return {self._told: notice(*lines, alert=is_fault or bool(job.error)), **self._buttons(running=False)}

    def refuse(self, error: Exception) -> Values:
        return {self._told: notice(str(error), alert=True)}

    def _buttons(self, running: bool) -> Values:
        return {self._start: gr.update(interactive=not running), self._cancel: gr.update(interactive=running)}
