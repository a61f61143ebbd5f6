"""The fields that name footage for new views: uploads, or paths on this computer."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import gradio as gr

from app.errors import UserError
from app.workflows.runtime.workspace import Workspace
from app.workflows.takes.uploads import gathered, known_by_name
from model_zoo.runtime.weights import to_path

_FILES, _FOLDERS, _PATHS = "Videos or photos", "Frame folders", "Paths on disk"
Values = dict[Any, Any]
Action = Callable[[Workspace, Values], str]
"""Changes the project, and returns what to tell the user."""


def workspace_of(request: gr.Request) -> Workspace:
    """Return the workspace that acts for whoever set off an event."""
    return request.request.state.workspace


def typed_path(workspace: Workspace, text: str | None) -> Path:
    """File managers put quotes around a path that they copy."""
    text = (text or "").strip()
    if len(text) > 1 and text[0] == text[-1] and text[0] in "\"'":
        text = text[1:-1]
    if not text or "\0" in text:
        raise UserError("Type or paste a path first.")
    return workspace.require_allowed(to_path(text))


class FootageForm:
    """Asks for views of each role. Uploads are copied into the project; paths are referenced."""

    def __init__(self, roles: tuple[str, ...], elem_id: str) -> None:
        self._source = gr.Radio([_FILES, _FOLDERS, _PATHS], value=_FILES, label="From", container=False)
        self._fields: dict[str, dict[str, Any]] = {_FILES: {}, _FOLDERS: {}, _PATHS: {}}
        with gr.Row() as files:
            for role in roles:
                style = _box(f"{elem_id}-{role}-files")
                self._fields[_FILES][role] = gr.File(label=f"{role.title()} views", file_count="multiple", **style)
        with gr.Row(visible=False) as folders:
            for role in roles:
                style = _box(f"{elem_id}-{role}-folder")
                self._fields[_FOLDERS][role] = gr.File(label=f"{role.title()} folder", file_count="directory", **style)
        with gr.Column(visible=False) as paths:
            for role in roles:
                hint = "A video, a photo or a folder of frames. It stays where it is."
                self._fields[_PATHS][role] = gr.Textbox(
                    label=f"{role.title()} paths, one a line", lines=2, placeholder=hint
                )
        self.fps = gr.Number(30, label="Frame numbers a second, for folders", visible=False)
        self.footage = [field for fields in self._fields.values() for field in fields.values()]
        self.inputs = {self._source, self.fps, *self.footage}
        self._source.change(
            lambda source: [
                gr.update(visible=shown) for shown in (*map(source.__eq__, self._fields), source != _FILES)
            ],
            self._source,
            [files, folders, paths, self.fps],
            queue=False,
            show_progress="hidden",
            api_visibility="private",
        )

    @contextmanager
    def given(self, workspace: Workspace, values: Values) -> Iterator[tuple[dict[str, list[Path]], bool]]:
        """Yield each role's footage, and whether to copy it. Uploads are deleted if the block succeeds."""
        source = values[self._source]
        entered: dict[str, Any] = {role: values[field] or [] for role, field in self._fields[source].items()}
        if source == _PATHS:
            lines: dict[str, list[str]] = {role: text.splitlines() if text else [] for role, text in entered.items()}
            named = {role: filter(str.strip, own) for role, own in lines.items()}
            yield {role: [typed_path(workspace, line) for line in own] for role, own in named.items()}, False
            return
        uploads = {role: [*map(Path, own)] for role, own in entered.items()}
        uploaded = [file for files in uploads.values() for file in files]
        with ExitStack() as stack:
            if source == _FOLDERS:
                uploads = {role: own and [stack.enter_context(gathered(own, role))] for role, own in uploads.items()}
            with known_by_name([path for paths in uploads.values() for path in paths]):
                yield uploads, True
        for file in uploaded:
            file.unlink(missing_ok=True)


def _box(elem_id: str) -> dict[str, Any]:
    return {"elem_id": elem_id, "height": 190, "min_width": 160}
