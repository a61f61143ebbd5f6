"""Routes that take files in and give files out."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

from fastapi import Body, Form, Response, UploadFile
from fastapi.responses import FileResponse
from starlette.types import Receive, Scope, Send

from app.errors import UserError
from app.formats.names import file_name
from app.ui.api.answers import TextField, answer, download_headers, new_router
from app.ui.api.caller import CallerWorkspace, probe_for
from app.workflows.exporting import export_for_download
from app.workflows.runtime.ids import Id
from app.workflows.runtime.scratch import remove, scratch
from app.workflows.runtime.workspace import Workspace
from app.workflows.takes import create_take
from app.workflows.takes.uploads import known_by_name

router = new_router()


class _SentOnce(FileResponse):
    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await super().__call__(scope, receive, send)
        finally:
            remove(Path(self.path).parent)


@router.post("/upload")
def upload(
    workspace: CallerWorkspace,
    ego: list[UploadFile] | None = None,
    exos: list[UploadFile] | None = None,
    name: Annotated[str, Form()] = "",
) -> Response:
    egos, probe = ego or [], probe_for(workspace)
    if not (files := egos + (exos or [])):
        raise UserError("A take needs a video or a photo.")
    with on_disk(workspace, files) as paths:
        return answer(create_take(workspace, name, paths[0], paths[1:], copy=True, probe=probe, egos=len(egos)))


@router.post("/export")
def export(
    workspace: CallerWorkspace,
    format: TextField,
    suggestions: Annotated[bool, Body()],
    pictures: Annotated[bool, Body()] = False,
    partial: Annotated[bool, Body()] = False,
    take_ids: Annotated[list[Id] | None, Body()] = None,
) -> Response:
    with workspace.jobs.showing("Exporting") as job:
        summary = export_for_download(workspace, format, take_ids, suggestions, pictures, job.progress, partial=partial)
    if summary.is_empty:
        remove(summary.path.parent)
        raise UserError(" ".join(summary.lines()))
    return _SentOnce(summary.path, headers=download_headers(summary.path.name, summary.lines()))


@contextmanager
def on_disk(workspace: Workspace, files: Sequence[UploadFile]) -> Iterator[list[Path]]:
    with scratch(workspace.project.cache) as folder:
        paths = [save(file, folder / str(index)) for index, file in enumerate(files)]
        with known_by_name(paths):
            yield paths


def save(file: UploadFile, folder: Path) -> Path:
    given = Path(file_name(Path(file.filename or "").stem) + Path(file.filename or "").suffix[:10])
    try:
        folder.mkdir(exist_ok=True)
        with (folder / given).open("wb") as copy:
            shutil.copyfileobj(file.file, copy)
    except (OSError, ValueError) as error:
        raise UserError(f"Cannot keep the upload {given.name!r}: {getattr(error, 'strerror', error)}.") from error
    return folder / given
