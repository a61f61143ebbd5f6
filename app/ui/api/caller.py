"""Whose request it is. The server's gate has put their workspace in its state."""

from typing import Annotated
from urllib.parse import unquote

from fastapi import Depends, Request

from app.errors import UserError
from app.media import Probe, probe
from app.workflows.demo.visit import Visit
from app.workflows.runtime.workspace import Workspace


class Replaced(UserError):
    """The page that asks shows a project, or is of an account, that this address no longer serves."""


async def _workspace(request: Request) -> Workspace:
    if given := request.headers.get("x-project"):
        require_project(unquote(given), request.state.workspace)
    return request.state.workspace


CallerWorkspace = Annotated[Workspace, Depends(_workspace)]


def page_key(workspace: Workspace) -> str:
    """Name the project and the person, so that a page's edits never go to another, or under another's name."""
    return f"{workspace.key}:{workspace.author}"


def lifetime_of(workspace: Workspace) -> str | None:
    """If the caller's project is not kept for good, return what the page says about that."""
    return workspace.limits.lifetime if isinstance(workspace, Visit) else None


def probe_for(workspace: Workspace) -> Probe:
    """Return how to read the caller's uploads. The demo refuses large footage."""
    return workspace.limits.probe if isinstance(workspace, Visit) else probe


def require_project(given: str, workspace: Workspace) -> None:
    if given == page_key(workspace):
        return
    if isinstance(workspace, Visit):
        raise Replaced(
            "This visit to the demo has ended, and its work was deleted: it was left too long, or the demo restarted."
        )
    raise Replaced("Another project or account is now in use at this address.")
