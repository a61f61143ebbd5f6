"""The Models tab."""

import html
from collections.abc import Callable, Iterator
from typing import Any

import gradio as gr

from app.errors import UserError
from app.ui.tabs.events import Values, workspace_of
from app.ui.tabs.feedback import cancel_job, notice, progress
from app.workflows.runtime import model_choices
from app.workflows.runtime.jobs import Job
from app.workflows.runtime.model_choices import DEFAULT, PURPOSES
from app.workflows.runtime.workspace import Workspace
from app.workflows.train import zeroshot
from model_zoo import ModelError, catalog
from model_zoo.kinds import AUTO
from model_zoo.registry import MATCHERS

_EVENT: dict[str, Any] = {"show_progress": "hidden", "api_visibility": "private"}
_TABLE_HEIGHT, _OFFER_HEIGHT = 490, 85
"""In pixels: progress and Stop must stay on a laptop's screen."""


def build(workspace: Workspace, tab: gr.Tab) -> None:
    _Models(workspace).connect(tab)


class _Models:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._job_id = gr.State(0)
        # The choices as this page last heard of them. The browser keeps them, as its fields outlive a restart.
        self._seen = gr.JSON({}, visible=False)
        with gr.Row():
            with gr.Column(scale=1):
                self._build_choices()
            with gr.Column(scale=2):
                self._build_shelf()
        self._buttons = [self._apply, self._download, self._accept, self._train, self._untrain]
        self._shown = {self._status, self._table, self._untrain, self._seen, *self._fields.values()}
        self._shown |= {self._offer, self._offer_row}

    def _build_choices(self) -> None:
        self._status = gr.HTML("<p>Looking at this machine…</p>", elem_id="models-status")
        with gr.Row():
            self._fields = {
                "matcher": gr.Dropdown(
                    [AUTO, *(kind.name for kind in MATCHERS)], label="Matcher", allow_custom_value=True
                ),
                "device": gr.Dropdown([DEFAULT], label="Device", allow_custom_value=True),
            }
        for role, purpose in PURPOSES.items():
            known = [DEFAULT, *(entry.source for entry in catalog.MODELS if entry.role == role)]
            hint = "Pick from the list, or type a hub name or a folder." if role == "segmenter" else None
            self._fields[role] = gr.Dropdown(known, label=f"Weights for {purpose}", info=hint, allow_custom_value=True)
        self._fields["detector"] = gr.Dropdown([DEFAULT], label="SAVA-X folder for imitations", allow_custom_value=True)
        self._apply = gr.Button("Use these", variant="primary", interactive=False)

    def _build_shelf(self) -> None:
        with gr.Row(equal_height=True, visible=False, elem_id="models-offer") as self._offer_row:
            self._offer = gr.HTML(padding=False, scale=5)
            self._accept = gr.Button("Download and use it", scale=0, min_width=220)
        self._table = gr.Dataframe(
            headers=["Role", "Model", "Size", "Licence", "State"],
            column_widths=["12%", "34%", "13%", "20%", "21%"],
            type="array",
            interactive=False,
            buttons=[],
            max_height=_TABLE_HEIGHT,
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
                "**Adapter.** Fits zeroshot to your accepted masks. Kept only if it does better on unseen takes."
            )
            self._train = gr.Button("Learn from my corrections", scale=0, min_width=280)
            self._untrain = gr.Button("Undo learning", interactive=False, scale=0)
        with gr.Row(equal_height=True):
            self._told = gr.HTML(elem_id="models-told", padding=False, scale=5)
            self._stop = gr.Button("Stop", visible=False, scale=0)

    def connect(self, tab: gr.Tab) -> None:
        tab.select(self._show, outputs={*self._shown, self._apply}, **_EVENT)
        self._table.select(_picked, outputs=self._source, queue=False, **_EVENT)
        self._stop.click(cancel_job, self._job_id, queue=False, **_EVENT)
        self._on([self._apply.click], self._use)
        self._on([self._download.click, self._source.submit], self._fetch)
        self._on([self._accept.click], self._fetch_offered)
        self._on([self._train.click], self._learn)
        self._on([self._untrain.click], self._unlearn)

    def _on(self, triggers: list[Any], start: Callable[[Workspace, Values], Job]) -> None:
        def run(values: Values, request: gr.Request) -> Iterator[Values]:
            try:
                job = start(workspace_of(request), values)
            except (UserError, ModelError) as error:
                yield self._show_changes(values) | {self._told: notice(str(error), alert=True)}
                return
            busy = {button: gr.update(interactive=False) for button in self._buttons}
            yield busy | {self._job_id: job.id, self._stop: gr.update(visible=True)}
            yield from ({self._told: bar} for bar in progress(job))
            told = notice(str(job.error or job.result or "Stopped."), alert=bool(job.error))
            free = {button: gr.update(interactive=True) for button in self._buttons}
            shown = self._show() if start == self._use and job.result else self._show_changes(values)
            yield free | shown | {self._told: told, self._stop: gr.update(visible=False)}

        inputs = {self._source, self._seen, *self._fields.values()}
        outputs = {*self._shown, *self._buttons, self._job_id, self._stop, self._told}
        gr.on(triggers, run, inputs, outputs, concurrency_limit=None, **_EVENT)

    def _show(self) -> Values:
        from model_zoo.runtime.devices import device_names

        workspace = self._workspace
        choices, listed = model_choices.as_shown(workspace), model_choices.listing(workspace)
        rows = [[row.role, row.source, row.size, row.licence, row.state] for row in listed]
        offer = model_choices.offer(workspace)
        shown: Values = {field: choices[key] for key, field in self._fields.items()}
        return shown | {
            self._seen: choices,
            self._fields["device"]: gr.update(value=choices["device"], choices=[DEFAULT, *device_names()]),
            self._status: f"<p><strong>{html.escape(model_choices.status(workspace))}</strong></p>",
            self._offer: notice(model_choices.describe_offer(offer)) if offer else "",
            self._offer_row: gr.update(visible=bool(offer)),
            self._table: gr.update(value=rows, max_height=_TABLE_HEIGHT - _OFFER_HEIGHT * bool(offer)),
            self._untrain: gr.update(interactive=choices["head"] != DEFAULT),
            self._apply: gr.update(interactive=True),
        }

    def _show_changes(self, values: Values) -> Values:
        """What the person typed stays, to be corrected or applied. Other fields follow what teammates have chosen."""
        shown, edited = self._show(), self._edited(values)
        now, seen = shown[self._seen], values[self._seen]
        return shown | {
            field: gr.skip() for key, field in self._fields.items() if key in edited or now[key] == seen.get(key)
        }

    def _edited(self, values: Values) -> dict[str, str]:
        entered = {key: values[field] or DEFAULT for key, field in self._fields.items()}
        return {key: text for key, text in entered.items() if text != values[self._seen].get(key)}

    def _use(self, workspace: Workspace, values: Values) -> Job:
        edited = self._edited(values)
        model_choices.require_unchanged(workspace, values[self._seen], edited)
        return model_choices.start(workspace, "Trying the models", lambda: model_choices.use(workspace, edited))

    def _fetch(self, workspace: Workspace, values: Values) -> Job:
        if not (source := (values[self._source] or "").strip()):
            raise UserError("Click a model in the table first, or type its hub name.")
        return model_choices.start(
            workspace, f"Checking {source}", lambda: model_choices.download_for(workspace, source)
        )

    def _fetch_offered(self, workspace: Workspace, _: Values) -> Job:
        if not (offer := model_choices.offer(workspace)):
            raise UserError("Meanwhile, somebody has downloaded it or chosen another describer.")
        return self._fetch(workspace, {self._source: offer.source})

    def _learn(self, workspace: Workspace, _: Values) -> Job:
        return zeroshot.start(workspace)

    def _unlearn(self, workspace: Workspace, values: Values) -> Job:
        model_choices.require_unchanged(workspace, values[self._seen], ["head"])
        return model_choices.start(workspace, "Undoing", lambda: zeroshot.undo(workspace))


def _picked(event: gr.SelectData) -> str:
    return event.row_value[1]
