"""The Import & export tab."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import gradio as gr

from app.errors import UserError
from app.ui.assets import OPEN_TAKE
from app.ui.tabs.feedback import cancel_job, notice, progress
from app.ui.tabs.take_form import Values, typed_path, workspace_of
from app.workflows.exporting import FORMATS, Summary, export, export_for_download
from app.workflows.importing import Importer, Report
from app.workflows.runtime.jobs import Job
from app.workflows.runtime.workspace import Workspace
from app.workflows.takes import find_take

_UPLOAD, _PATH = "Upload", "Path on disk"
_DOWNLOAD, _FOLDER = "Download", "Folder on disk"
_TAKES_OFFERED = 2000
_QUICK: dict[str, Any] = {"queue": False, "show_progress": "hidden", "api_visibility": "private"}


def build(workspace: Workspace, tab: gr.Tab) -> None:
    with gr.Row():
        with gr.Column():
            importing = _Import()
        with gr.Column():
            exporting = _Export()
    for event, field in product((tab.select, importing.finished), (importing.take, exporting.takes)):
        event(partial(_offer_takes, workspace), field, field, **_QUICK)


def _take_field(label: str, hint: str, several: bool) -> gr.Dropdown:
    """The choices go out of date, and the server forgets them when it restarts. `find_take` checks instead."""
    return gr.Dropdown([], value=None, multiselect=several, label=label, info=hint, allow_custom_value=True)


def _offer_takes(workspace: Workspace, chosen: list[str] | str | None) -> Any:
    """A chosen take that was removed stays: dropping it might leave none, which means all."""
    kept = chosen if isinstance(chosen, list) else [chosen]
    with workspace.project.read() as reader:
        takes = reader.takes()[-_TAKES_OFFERED:]
        takes += [take for take in reader.takes(removed=True) if f"id:{take.id}" in kept]
    choices = [(f"{take.name} ({'removed' if take.removed else f'#{take.id}'})", f"id:{take.id}") for take in takes]
    return gr.update(choices=choices)


class _Task:
    """A button that starts a job, another that cancels it, and what there is to say meanwhile."""

    def __init__(self, verb: str) -> None:
        self._job_id = gr.State(0)
        with gr.Row():
            self._start = gr.Button(verb, variant="primary", scale=3, elem_id=f"{verb.lower()}-start")
            self._cancel = gr.Button("Cancel", interactive=False, scale=1, elem_id=f"{verb.lower()}-cancel")
        self._told = gr.HTML(elem_id=f"{verb.lower()}-told", max_height=250, padding=False)
        self._cancel.click(cancel_job, self._job_id, **_QUICK)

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

    def _buttons(self, running: bool) -> Values:
        return {self._start: gr.update(interactive=not running), self._cancel: gr.update(interactive=running)}


class _Import:
    def __init__(self) -> None:
        gr.Markdown(
            "### Import\nEgo-Exo4D, EgoMe, COCO, PNG masks, `pairs.json`, or plain videos and photos. "
            "Importing again adds no duplicates and keeps your corrections."
        )
        self._source = gr.Radio([_UPLOAD, _PATH], value=_UPLOAD, label="From", container=False)
        label = "A zip archive, or the files of one folder"
        self._files = gr.File(label=label, file_count="multiple", height=170, elem_id="import-files")
        hint = "Footage stays where it is; an archive is unpacked into the project."
        self._path = gr.Textbox(label="Folder or file to import", info=hint, max_lines=1, visible=False)
        with gr.Accordion("Options", open=False):
            with gr.Row():
                self._media = gr.Textbox(label="Media folder", placeholder="If not with the labels", max_lines=1)
                self._fps = gr.Number(30, label="Frames a second, for frame folders")
            self._lenient = gr.Checkbox(label="Leave out a bad label, not its whole take")
            self.take = _take_field("Add PNG masks to", "For masks that come without their footage.", several=False)
        self._task = _Task("Import")
        self._first_take = gr.Number(visible="hidden")
        self._open = gr.Button("Open the first new take", visible=False)
        self._open.click(None, self._first_take, js=OPEN_TAKE, api_visibility="private")
        self._source.change(
            lambda source: [gr.update(visible=source == way) for way in (_UPLOAD, _PATH)],
            self._source,
            [self._files, self._path],
            **_QUICK,
        )
        inputs = {self._source, self._files, self._path, self._media, self._fps, self._lenient, self.take}
        self.finished = self._task.connect(self._run, inputs, {self._files, self._first_take, self._open}).then

    def _run(self, values: Values, request: gr.Request) -> Iterator[Values]:
        workspace = workspace_of(request)
        importer = Importer(workspace, fps=values[self._fps], skip_bad_labels=values[self._lenient])
        uploads = [Path(file) for file in values[self._files] or ()] if values[self._source] == _UPLOAD else []

        def work(job: Job) -> Report:
            if (values[self._media] or "").strip():
                importer.media = typed_path(workspace, values[self._media])
            if values[self.take]:
                importer.take_id = find_take(workspace, str(values[self.take])).take.id
            if values[self._source] == _PATH:
                return importer.from_path(typed_path(workspace, values[self._path]), job.progress)
            if not uploads:
                raise UserError("Upload an archive or some files first.")
            return importer.from_uploads(uploads, job.progress)

        job, report = workspace.jobs.start("Importing", work), importer.report
        yield from self._task.follow(job, lambda: f"{report.takes:,} takes and {report.masks:,} masks so far")
        shown = self._task.tell(job, report.lines() if report.takes or report.failed else [], bool(report.failed))
        if uploads and job.result and not report.failed:
            shown[self._files] = None
            for file in uploads:
                file.unlink(missing_ok=True)
        first = next(iter(report.new_takes), None)
        yield shown | {self._first_take: first, self._open: gr.update(visible=first is not None)}


class _Export:
    def __init__(self) -> None:
        gr.Markdown("### Export\nAccepted masks, each with who or what made it. Untouched masks come out unchanged.")
        formats = [(format.label, name) for name, format in FORMATS.items()]
        self._format = gr.Radio(formats, value="coco", label="Format")
        self.takes = _take_field("Takes", "Choose none to export them all.", several=True)
        with gr.Row():
            self._suggestions = gr.Checkbox(label="Suggestions too", container=False)
            self._partial = gr.Checkbox(label="Partly labelled frames too", container=False)
            self._pictures = gr.Checkbox(True, label="With the labelled frames", container=False)
        self._target = gr.Radio([_DOWNLOAD, _FOLDER], value=_DOWNLOAD, label="To", container=False)
        hint = "An earlier export of these takes is replaced."
        self._folder = gr.Textbox(label="Folder to export to", info=hint, max_lines=1, visible=False)
        self._replace = gr.Checkbox(label="Replace other takes in that folder", container=False, visible=False)
        self._task = _Task("Export")
        self._file = gr.File(label="Download", visible=False, interactive=False, elem_id="export-file")
        self._target.change(
            lambda target: [gr.update(visible=target == _FOLDER)] * 2,
            self._target,
            [self._folder, self._replace],
            **_QUICK,
        )
        self._format.change(_pictures_for, self._format, self._pictures, **_QUICK)
        inputs = {self._format, self.takes, self._suggestions, self._pictures, self._target, self._folder}
        self._task.connect(self._run, inputs | {self._partial, self._replace}, {self._file})

    def _run(self, values: Values, request: gr.Request) -> Iterator[Values]:
        workspace = workspace_of(request)
        format, is_download = values[self._format], values[self._target] == _DOWNLOAD
        pictures = values[self._pictures] and FORMATS[format].pictures is not None

        def work(job: Job) -> Summary:
            takes = [find_take(workspace, str(take)).take.id for take in values[self.takes] or ()]
            choices = format, takes or None, values[self._suggestions], pictures
            if is_download:
                return export_for_download(workspace, *choices, job.progress, partial=values[self._partial])
            out, replace = typed_path(workspace, values[self._folder]), values[self._replace]
            return export(workspace, out, *choices, job.progress, partial=values[self._partial], replace=replace)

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


def _pictures_for(format: str) -> Any:
    usual = FORMATS[format].pictures
    return gr.update(value=bool(usual), interactive=usual is not None)
