"""Points views at footage that has moved, after checking that it is the same footage."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from app.errors import UserError
from app.media import Clip, probe
from app.media.fingerprint import is_copy
from app.project import View
from app.workflows.runtime.workspace import Workspace
from app.workflows.takes import view_fields


@dataclass(frozen=True)
class Relinked:
    found: int
    problems: list[str]
    """One line for each view that is still missing."""

    def __str__(self) -> str:
        total = self.found + len(self.problems)
        return f"Relinked {self.found:,} of {total:,} missing views." if total else "No view is missing."


def relink_view(workspace: Workspace, view_id: int, path: Path) -> None:
    """A copy or a re-encoding will do, if it has the same size, frames and times and shows the same pictures."""
    workspace.require_admin("relink footage")
    with workspace.project.read() as reader:
        view = reader.view(view_id)
    _store(workspace, {view.id: same_footage(workspace, view, path)})


def relink_folder(workspace: Workspace, folder: Path) -> Relinked:
    """Look for every missing view under `folder`, at the end of its old path: the longest end first."""
    workspace.require_admin("relink footage")
    folder = folder.absolute()
    if not folder.is_dir():
        raise UserError(f"{folder} is not a folder.")
    with workspace.project.read() as reader:
        takes = reader.takes() + reader.takes(removed=True)
        missing = [view for take in takes for view in reader.views(take.id) if not view.path.exists()]
    found, problems = {}, []
    for view in missing:
        try:
            found[view.id] = _search(workspace, view, folder)
        except UserError as error:
            problems.append(str(error))
    _store(workspace, found)
    return Relinked(len(found), problems)


def _search(workspace: Workspace, view: View, folder: Path) -> Clip:
    refusals = []
    for path in filter(Path.exists, _places(view, folder)):
        try:
            clip = same_footage(workspace, view, path)
        except UserError as error:
            refusals.append(error)
            continue
        # Nobody chose this file, and two takes in which nothing moves can look alike.
        if is_copy(workspace.clip(view), clip):
            return clip
        refusals.append(UserError(f"{path} is not an exact copy of {view.path}. If it is right, relink it on its own."))
    raise refusals[0] if refusals else UserError(f"{view.path} was not found under {folder}.")


def _places(view: View, folder: Path) -> Iterator[Path]:
    # The project may have been made on Windows.
    parts = PurePosixPath(str(view.path).replace("\\", "/")).parts
    yield from (folder.joinpath(*parts[start:]) for start in range(1, len(parts)))
    if folder.name == parts[-1]:
        yield folder


def same_footage(workspace: Workspace, view: View, path: Path) -> Clip:
    """Return what to store for the view once its footage is at `path`, or say why that is other footage."""
    stored = workspace.clip(view)
    clip = probe(path, 1 / stored.tick_seconds if stored.kind == "folder" else None)
    if cause := workspace.frames.indexes.difference(stored, clip):
        raise UserError(f"{clip.path} is not the footage of {view.name}: {cause}.")
    # The masks go by the stored numbers, even where those count packets that give no picture.
    return clip if len(clip.frames) == len(stored.frames) else replace(stored, path=clip.path)


def _store(workspace: Workspace, clips: dict[int, Clip]) -> None:
    with workspace.project.write() as writer:
        for view_id, clip in clips.items():
            writer.update_view(view_id, **view_fields(clip))
