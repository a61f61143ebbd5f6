"""Logging in and out. `gradio_client`'s `auth=` posts to the same address as the form."""

import html
import time
from collections import OrderedDict
from string import Template
from urllib.parse import parse_qsl

import anyio
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from app.ui.assets import STATIC
from app.workflows.runtime.workspace import Workspace
from app.workflows.team import accounts

MOST_TRIES = 10
PAUSE_SECONDS = 300
_LONGEST_FORM = 16 << 10
_REMEMBERED = 10_000
_UNCACHED = {"Cache-Control": "no-store"}


class Login:
    def __init__(self, workspace: Workspace) -> None:
        self._project = workspace.project
        # Browsers share cookies between the ports of a host.
        self._cookie = f"crossview-{workspace.key[:12]}"
        self._page = Template((STATIC / "login.html").read_text(encoding="utf-8"))
        self._tries: OrderedDict[tuple[str, str], tuple[int, float]] = OrderedDict()
        self._hashing = anyio.CapacityLimiter(1)

    def token(self, request: Request) -> str:
        return request.cookies.get(self._cookie, "")

    def form(self, request: Request, message: str = "", name: str = "", status: int = 401) -> Response:
        fields = {"action": f"{_root(request)}login", "message": message, "name": name}
        return HTMLResponse(self._page.substitute({k: html.escape(v) for k, v in fields.items()}), status, _UNCACHED)

    async def enter(self, request: Request) -> Response:
        body = b""
        async for chunk in request.stream():
            if len(body := body + chunk) > _LONGEST_FORM:
                return self.form(request, "That is too long for a name and a password.", status=413)
        fields = dict(parse_qsl(body.decode(errors="replace")))
        name, password = fields.get("username", "")[: 4 * accounts.LONGEST_NAME], fields.get("password", "")
        who = request.client.host if request.client else "", accounts.tidy(name).casefold()
        if not self._may_try(who):
            return self.form(request, f"Too many tries. Wait {PAUSE_SECONDS // 60} minutes.", name, 429)
        token = await anyio.to_thread.run_sync(accounts.log_in, self._project, name, password, limiter=self._hashing)
        if token is None:
            return self.form(request, "The name or the password is wrong.", name)
        self._tries.pop(who, None)
        response = onwards(request)
        secure = "https" in (request.url.scheme, request.headers.get("x-forwarded-proto"))
        response.set_cookie(self._cookie, token, accounts.LOGIN_SECONDS, secure=secure, httponly=True, samesite="lax")
        return response

    async def leave(self, request: Request) -> Response:
        if token := self.token(request):
            await anyio.to_thread.run_sync(accounts.log_out, self._project, token)
        response = onwards(request)
        response.delete_cookie(self._cookie)
        return response

    def _may_try(self, who: tuple[str, str]) -> bool:
        count, last = self._tries.get(who, (0, 0.0))
        count = count if time.monotonic() - last < PAUSE_SECONDS else 0
        if count < MOST_TRIES:
            self._tries[who] = count + 1, time.monotonic()
            self._tries.move_to_end(who)
            if len(self._tries) > _REMEMBERED:
                self._tries.popitem(last=False)
        return count < MOST_TRIES


def _root(request: Request) -> str:
    root = request.scope.get("root_path", "").rstrip("/")
    return f"{root}/" if root else "./"


def onwards(request: Request) -> Response:
    """Not a redirect, which `gradio_client` takes for a failure."""
    link = f'<a href="{html.escape(_root(request))}">Open Crossview</a>'
    # The part of a link that names a take never reaches the server.
    return HTMLResponse(
        f"{link}<script>location.replace(document.links[0].href + location.hash)</script>", 200, _UNCACHED
    )
