"""Gives the views that an export of Crossview's own lists their footage."""

import shutil
from pathlib import Path

from app.errors import UserError
from app.formats.manifest import ViewInfo
from app.formats.names import file_name
from app.media import probe
from app.media.folder import list_frames
from app.project import View
from app.workflows.geometry.calibration import Calibration
from app.workflows.importing.draft import Draft
from app.workflows.takes import MAX_OFFSET, uploads
from app.workflows.takes.identity import derived_uid


def add_exported_view(draft: Draft, info: ViewInfo, pictures: Path | None) -> None:
    """`pictures` is the exported picture, or the folder of exported frames, if that is there."""
    if abs(info.offset) > MAX_OFFSET:
        raise UserError(f"{draft.source}: the offset of {info.name} is past the limit of {MAX_OFFSET:,} seconds.")
    if pictures:
        draft.require_confined(pictures)
    stored = draft.stored.get(info.name)
    has_grown = bool(stored and pictures and _has_grown(draft, stored, info, pictures))
    path = _footage(draft, info, pictures) if has_grown or not (stored and stored.path.exists()) else None
    if not (view := draft.add_view(info.name, info.role, path, info.fps)):
        raise UserError(f"{draft.source}: {draft.session.tree.missing(info.pictures or info.source)}")
    if path and has_grown:
        view.clip, view.moved = probe(path, 1 / view.clip.tick_seconds), True
    view.offset = info.offset
    if not draft.stored:
        view.role = info.role
    if info.camera:
        draft.calibration = draft.calibration or Calibration(draft.author, is_exported=True)
        draft.calibration.add(view.name, info.camera)


def _has_grown(draft: Draft, stored: View, info: ViewInfo, pictures: Path) -> bool:
    """A view that came from an earlier export has only the frames that were labelled then."""
    clip = draft.session.workspace.clip(stored)
    return clip.kind == "folder" and pictures.is_dir() and _files(info, pictures).keys() > set(clip.frames.tolist())


def _footage(draft: Draft, info: ViewInfo, pictures: Path | None) -> Path | None:
    """The whole footage is better than its labelled frames, but is looked for only if those lack, or if asked."""
    tree, media = draft.session.tree, draft.session.tree.roots[1:]
    whole = tree.recognise(info.source, info.fingerprint) if media or not pictures else None
    if whole:
        draft.require_confined(whole)
    if not pictures or (whole and whole != pictures and whole.is_relative_to(media[0])):
        return whole
    if pictures.is_dir() and info.fps is None:
        return pictures / list_frames(pictures)[1][0]
    return pictures if info.frames is None else _under_own_numbers(draft, info, pictures)


def _files(info: ViewInfo, folder: Path) -> dict[int, str]:
    """Return the name of each of the view's own frames."""
    files = dict(zip(*list_frames(folder), strict=True))
    if info.frames is None:
        return files
    return {info.frames[number]: name for number, name in files.items() if number in info.frames}


def _under_own_numbers(draft: Draft, info: ViewInfo, pictures: Path) -> Path:
    """A frame's number is its file's name, so the project keeps copies of frames that were renumbered."""
    landing = draft.session.landing
    folder = landing / derived_uid(draft.uid, info.name, str(pictures)) / file_name(info.name)
    folder.mkdir(parents=True, exist_ok=True)
    for frame, name in _files(info, pictures).items():
        shutil.copyfile(pictures / name, folder / f"{frame:06}{Path(name).suffix}")
        draft.session.tick()
    uploads.make_durable([probe(folder)], landing)
    return folder
