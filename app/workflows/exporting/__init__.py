"""Writes a project's annotations out in other tools' formats."""

import atexit
import shutil
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from app.errors import UserError
from app.formats.names import file_name
from app.workflows.exporting import coco, davis, egoexo4d, movies, pair_list, replacement, timelines, yolo
from app.workflows.exporting.filters import EVERYTHING, Filter
from app.workflows.exporting.selection import Selection, Summary
from app.workflows.runtime.output import Output, output_file, output_folder, subjects_at
from app.workflows.runtime.progress import Progress, unwatched
from app.workflows.runtime.scratch import scratch
from app.workflows.runtime.workspace import Workspace
from app.workflows.takes.identity import Identity
from model_zoo.runtime.weights import to_path

__all__ = ["FORMATS", "Filter", "Summary", "export", "export_for_download"]

_DOWNLOAD_SECONDS = 3600
"""How long a file waits to be downloaded."""


@dataclass(frozen=True)
class Format:
    label: str
    to_folder: Callable[[Selection, Output, bool], None]
    to_file: Callable[[Selection, Path], None] | None = None
    suffix: str | None = None
    """Of the one file that `to_file` writes."""
    pictures: bool | None = True
    """Whether a folder holds the labelled frames unless the user says otherwise; None if it never does."""
    masks: bool = True
    """Whether it holds the project's masks, and not timelines or predictions."""
    polygons: bool = False
    """Whether polygons can be asked for."""


FORMATS = {
    "coco": Format("COCO", coco.write_coco, coco.write_coco_file, ".json", polygons=True),
    "yolo": Format("YOLO segmentation", yolo.write_yolo, polygons=True),
    "davis": Format("DAVIS", davis.write_davis),
    "png": Format("PNG masks", coco.write_png),
    "egoexo4d": Format("Ego-Exo4D", egoexo4d.write_egoexo4d),
    "challenge": Format("Challenge ground truth", egoexo4d.write_challenge_folder, egoexo4d.write_challenge, ".json"),
    "objectrelator": Format("ObjectRelator pair lists", pair_list.write_pair_lists),
    "mp4": Format("MP4 with overlays", movies.write_movies, movies.write_movie, ".mp4", pictures=None),
    "egome": Format("EgoMe timelines", timelines.write_egome, timelines.write_egome_file, ".json", masks=False),
    "timelines": Format("Timeline reports", timelines.write_reports, pictures=None, masks=False),
}


def export(
    workspace: Workspace,
    out: Path,
    format: str,
    takes: Sequence[int] | None = None,
    suggestions: bool = False,
    pictures: bool | None = None,
    progress: Progress = unwatched,
    run: str | None = None,
    *,
    partial: bool = False,
    replace: bool = False,
    polygons: bool = False,
    only: Filter = EVERYTHING,
) -> Summary:
    """Write the takes with these ids, or all. `out` is a folder, a .zip or, where the format has one, a single file.

    With `partial`, a trainer also gets the frames in which an object is only suggested or has no class.
    With `replace`, an earlier export at `out` may lose the takes that this one lacks.
    """
    chosen = _format(format) if run is None else _submission(format, run)
    out = to_path(out)
    is_one_file = out.suffix.lower() in (".json", ".mp4") and not out.is_dir()
    if is_one_file and out.suffix.lower() != chosen.suffix:
        raise UserError(f"{format} cannot be written as {out.name}. Give a folder, or a name that ends in .zip.")
    if pictures and (is_one_file or chosen.pictures is None):
        raise UserError(f"{out.name if is_one_file else format} cannot hold pictures.")
    if polygons and not chosen.polygons:
        raise UserError(f"{format} cannot hold polygons. COCO and YOLO can.")
    if only.classes and (not chosen.masks or chosen.pictures is None):
        raise UserError(f"{'A run' if run else format} cannot be limited to some classes.")
    identity = Identity(workspace.project)
    summary = Summary(out.absolute())
    with workspace.project.read() as reader:
        selected = reader.takes() if takes is None else [reader.take(take_id) for take_id in dict.fromkeys(takes)]
        if not selected:
            raise UserError(f"The project in {workspace.project.folder} has no takes to export.")
        if removed := next((take for take in selected if take.removed), None):
            raise UserError(f"{removed.name} was removed from the project. Restore it to export it.")
        selected, choices = only.of_takes(reader, selected), (partial, polygons, only.classes)
        selection = Selection(workspace, reader, identity, selected, suggestions, progress, summary, *choices)
        if chosen.masks:
            summary.notes += selection.omissions(is_all=takes is None)
        with_pictures = bool(chosen.pictures if pictures is None else pictures) and not is_one_file
        if with_pictures and chosen.masks:
            selection.require_footage()
        kind, subjects = format if run is None else "submission", replacement.subjects_of(selection)
        dropped = replacement.require_no_loss(selection, subjects_at(out, kind), replace, bool(only.classes))
        if is_one_file and chosen.to_file:
            with output_file(out, subjects) as path:
                chosen.to_file(selection, path)
        else:
            with output_folder(out, kind, subjects, replacement.footage_in(selection, out)) as output:
                chosen.to_folder(selection, output, with_pictures)
    summary.notes += dropped
    return summary


def export_for_download(
    workspace: Workspace,
    format: str,
    takes: Sequence[int] | None = None,
    suggestions: bool = False,
    pictures: bool = False,
    progress: Progress = unwatched,
    *,
    partial: bool = False,
    polygons: bool = False,
    only: Filter = EVERYTHING,
) -> Summary:
    """Write one file, named for its contents, to `Summary.path` in the system's temporary folder."""
    is_one_take = takes is not None and len(takes) == 1
    with workspace.project.read() as reader:
        name = reader.take(takes[0]).name if takes and is_one_take else workspace.project.folder.name
    suffix = _format(format).suffix
    if pictures or suffix is None or (suffix == ".mp4" and not is_one_take):
        suffix = ".zip"
    downloads = _downloads()
    for old in downloads.iterdir():
        if time.time() - old.stat().st_mtime > _DOWNLOAD_SECONDS:
            shutil.rmtree(old, ignore_errors=True)
    out = Path(tempfile.mkdtemp(dir=downloads), f"{file_name(name)}-{format}{suffix}")
    return export(
        workspace, out, format, takes, suggestions, pictures, progress, partial=partial, polygons=polygons, only=only
    )


def _submission(format: str, run: str) -> Format:
    from app.workflows.exporting.submissions import write_submission

    def to_file(selection: Selection, path: Path) -> None:
        write_submission(selection, run, path)

    def to_folder(selection: Selection, output: Output, _: bool) -> None:
        to_file(selection, output.path("submission.json"))

    if format != "challenge":
        raise UserError(
            f"A run can be exported only as challenge, not as {format}. The Evaluate tab writes CSV and HTML."
        )
    return Format("", to_folder, to_file, ".json", pictures=None, masks=False)


def _format(name: str) -> Format:
    if name not in FORMATS:
        raise UserError(f"There is no format {name}. Choose from {', '.join(FORMATS)}.")
    return FORMATS[name]


@cache
def _downloads() -> Path:
    """It is removed when the process ends or, if that is killed, by the next."""
    stack = ExitStack()
    atexit.register(stack.close)
    return stack.enter_context(scratch(Path(tempfile.gettempdir()), "crossview-downloads-", mode=0o700))
