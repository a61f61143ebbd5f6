"""The form that exports."""

from collections.abc import Iterator
from typing import Any, get_args

import gradio as gr

from app.project import Split
from app.ui.paths import typed_path
from app.ui.tabs.events import Values, workspace_of
from app.ui.tabs.job_form import QUICK, Task, class_field, take_field
from app.workflows.exporting import FORMATS, Filter, Summary, export, export_for_download
from app.workflows.runtime.jobs import Job
from app.workflows.takes import find_take
from app.workflows.team.assignments import STATUSES

_DOWNLOAD, _FOLDER = "Download", "Folder on disk"


class ExportForm:
    def __init__(self) -> None:
        gr.Markdown("### Export\nAccepted masks, each with who or what made it. Untouched masks come out unchanged.")
        formats = [(format.label, name) for name, format in FORMATS.items()]
        self._format = gr.Radio(formats, value="coco", label="Format")
        self.takes = take_field("Takes", "Choose none to export them all.", several=True)
        with gr.Row():
            self.classes = class_field("Only these classes")
            self._splits = gr.Dropdown([*get_args(Split), "none"], multiselect=True, label="Only these splits")
            self._statuses = gr.Dropdown(list(STATUSES), multiselect=True, label="Only these statuses")
        with gr.Row():
            self._suggestions = gr.Checkbox(label="Suggestions too", container=False)
            self._partial = gr.Checkbox(label="Partly labelled frames too", container=False)
            self._pictures = gr.Checkbox(True, label="With the labelled frames", container=False)
            self._polygons = gr.Checkbox(label="Polygons, not RLE", container=False)
        self._target = gr.Radio([_DOWNLOAD, _FOLDER], value=_DOWNLOAD, label="To", container=False)
        hint = "An earlier export of these takes is replaced."
        self._folder = gr.Textbox(label="Folder to export to", info=hint, max_lines=1, visible=False)
        self._replace = gr.Checkbox(label="Replace other takes in that folder", container=False, visible=False)
        self._task = Task("Export")
        self._file = gr.File(label="Download", visible=False, interactive=False, elem_id="export-file")
        self._target.change(
            lambda target: [gr.update(visible=target == _FOLDER)] * 2,
            self._target,
            [self._folder, self._replace],
            **QUICK,
        )
        self._format.change(_choices_for, self._format, [self._pictures, self._polygons], **QUICK)
        inputs = {self._format, self.takes, self._suggestions, self._pictures, self._target, self._folder}
        inputs |= {self._partial, self._replace, self._polygons, self.classes, self._splits, self._statuses}
        self._task.connect(self._run, inputs, {self._file})

    def _run(self, values: Values, request: gr.Request) -> Iterator[Values]:
        workspace = workspace_of(request)
        format, is_download = values[self._format], values[self._target] == _DOWNLOAD
        pictures = values[self._pictures] and FORMATS[format].pictures is not None

        def work(job: Job) -> Summary:
            takes = [find_take(workspace, str(take)).take.id for take in values[self.takes] or ()]
            choices = format, takes or None, values[self._suggestions], pictures
            only = Filter(*(values[field] or () for field in (self.classes, self._splits, self._statuses)))
            options = {"partial": values[self._partial], "polygons": values[self._polygons], "only": only}
            if is_download:
                return export_for_download(workspace, *choices, job.progress, **options)
            out, replace = typed_path(workspace, values[self._folder]), values[self._replace]
            return export(workspace, out, *choices, job.progress, replace=replace, **options)

        yield {self._file: gr.update(value=None, visible=False)}
        job = workspace.jobs.start("Exporting", work)
        yield from self._task.follow(job)
        if (summary := job.result) is None:
            yield self._task.tell(job, [])
        elif not is_download:
            yield self._task.tell(job, [*summary.lines(), f"It is in {summary.path}."], summary.is_empty)
        elif summary.is_empty:
            yield self._task.tell(job, summary.lines(), is_fault=True)
        else:
            yield self._task.tell(job, summary.lines()) | {self._file: gr.update(value=str(summary.path), visible=True)}


def _choices_for(format: str) -> list[Any]:
    usual, is_coco = FORMATS[format].pictures, format.startswith("coco")
    return [gr.update(value=bool(usual), interactive=usual is not None), gr.update(value=False, interactive=is_coco)]
