"""The fields that show and edit one take."""

from functools import partial
from typing import Any

import gradio as gr

from app.errors import UserError
from app.formats.words import counted
from app.ui.assets import OPEN_TAKE
from app.ui.tabs.take_cameras import TakeCameras
from app.ui.tabs.take_form import Action, FootageForm, Values, typed_path
from app.workflows import takes
from app.workflows.runtime.workspace import Workspace
from app.workflows.takes.relinks import relink_view
from app.workflows.takes.sound_offsets import sync_by_sound


class TakeEditor:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        # Ids live in the page, so that an edit reaches the take that was on show when it was made.
        self.take_id = gr.Number(visible="hidden", precision=0)
        self._filled_with = gr.State(set())
        self._empty = gr.Markdown("Choose a take in the table, or add one under **New take**.")
        with gr.Column(visible=False) as self._fields:
            with gr.Row():
                self._open = gr.Button("Open in Correspond", variant="primary", scale=2)
                self._remove = gr.Button("Remove", min_width=90)
                self._restore = gr.Button("Restore", min_width=90, visible=False)
            with gr.Row():
                self._name = gr.Textbox(label="Name", max_lines=1, scale=3, submit_btn="Rename")
                self._split = gr.Dropdown(
                    ["none", "train", "val", "test"], label="Split", min_width=100, filterable=False
                )
            with gr.Row():
                # The server forgets the choices when it restarts; `find_view` checks the name instead.
                self.view = gr.Dropdown([], label="View", min_width=130, allow_custom_value=True)
                self._path = gr.Textbox(label="File", max_lines=1, scale=3, submit_btn="Relink", elem_id="view-path")
            with gr.Row():
                self._offset = gr.Number(label="Offset: how late this camera started", scale=3, step=0.001)
                self._unit = gr.Dropdown(["seconds", "frames"], label="Unit", min_width=110, filterable=False)
            with gr.Row():
                self._set_offset = gr.Button("Set offset", size="md")
                self._sync = gr.Button("Set offsets from sound", size="md")
            with gr.Row(equal_height=True):
                self._is_ego = gr.Checkbox(label="This is an ego (first-person) view", container=False)
                self._remove_view = gr.Button("Remove this view", size="md")
            self._removed_views = gr.Dropdown(
                [], label="Restore a removed view", allow_custom_value=True, visible=False
            )
            with gr.Accordion("Add exo views", open=False):
                self._form = FootageForm(("exo",), "more")
                self._add = gr.Button("Add to this take")
            self._cameras = TakeCameras(self.take_id)
        self._open.click(None, self.take_id, js=OPEN_TAKE)
        edited = (self.take_id, self._name, self._split, self.view, self._offset, self._unit, self._path, self._is_ego)
        self.inputs = {self.take_id, self.view, self._filled_with}
        self.outputs = {*edited, self._filled_with, self._empty, self._fields, self._open, self._remove, self._restore}
        self.outputs |= {self._cameras.status, self._removed_views}
        self.actions: list[tuple[list[Any], Action, set[Any], list[Any]]] = [
            ([self._name.submit], self._rename, {self._name}, []),
            ([self._split.input], self._set_split, {self._split}, []),
            ([self._remove.click], partial(self._set_removed, True), set(), []),
            ([self._restore.click], partial(self._set_removed, False), set(), []),
            ([self._set_offset.click, self._offset.submit], self._shift, {self._offset, self._unit}, []),
            ([self._is_ego.input], self._set_role, {self._is_ego}, []),
            ([self._remove_view.click], self._hide_view, set(), []),
            ([self._removed_views.select], self._restore_view, {self._removed_views}, []),
            ([self._sync.click], self._line_up, set(), []),
            ([self._path.submit], self._relink, {self._path}, []),
            ([self._add.click], self._add_views, self._form.inputs, self._form.footage),
            *self._cameras.actions,
        ]
        """What starts each, the fields that it reads, and those that it empties."""

    def show(self, values: Values) -> Values:
        if not values[self.take_id]:
            return {self._empty: gr.update(visible=True), self._fields: gr.update(visible=False)}
        listed = takes.describe_take(self._workspace, values[self.take_id])
        take = listed.take
        view = next(
            (view for view in listed.views if view.name == values[self.view]), (listed.missing or listed.views)[0]
        )
        facts = f"{view.role}, {view.width}x{view.height}, {counted(view.frame_count, 'frame')}"
        state = facts if view.path.exists() else "missing: give its new place"
        with self._workspace.project.read() as reader:
            removed = [own.name for own in reader.views(take.id, removed=True)]
        shown: Values = {
            self._removed_views: gr.update(choices=removed, value=None, visible=bool(removed)),
            self.take_id: take.id,
            self._empty: gr.update(visible=False),
            self._fields: gr.update(visible=True),
            self._open: gr.update(interactive=not take.removed),
            self._remove: gr.update(visible=not take.removed),
            self._restore: gr.update(visible=take.removed),
            self._is_ego: view.role == "ego",
            self._split: take.split or "none",
            self.view: gr.update(choices=[own.name for own in listed.views], value=view.name),
            **self._cameras.show(self._workspace, take.id),
        }
        typed_in: dict[tuple[Any, ...], Values] = {
            ("name", take.id, take.name): {self._name: take.name},
            ("offset", view.id, view.offset): {self._offset: round(view.offset, 6), self._unit: "seconds"},
            ("path", view.id, view.path, state): {self._path: gr.update(value=str(view.path), label=f"File ({state})")},
        }
        # A field keeps what was typed in it, unless what it stands for has changed.
        for stored, fields in typed_in.items():
            if stored not in values[self._filled_with]:
                shown |= fields
        return shown | {self._filled_with: set(typed_in)}

    def _view_id(self, workspace: Workspace, values: Values) -> int:
        return takes.find_view(takes.describe_take(workspace, values[self.take_id]), values[self.view]).id

    def _rename(self, workspace: Workspace, values: Values) -> str:
        takes.rename(workspace, values[self.take_id], values[self._name])
        return "Renamed."

    def _set_split(self, workspace: Workspace, values: Values) -> str:
        takes.set_split(workspace, values[self.take_id], values[self._split])
        return f"The split is now {values[self._split]}."

    def _set_removed(self, removed: bool, workspace: Workspace, values: Values) -> str:
        takes.set_removed(workspace, values[self.take_id], removed)
        return "Removed. Its masks and files are kept, and Restore brings it back." if removed else "Restored."

    def _shift(self, workspace: Workspace, values: Values) -> str:
        if values[self._offset] is None:
            raise UserError("Type an offset first.")
        takes.set_offset(
            workspace, self._view_id(workspace, values), values[self._offset], values[self._unit] == "frames"
        )
        return "The offset is saved."

    def _set_role(self, workspace: Workspace, values: Values) -> str:
        role = "ego" if values[self._is_ego] else "exo"
        takes.set_role(workspace, self._view_id(workspace, values), role)
        return f"{values[self.view]} is now an {role} view."

    def _hide_view(self, workspace: Workspace, values: Values) -> str:
        takes.set_view_removed(workspace, values[self.take_id], values[self.view], True)
        return f"Removed {values[self.view]}. Its masks and files are kept, and it can be restored."

    def _restore_view(self, workspace: Workspace, values: Values) -> str:
        takes.set_view_removed(workspace, values[self.take_id], values[self._removed_views], False)
        return f"Restored {values[self._removed_views]}."

    def _line_up(self, workspace: Workspace, values: Values) -> str:
        return "\n".join(outcome.message for outcome in sync_by_sound(workspace, values[self.take_id]))

    def _relink(self, workspace: Workspace, values: Values) -> str:
        relink_view(workspace, self._view_id(workspace, values), typed_path(workspace, values[self._path]))
        return "Relinked."

    def _add_views(self, workspace: Workspace, values: Values) -> str:
        with self._form.given(workspace, values) as (footage, copy):
            takes.add_exos(workspace, values[self.take_id], footage["exo"], copy, values[self._form.fps])
        return "Added."
