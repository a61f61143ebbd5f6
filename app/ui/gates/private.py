"""The gate of a stored project: its own page only and, once it has an account, only with a login."""

import threading

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import get_route_path
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.errors import UserError
from app.ui.api.answers import TRY_AGAIN, answer
from app.ui.gates.login import Login, onwards
from app.workflows.runtime.workspace import Workspace
from app.workflows.team import accounts

LOCAL_HOSTS = ("127.0.0.1", "localhost", "::1")
STARTUP = "/gradio_api/startup-events"
"""Gradio asks for this itself as it starts, with no cookie."""
_DOORS = ("/login", "/logout")


class PrivateGate:
    """`exposed` is for a server that other machines reach. It stays locked even if its last account is removed."""

    def __init__(self, app: ASGIApp, workspace: Workspace, exposed: bool, started: threading.Event) -> None:
        self._app, self._workspace, self._exposed, self._started = app, workspace, exposed, started
        self._login = Login(workspace)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_unframeable(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["X-Frame-Options"] = "SAMEORIGIN"
            await send(message)

        if scope["type"] == "websocket":
            return await send({"type": "websocket.close"})
        refusal = None
        if scope["type"] == "http" and (self._started.is_set() or get_route_path(scope) != STARTUP):
            try:
                refusal = await self._admit(Request(scope, receive))
            except UserError as error:
                refusal = answer({"error": str(error)}, TRY_AGAIN)
        return await (refusal or self._app)(scope, receive, send_unframeable)

    async def _admit(self, request: Request) -> Response | None:
        account, has_accounts = accounts.identify(self._workspace.project, self._login.token(request))
        locked, path = has_accounts or self._exposed, get_route_path(request.scope) or "/"
        # A name that an attacker has pointed at this machine brings no cookie, so with logins any name is safe.
        if not locked and request.url.hostname not in LOCAL_HOSTS:
            return PlainTextResponse(
                "With no account, Crossview answers only on localhost. See `crossview users`.", 403
            )
        if not _from_own_page(request, path):
            return PlainTextResponse("Crossview answers only its own page.", 403)
        if locked and request.method == "POST" and path in _DOORS:
            return await (self._login.enter if path == "/login" else self._login.leave)(request)
        if path in _DOORS and (account or not locked):
            return onwards(request)
        if locked and account is None:
            if path in ("/", *_DOORS):
                return self._login.form(request)
            return answer({"error": "You are not logged in, or your login has ended."}, 401)
        request.state.workspace = self._workspace.acting_as(*account) if account else self._workspace
        return None


def _from_own_page(request: Request, path: str) -> bool:
    """Browsers say where a request comes from; over plain HTTP beyond localhost, only with `Origin`."""
    headers = request.headers
    if headers.get("sec-fetch-dest") == "document" and (path == "/" or (path in _DOORS and request.method == "GET")):
        return True
    if site := headers.get("sec-fetch-site"):
        return site in ("same-origin", "none")
    own = headers.get("host"), headers.get("x-forwarded-host")
    return "origin" not in headers or headers["origin"].partition("://")[2] in own
