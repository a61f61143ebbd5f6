"""What an export says of a view, so that it imports back."""

from contextlib import suppress

from app.errors import UserError
from app.formats.manifest import ViewInfo
from app.project import View
from app.workflows.exporting.pictures import frame_rate
from app.workflows.exporting.selection import Selection
from app.workflows.geometry.calibration import exported_camera
from app.workflows.takes.identity import fingerprint


def view_info(selection: Selection, view: View) -> ViewInfo:
    clip = selection.workspace.clip(view)
    info = ViewInfo(name=view.name, role=view.role, offset=view.offset, source=view.path.name)
    with suppress(OSError, UserError):
        info.fingerprint = fingerprint(view.path)
    if clip.kind != "picture":
        info.fps = frame_rate(clip)
    info.camera = exported_camera(selection.reader, view)
    return info
