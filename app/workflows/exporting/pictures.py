"""Writes the frames that go with exported masks, as they were shown and with no metadata."""

from pathlib import Path

import cv2

from app.media import Clip
from app.media.metadata import bare_picture, write_bare_video
from app.media.picture import is_plain, shrink
from app.project import View
from app.workflows.exporting.selection import Selection

_FORMATS = {".jpg": "JPEG", ".png": "PNG"}


def suffix_for(clip: Clip, frame: int) -> str:
    return ".png" if clip.kind != "video" and clip.file_of(frame).suffix.lower() == ".png" else ".jpg"


def frame_rate(clip: Clip) -> float:
    """Return the rate at which frame N is at N / rate seconds, as nearly as any does."""
    if clip.kind == "video" and clip.times[-1] > 0:
        return round(float(clip.frames[-1] / clip.times[-1]), 6)
    return round(1 / clip.tick_seconds, 6) if clip.kind != "video" else 30.0


def write_frame(selection: Selection, view: View, frame: int, path: Path, shape: tuple[int, int]) -> None:
    """Write the upright frame at the height and width in `shape`, in the format that `path` ends with."""
    clip = selection.workspace.clip(view)
    if clip.kind != "video" and is_plain(clip.file_of(frame), _FORMATS[path.suffix], shape[::-1]):
        selection.workspace.frames.require_unchanged(clip)
        path.write_bytes(bare_picture(clip.file_of(frame).read_bytes()))
    else:
        pixels = cv2.cvtColor(shrink(selection.workspace.picture(view, frame), shape[::-1]), cv2.COLOR_RGB2BGR)
        path.write_bytes(cv2.imencode(path.suffix, pixels)[1].tobytes())
    selection.summary.pictures += 1
    selection.advance()


def write_video(selection: Selection, view: View, path: Path) -> None:
    """Write the view's video with the same frames, times and sound."""
    clip = selection.workspace.clip(view)
    selection.workspace.frames.require_unchanged(clip)
    write_bare_video(clip.path, path)
