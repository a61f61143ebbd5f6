"""How results and errors reach the page."""

import struct
from collections.abc import Callable, Coroutine, Sequence
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import APIRouter, Body, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from pydantic_core import to_json
from starlette.background import BackgroundTask

from app.errors import UserError
from app.formats.words import counted
from app.project import StorageError
from app.ui.api.caller import Replaced
from model_zoo import ModelError

IdField = Annotated[int, Body(embed=True, ge=0, lt=2**62)]
OptionalIdField = Annotated[int | None, Body(embed=True, ge=0, lt=2**62)]
TimeField = Annotated[float, Body(embed=True, allow_inf_nan=False)]
TextField = Annotated[str, Body(embed=True, max_length=2000)]

# Gradio would otherwise compress each answer, which on localhost only takes time.
UNCOMPRESSED = {"Content-Encoding": "identity", "Cache-Control": "no-store"}
KEPT = UNCOMPRESSED | {"Cache-Control": "private, max-age=600"}
"""For a picture whose address changes with it."""
CONFLICT, TRY_AGAIN = 409, 503
PREFIX = "/crossview/api"
_LONGEST_HEADER = 2800
"""By default, nginx refuses an answer whose headers pass 4 kB."""


def answer(value: Any, status: int = 200) -> Response:
    return Response(to_json(value), status, UNCOMPRESSED, "application/json")


def with_pictures(
    header: dict[str, Any], pictures: dict[Any, bytes], afterwards: BackgroundTask | None = None
) -> Response:
    """Answer with the length of a JSON header, the header, and the JPEGs whose lengths it lists."""
    listed = to_json(header | {"pictures": [(key, len(jpeg)) for key, jpeg in pictures.items()]})
    body = b"".join([struct.pack("<I", len(listed)), listed, *pictures.values()])
    return Response(body, 200, UNCOMPRESSED, "application/octet-stream", afterwards)


def download_headers(name: str, summary: Sequence[str] = ()) -> dict[str, str]:
    """`summary` says what the file holds and what it leaves out. The page shows it."""
    lines = list(summary)
    while len(quote("\n".join(lines))) > _LONGEST_HEADER:
        kept = summary[: max(len(lines) - 2, 0)]
        lines = [*kept, f"And {counted(len(summary) - len(kept), 'more note')}."]
    return UNCOMPRESSED | {"X-Name": quote(name), "X-Summary": quote("\n".join(lines))}


def new_router() -> APIRouter:
    return APIRouter(prefix=PREFIX, route_class=_OwnRoute, include_in_schema=False)


class _OwnRoute(APIRoute):
    """Turns a user's mistake into `{"error": message}`."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_or_explain(request: Request) -> Response:
            try:
                return await handle(request)
            except Replaced as error:
                return answer({"error": str(error)}, CONFLICT)
            except (UserError, ModelError) as error:
                return answer({"error": str(error)}, TRY_AGAIN if isinstance(error, StorageError) else 400)
            except RequestValidationError as error:
                first = error.errors()[0]
                return answer({"error": f"Cannot use that {first['loc'][-1]}: {first['msg']}."}, 400)

        return handle_or_explain
