"""The Pre-label tab."""

from collections.abc import Iterator
from functools import partial

import gradio as gr

from app.errors import UserError
from app.ui.tabs.events import Values, workspace_of
from app.ui.tabs.job_form import QUICK, Task, class_field, offer_classes, offer_takes, take_field
from app.workflows import prelabel
from app.workflows.runtime.workspace import Workspace
from app.workflows.takes import chosen_takes

_LISTED = 200
_OPEN_QUEUE = '() => dispatchEvent(new CustomEvent("crossview:queue"))'


def build(workspace: Workspace, tab: gr.Tab) -> None:
    _Tab().connect(workspace, tab)


class _Tab:
    def __init__(self) -> None:
        usual = prelabel.Options()
        with gr.Row():
            with gr.Column():
                gr.Markdown(
                    "### Pre-label\nFinds the objects of your classes or, with no list, the things that are "
                    "handled, and outlines imported boxes. All it makes is suggestions. "
                    "It goes on when you close this page."
                )
                self._takes = take_field("Takes to pre-label", "Choose none for all.", several=True)
                self._classes = class_field("Classes to find", "Choose none for the whole list.")
                with gr.Row():
                    self._every = gr.Number(usual.every, label="Seconds between labels", info="0 is every frame.")
                    self._most = gr.Number(usual.most, label="Most objects", info="In each half minute.", precision=0)
                self._again = gr.Checkbox(label="Also takes that are pre-labelled or done", container=False)
                self._task = Task("Pre-label")
            with gr.Column():
                self._queue = gr.Button("Go through the suggestions")
                self._table = gr.Dataframe(
                    headers=["Take", "State", "Result"],
                    column_widths=["30%", "15%", "55%"],
                    datatype="str",
                    type="array",
                    interactive=False,
                    show_label=False,
                    buttons=[],
                    wrap=True,
                    max_height=570,
                    elem_id="prelabel-table",
                )

    def connect(self, workspace: Workspace, tab: gr.Tab) -> None:
        inputs = {self._takes, self._classes, self._every, self._most, self._again}
        self._task.connect(self._run, inputs, {self._table})
        self._queue.click(None, js=_OPEN_QUEUE, api_visibility="private")
        tab.select(partial(offer_takes, workspace), self._takes, self._takes, **QUICK)
        tab.select(partial(offer_classes, workspace), None, self._classes, **QUICK)
        tab.select(partial(_rows, workspace), None, self._table, **QUICK)

    def _run(self, values: Values, request: gr.Request) -> Iterator[Values]:
        workspace, report = workspace_of(request), prelabel.Report()
        given = values[self._classes] or (), values[self._every] or None, values[self._most] or 0
        try:
            take_ids = chosen_takes(workspace, values[self._takes] or (), None)
            job = prelabel.start(workspace, take_ids, prelabel.Options(*given, again=values[self._again]), report)
        except UserError as error:
            yield self._task.refuse(error)
            return
        listed = 0
        for shown in self._task.follow(job, report.so_far):
            before, listed = listed, report.takes + len(report.failures)
            yield shown | ({self._table: _rows(workspace)} if listed != before else {})
        yield self._task.tell(job, report.lines(), bool(report.failures)) | {self._table: _rows(workspace)}


def _rows(workspace: Workspace) -> list[list[str]]:
    return [list(row) for row in prelabel.history(workspace, _LISTED)]
