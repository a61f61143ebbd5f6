"""The form that imports."""

from collections.abc import Iterator
from pathlib import Path

import gradio as gr

from app.errors import UserError
from app.ui.assets import OPEN_TAKE
from app.ui.paths import typed_path
from app.ui.tabs.events import Values, workspace_of
from app.ui.tabs.job_form import QUICK, Task, take_field
from app.workflows.importing import Importer, Report
from app.workflows.runtime.jobs import Job
from app.workflows.takes import find_take

_UPLOAD, _PATH = "Upload", "Path on disk"


class ImportForm:
    def __init__(self) -> None:
        gr.Markdown(
            "### Import\nEgo-Exo4D, EgoMe, COCO, YOLO, LabelMe, VISOR, PNG masks, `pairs.json`, or plain videos "
            "and photos. Importing again adds no duplicates and keeps your corrections."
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
            self._classes = gr.Checkbox(label="Add all their classes to the project's list, or start one")
            self.take = take_field("Add PNG masks to", "For masks that come without their footage.", several=False)
        self._task = Task("Import")
        self._first_take = gr.Number(visible="hidden")
        self._open = gr.Button("Open the first new take", visible=False)
        self._open.click(None, self._first_take, js=OPEN_TAKE, api_visibility="private")
        self._source.change(
            lambda source: [gr.update(visible=source == way) for way in (_UPLOAD, _PATH)],
            self._source,
            [self._files, self._path],
            **QUICK,
        )
        inputs = {self._source, self._files, self._path, self._media, self._fps, self._lenient, self.take}
        inputs.add(self._classes)
        self.finished = self._task.connect(self._run, inputs, {self._files, self._first_take, self._open}).then

    def _run(self, values: Values, request: gr.Request) -> Iterator[Values]:
        workspace = workspace_of(request)
        importer = Importer(workspace, fps=values[self._fps], skip_bad_labels=values[self._lenient])
        importer.classes = values[self._classes]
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
