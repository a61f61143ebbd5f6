"""What an export says of a view, so that it imports back."""

from contextlib import suppress

from app.errors import UserError
from app.formats.manifest import ViewInfo
from app.project import View
from app.workflows.exporting.pictures import frame_rate
from app.workflows.runtime.workspace import Workspace
from app.workflows.takes.identity import fingerprint


def view_info(workspace: Workspace, view: View) -> ViewInfo:
    clip = workspace.clip(view)
    info = ViewInfo(name=view.name, role=view.role, offset=view.offset, source=view.path.name)
    with suppress(OSError, UserError):
        info.fingerprint = fingerprint(view.path)
    if clip.kind != "picture":
        info.fps = frame_rate(clip)
    return info
