"""The demo's gate. It lists what is open, so that whatever else Gradio serves, its file route above all, is shut."""

import json
import re
import threading
from contextlib import AsyncExitStack
from dataclasses import replace
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import get_route_path
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.errors import UserError
from app.ui.api.answers import PREFIX, TRY_AGAIN, answer
from app.ui.api.files import save
from app.ui.gates.private import STARTUP
from app.workflows.demo.limits import Busy
from app.workflows.demo.visitors import Need, Visitors

_UPLOAD = "/gradio_api/upload"
_OPEN = re.compile(
    r"/(|config|theme\.css|favicon\.ico|manifest\.json|robots\.txt|(assets|static|crossview/(static|plotly|manual))/.+"
    r"|gradio_api/(info|app_id|cancel|reset|queue/(join|data)|heartbeat/[\w-]+|call/[\w/-]+))"
)
_ROUTES = {
    Need(): """project takes take moment expected history rest tracks watch cancel dismiss matchers
        values values/history queue overlap classes/list sheet/index sheet/columns sheet/crops
        imitation/find imitation/open imitation/moment imitation/videos imitation/remove procedure/open
        review/runs review/cases review/overview review/picture review/candidates review/delete review/timelines
        review/sample grid/page grid/objects grid/places grid/counts comments/list""",
    Need(costly=True): """prepare zoom grid/odd compare matcher export review/heat review/export
        imitation/export imitation/outlines procedure/paste procedure/export procedure/name""",
    Need(disk=True, costly=True): """edit classes/add imitation/edit imitation/realign review/edit grid/edit
        comments/add comments/resolve comments/delete""",
    Need(disk=True, costly=True, long_job=True): """propagate review/predict review/analyse
        imitation/analyse procedure/find procedure/save""",
    Need(disk=True, upload_bytes=1): "upload review/import procedure/read",
    Need(disk=True, costly=True, long_job=True, upload_bytes=1): "imitation/create",
}
_NEEDS = {route: need for need, routes in _ROUTES.items() for route in routes.split()}


class PublicGate:
    """The secret comes in a header, not a cookie: browsers keep cookies from a page inside another site's frame."""

    def __init__(self, app: ASGIApp, visitors: Visitors, started: threading.Event) -> None:
        self._app, self._visitors, self._started = app, visitors, started

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "websocket":
            return await send({"type": "websocket.close"})
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        async with AsyncExitStack() as afterwards, AsyncExitStack() as held:

            async def release_and_send(message: Message) -> None:
                # In this order, or the visitor's next request could find its place still taken.
                await held.aclose()
                await send(message)

            try:
                answering, receive = await self._admit(scope, receive, held, afterwards)
            except UserError as error:
                answering = answer({"error": str(error)}, TRY_AGAIN if isinstance(error, Busy) else 400)
            except HTTPException as error:
                answering = answer({"error": error.detail}, error.status_code)
            return await answering(scope, receive, release_and_send)

    async def _admit(
        self, scope: Scope, receive: Receive, held: AsyncExitStack, afterwards: AsyncExitStack
    ) -> tuple[ASGIApp, Receive]:
        path, limits = get_route_path(scope) or "/", self._visitors.limits
        need = _NEEDS.get(path.removeprefix(f"{PREFIX}/"))
        uploading = path == _UPLOAD or bool(need and need.upload_bytes)
        if not (need or uploading or _OPEN.fullmatch(path) or (path == STARTUP and not self._started.is_set())):
            raise HTTPException(404, "The demo does not offer that.")
        most = limits.upload_bytes if uploading else limits.other_request_bytes
        request = Request(scope, receive := _at_most(receive, most, limits.too_large(most)))
        if (length := int(request.headers.get("content-length", most))) > most:
            raise HTTPException(413, limits.too_large(most))
        if path == _UPLOAD:
            return await self._take_upload(request), receive
        if need is None:
            return self._app, await _without_files(request) if request.method == "POST" else receive
        need = replace(need, upload_bytes=max(length, 1) * uploading)
        # A picture's address cannot carry a header.
        token = request.headers.get("x-visitor") or request.query_params.get("visitor", "")
        request.state.workspace = visit = await run_in_threadpool(self._visitors.enter, token, need)
        if need.holds_a_place:
            held.push_async_callback(run_in_threadpool, self._visitors.release, visit, need)
        afterwards.push_async_callback(run_in_threadpool, self._visitors.leave, visit, need)
        return self._app, receive

    async def _take_upload(self, request: Request) -> Response:
        """In place of Gradio's route, whose cache has no limit and no owners."""
        sender = request.headers.get("x-forwarded-for") or (request.client.host if request.client else "")
        with self._visitors.inbox.receiving(sender) as (handle, folder):
            async with request.form(max_files=1, max_fields=0) as form:
                file: Any = form.get("files")
                if file is None:
                    raise UserError("The upload holds no file.")
                await run_in_threadpool(save, file, folder)
        return answer([handle])


async def _without_files(request: Request) -> Receive:
    """Turn each file of an event into its handle. Gradio would fetch any address that it was given as one."""
    try:
        event = json.loads(await request.body(), object_hook=lambda each: each.get("path", each))
    except (ValueError, RecursionError):
        raise UserError("The request is not JSON.") from None
    messages = [{"type": "http.request", "body": json.dumps(event).encode()}]

    async def receive() -> Message:
        return messages.pop() if messages else await request.receive()

    return receive


def _at_most(receive: Receive, most: int, refusal: str) -> Receive:
    """For a body that does not say how long it is."""
    count = 0

    async def counting() -> Message:
        nonlocal count
        message = await receive()
        if (count := count + len(message.get("body", b""))) > most:
            raise HTTPException(413, refusal)
        return message

    return counting
