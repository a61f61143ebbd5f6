"""The Models tab."""

import html
from collections.abc import Callable, Iterator
from typing import Any

import gradio as gr

from app.errors import UserError
from app.ui.feedback import notice, progress
from app.ui.take_form import Values
from app.workflows import model_shelf, train_head
from app.workflows.jobs import Job
from app.workflows.model_shelf import DEFAULT, PURPOSES
from app.workflows.workspace import Workspace
from model_zoo import ModelError, catalog
from model_zoo.loading import MATCHERS

_EVENT: dict[str, Any] = {"show_progress": "hidden", "api_visibility": "private"}


def build(workspace: Workspace, tab: gr.Tab) -> None:
    _Models(workspace).connect(tab)


class _Models:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._job_id = gr.State(0)
        with gr.Row():
            with gr.Column(scale=1):
                self._build_choices()
            with gr.Column(scale=2):
                self._build_shelf()
        self._buttons = [self._apply, self._download, self._train, self._untrain]
        self._shown = {self._status, self._table, self._untrain, *self._fields.values()}

    def _build_choices(self) -> None:
        self._status = gr.HTML("<p>Looking at this machine…</p>", elem_id="models-status")
        with gr.Row():
            self._fields = {
                "matcher": gr.Dropdown(list(MATCHERS), label="Matcher", filterable=False),
                "device": gr.Dropdown([DEFAULT], label="Device", allow_custom_value=True),
            }
        for role, purpose in PURPOSES.items():
            known = [DEFAULT, *(entry.source for entry in catalog.MODELS if entry.role == role)]
            hint = "Pick from the list, or type a hub name or a folder." if role == "segmenter" else None
            self._fields[role] = gr.Dropdown(known, label=f"Weights for {purpose}", info=hint, allow_custom_value=True)
        self._fields["detector"] = gr.Dropdown([DEFAULT], label="SAVA-X folder for imitations", allow_custom_value=True)
        self._apply = gr.Button("Use these", variant="primary", interactive=False)

    def _build_shelf(self) -> None:
        self._table = gr.Dataframe(
            headers=["Role", "Model", "Size", "Licence", "State"],
            column_widths=["12%", "36%", "13%", "20%", "19%"],
            type="array",
            interactive=False,
            buttons=[],
            max_height=490,
            elem_id="models-table",
        )
        with gr.Row(equal_height=True):
            hint = "Click a row, or type a hub name"
            self._source = gr.Textbox(
                label="Model to download", placeholder=hint, container=False, max_lines=1, scale=3
            )
            self._download = gr.Button("Download", scale=0)
        with gr.Row(equal_height=True):
            gr.Markdown(
                "**Light head.** Fits zeroshot to your accepted masks. Kept only if it does better on unseen takes."
            )
            self._train = gr.Button("Learn from my corrections", scale=0, min_width=280)
            self._untrain = gr.Button("Undo learning", interactive=False, scale=0)
        with gr.Row(equal_height=True):
            self._told = gr.HTML(elem_id="models-told", padding=False, scale=5)
            self._stop = gr.Button("Stop", visible=False, scale=0)

    def connect(self, tab: gr.Tab) -> None:
        tab.select(self._show, outputs={*self._shown, self._apply}, **_EVENT)
        self._table.select(_picked, outputs=self._source, queue=False, **_EVENT)
        self._stop.click(self._workspace.jobs.cancel, self._job_id, queue=False, **_EVENT)
        self._on([self._apply.click], self._use)
        self._on([self._download.click, self._source.submit], self._fetch)
        self._on([self._train.click], self._learn)
        self._on([self._untrain.click], self._unlearn)

    def _on(self, triggers: list[Any], start: Callable[[Values], Job]) -> None:
        def run(values: Values) -> Iterator[Values]:
            try:
                job = start(values)
            except (UserError, ModelError) as error:
                yield {self._told: notice(str(error), alert=True)}
                return
            busy = {button: gr.update(interactive=False) for button in self._buttons}
            yield busy | {self._job_id: job.id, self._stop: gr.update(visible=True)}
            yield from ({self._told: bar} for bar in progress(job))
            yield self._outcome(job, saved=start == self._use and bool(job.result))

        outputs = {*self._shown, *self._buttons, self._job_id, self._stop, self._told}
        gr.on(triggers, run, {self._source, *self._fields.values()}, outputs, concurrency_limit=None, **_EVENT)

    def _outcome(self, job: Job, saved: bool) -> Values:
        told = notice(str(job.error or job.result or "Stopped."), alert=bool(job.error))
        shown = {button: gr.update(interactive=True) for button in self._buttons} | self._show()
        if not saved:
            # What the person typed stays, to be corrected or applied.
            shown |= {field: gr.skip() for field in self._fields.values()}
        return shown | {self._told: told, self._stop: gr.update(visible=False)}

    def _show(self) -> Values:
        from model_zoo.devices import pick_device

        choices, listed = self._workspace.models.choices, model_shelf.listing(self._workspace)
        shown: Values = {field: getattr(choices, key) or DEFAULT for key, field in self._fields.items()}
        devices = [DEFAULT, *sorted({"cpu", pick_device().type})]
        return shown | {
            self._fields["device"]: gr.update(value=choices.device or DEFAULT, choices=devices),
            self._status: f"<p><strong>{html.escape(model_shelf.status(self._workspace))}</strong></p>",
            self._table: [[row.role, row.source, row.size, row.licence, row.state] for row in listed],
            self._untrain: gr.update(interactive=bool(choices.head)),
            self._apply: gr.update(interactive=True),
        }

    def _use(self, values: Values) -> Job:
        wishes = {key: values[field] or DEFAULT for key, field in self._fields.items()}
        return model_shelf.start(self._workspace, "Trying the models", lambda: model_shelf.use(self._workspace, wishes))

    def _fetch(self, values: Values) -> Job:
        if not (source := (values[self._source] or "").strip()):
            raise UserError("Click a model in the table first, or type its hub name.")
        return model_shelf.start(self._workspace, f"Checking {source}", lambda: model_shelf.download(source))

    def _learn(self, _: Values) -> Job:
        return train_head.start(self._workspace)

    def _unlearn(self, _: Values) -> Job:
        return model_shelf.start(self._workspace, "Undoing", lambda: train_head.undo(self._workspace))


def _picked(event: gr.SelectData) -> str:
    return event.row_value[1]
