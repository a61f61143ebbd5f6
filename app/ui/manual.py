"""The manual, served with the page, since that fetches nothing from other hosts."""

import html
import re
from functools import cache
from pathlib import Path
from string import Template

from markdown_it import MarkdownIt
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response

from app.ui.assets import STATIC

_ROOT = Path(__file__).parents[2]
_FIRST = "annotating.md"


@cache
def _pages() -> dict[str, str]:
    files = sorted((_ROOT / "docs").glob("*.md"), key=lambda file: (file.name != _FIRST, file.name))
    named = {f"docs/{file.name}": file for file in files} | {"assets/README.md": _ROOT / "assets/README.md"}
    return {name: file.read_text(encoding="utf-8") for name, file in named.items()}


def show(request: Request) -> Response:
    if (text := _pages().get(name := request.path_params["name"])) is None:
        return PlainTextResponse("The manual has no such page.", 404)
    links = (
        f'<a href="../{other}"{" aria-current=page" * (other == name)}>{_title(own)}</a>'
        for other, own in _pages().items()
    )
    body = re.sub(r"<(h[23])>(.*?)</h", _anchored, MarkdownIt("js-default").render(text))
    page = Template((STATIC / "manual.html").read_text(encoding="utf-8"))
    return HTMLResponse(page.substitute(title=_title(text), links="".join(links), body=body))


def _title(text: str) -> str:
    return html.escape(text.partition("\n")[0].lstrip("# "))


def _anchored(heading: re.Match[str]) -> str:
    """With GitHub's anchors, which the pages' links use."""
    words = re.sub(r"[^\w -]", "", html.unescape(re.sub("<.*?>", "", heading[2])).lower())
    return f'<{heading[1]} id="{words.replace(" ", "-")}">{heading[2]}</h'
