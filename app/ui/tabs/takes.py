"""The Takes tab: find, add and edit takes."""

from collections.abc import Callable, Sequence
from typing import Any

import gradio as gr

from app.errors import UserError
from app.ui.tabs.feedback import notice
from app.ui.tabs.take_editor import TakeEditor
from app.ui.tabs.take_form import Action, FootageForm, Values, typed_path, workspace_of
from app.workflows import takes
from app.workflows.runtime.workspace import Workspace
from app.workflows.takes.relinks import relink_folder

PAGE = 50
_COLUMNS = {"Id": "9%", "Name": "40%", "Split": "10%", "Views": "15%", "Frames": "13%", "Objects": "13%"}
_PROBLEMS_TOLD = 5


def build(workspace: Workspace, tab: gr.Tab) -> None:
    _Tab(workspace).connect(tab)


class _Tab:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.start = gr.State(0)
        with gr.Row():
            with gr.Column(scale=3):
                with gr.Row(equal_height=True):
                    self.search = gr.Textbox(label="Search", placeholder="Search by name", container=False, scale=3)
                    self.removed = gr.Checkbox(label="Removed takes", container=False, min_width=140, scale=0)
                self.table = gr.Dataframe(
                    headers=list(_COLUMNS),
                    column_widths=list(_COLUMNS.values()),
                    datatype="str",
                    type="array",
                    interactive=False,
                    show_label=False,
                    buttons=[],
                    max_height=570,
                    elem_id="takes-table",
                )
                with gr.Row(equal_height=True):
                    self.count = gr.Markdown(elem_id="takes-count")
                    self.previous, self.next = (
                        gr.Button(way, size="sm", scale=0, elem_classes="cv-repeats") for way in ("Previous", "Next")
                    )
            with gr.Column(scale=2, min_width=480):
                with gr.Tabs() as self.panels:
                    with gr.Tab("Take", id="take"):
                        self.editor = TakeEditor(workspace)
                    with gr.Tab("New take"):
                        self.form = FootageForm(("ego", "exo"), "new")
                        self.name = gr.Textbox(label="Name of the take", placeholder="By default, the first file's")
                        self.create = gr.Button("Create take", variant="primary")
                    with gr.Tab("Moved footage"):
                        hint = "Every missing view is looked for in it, and checked against what was first added."
                        self.folder = gr.Textbox(label="The folder that it is in now", info=hint, max_lines=1)
                        self.find = gr.Button("Relink missing views", variant="primary")
                self.told = gr.HTML(elem_id="takes-told")
        self.inputs = {self.start, self.search, self.removed, *self.editor.inputs}
        self.listing = {self.start, self.table, self.count, self.previous, self.next}

    def connect(self, tab: gr.Tab) -> None:
        editor = self.editor
        self._on([tab.select], self._refresh, self.listing | editor.outputs)
        self._on([self.search.change, self.removed.change], lambda values: self._list(values, 0), self.listing)
        self._on([self.previous.click], lambda values: self._list(values, values[self.start] - PAGE), self.listing)
        self._on([self.next.click], lambda values: self._list(values, values[self.start] + PAGE), self.listing)
        self._on([self.table.select], self._select, {self.panels, self.told, *editor.outputs})
        self._on([editor.view.input], editor.show, editor.outputs)
        self._act([self.create.click], self._create, {self.name, *self.form.inputs}, [self.name, *self.form.footage])
        self._act([self.find.click, self.folder.submit], self._relink, {self.folder}, [])
        for action in editor.actions:
            self._act(*action)

    def _on(self, triggers: Sequence[Any], show: Callable[..., Values], outputs: set[Any]) -> None:
        quick: dict[str, Any] = {"queue": False, "show_progress": "hidden", "trigger_mode": "always_last"}
        gr.on(triggers, show, self.inputs, outputs, api_visibility="private", **quick)

    def _act(self, triggers: Sequence[Any], action: Action, reads: set[Any], empties: list[Any]) -> None:
        def run(values: Values, request: gr.Request) -> Values:
            before = values[self.editor.take_id]
            try:
                message = action(workspace_of(request), values)
            except UserError as error:
                return {self.told: notice(str(error), alert=True)}
            shown = self._refresh(values) | dict.fromkeys(empties) | {self.told: notice(message)}
            return shown if values[self.editor.take_id] == before else shown | {self.panels: gr.Tabs(selected="take")}

        outputs = {self.told, self.panels, *self.listing, *self.editor.outputs, *empties}
        gr.on(triggers, run, self.inputs | reads, outputs, show_progress_on=self.told, api_visibility="private")

    def _refresh(self, values: Values) -> Values:
        return self._list(values, values[self.start]) | self.editor.show(values)

    def _list(self, values: Values, start: int) -> Values:
        found, total = takes.list_takes(
            self.workspace, values[self.search] or "", values[self.removed], max(start, 0), PAGE
        )
        if start > 0 and not found:
            return self._list(values, (total - 1) // PAGE * PAGE)
        start = max(start, 0)
        return {
            self.start: start,
            self.table: [_row(listed) for listed in found],
            self.count: f"Takes {start + 1:,} to {start + len(found):,} of {total:,}" if found else "No takes",
            self.previous: gr.update(interactive=start > 0, visible=total > PAGE),
            self.next: gr.update(interactive=start + PAGE < total, visible=total > PAGE),
        }

    def _select(self, values: Values, event: gr.SelectData) -> Values:
        shown = self.editor.show(values | {self.editor.take_id: int(event.row_value[0] or 0), self.editor.view: None})
        return shown | {self.panels: gr.Tabs(selected="take"), self.told: ""}

    def _create(self, workspace: Workspace, values: Values) -> str:
        with self.form.given(workspace, values) as (footage, copy):
            if not (paths := footage["ego"] + footage["exo"]):
                raise UserError("A take needs a video, a photo or a folder of frames.")
            name, fps = values[self.name] or "", values[self.form.fps]
            take_id = takes.create_take(workspace, name, paths[0], paths[1:], copy, fps, egos=len(footage["ego"]))
        values[self.editor.take_id] = take_id
        # It is the last take, and a page past the end shows the last.
        values[self.start] = take_id + PAGE
        return f"Added take {take_id}."

    def _relink(self, workspace: Workspace, values: Values) -> str:
        relinked = relink_folder(workspace, typed_path(workspace, values[self.folder]))
        return "\n".join([str(relinked), *relinked.problems[:_PROBLEMS_TOLD]])


def _row(listed: takes.Listed) -> list[Any]:
    take, missing = listed.take, len(listed.missing)
    views = f"{missing} missing" if missing else str(len(listed.views))
    return [take.id, take.name, take.split or "", views, listed.frames, listed.objects]
