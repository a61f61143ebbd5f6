"""Paths on the server that come from the page."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from gradio.utils import get_upload_folder

from app.errors import UserError
from app.workflows.runtime.workspace import Workspace
from app.workflows.takes.uploads import known_by_name
from model_zoo.runtime.weights import to_path


def typed_path(workspace: Workspace, text: str | None) -> Path:
    """File managers put quotes around a path that they copy."""
    text = (text or "").strip()
    if len(text) > 1 and text[0] == text[-1] and text[0] in "\"'":
        text = text[1:-1]
    if not text or "\0" in text:
        raise UserError("Type or paste a path first.")
    return workspace.require_allowed(to_path(text))


@contextmanager
def uploaded(names: Sequence[str]) -> Iterator[None]:
    """Admit what Gradio's upload route has named, and nothing else. The files are deleted afterwards."""
    files, folder = list(map(Path, names)), Path(get_upload_folder()).resolve()
    if not all("\0" not in str(file) and file.is_file() and file.resolve().is_relative_to(folder) for file in files):
        raise UserError("An upload did not arrive. Choose the files again.")
    try:
        with known_by_name(files):
            yield
    finally:
        for file in files:
            file.unlink(missing_ok=True)
