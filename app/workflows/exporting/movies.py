"""One side-by-side MP4 for each take."""

from pathlib import Path

from app.errors import UserError
from app.formats.names import distinct, file_name
from app.project import Mark
from app.workflows.exporting.selection import Selection
from app.workflows.runtime.output import Output
from app.workflows.viewer.movie import export_movie


def write_movie(selection: Selection, path: Path) -> None:
    if len(selection.takes) > 1:
        raise UserError(f"{path.name} can hold one take, not {len(selection.takes)}. Choose one, or give a folder.")
    _write(selection, 0, path)


def write_movies(selection: Selection, output: Output, _: bool) -> None:
    for position, name in enumerate(distinct(file_name(take.name) for take in selection.takes)):
        _write(selection, position, output.path(f"{name}.mp4"))


def _write(selection: Selection, position: int, path: Path) -> None:
    take, count = selection.takes[position], len(selection.takes)

    def progress(done: float, total: float) -> None:
        selection.progress(position + done / total, count)

    export_movie(selection.workspace, take.id, path, Mark.SUGGESTED in selection.marks, progress)
    shown = {Mark.ACCEPTED, Mark.SUGGESTED, Mark.DOUBTFUL}.intersection(selection.marks)
    tracks = selection.reader.marks(take.id).values()
    selection.summary.masks += sum(int((marks == mark).sum()) for _, marks in tracks for mark in shown)
