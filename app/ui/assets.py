"""The page's scripts and styles, and the tabs that are made of them."""

import json
import os
from pathlib import Path
from typing import Any

import gradio as gr
from starlette.responses import Response
from starlette.routing import Route
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

STATIC = Path(__file__).with_name("static")


class FreshFiles(StaticFiles):
    """Has the browser check its copy on each load, so that an upgrade never runs old scripts."""

    def get_path(self, scope: Scope) -> str:
        """A `Mount` would lose the path behind a proxy that strips its prefix."""
        return os.path.normpath(scope["path_params"]["path"])

    def file_response(self, *args: Any, **kwargs: Any) -> Response:
        response = super().file_response(*args, **kwargs)
        response.headers["Cache-Control"] = "no-cache"
        if str(args[0]).endswith(".js"):
            # Windows' registry often calls them plain text, which browsers refuse as modules.
            response.headers["Content-Type"] = "text/javascript"
        return response


def routes() -> list[Route]:
    return [
        Route("/crossview/static/{path:path}", FreshFiles(directory=STATIC)),
        Route("/crossview/plotly/{path:path}", FreshFiles(packages=[("plotly", "package_data")])),
    ]


def static_address(name: str, root_path: str) -> str:
    """With no `root_path` it is relative, which also suits a proxy that the server was not told of."""
    return f"{root_path or '.'}/crossview/static/{name}"


def scripted_tab(name: str, root_path: str) -> None:
    """Show `static/NAME/tab.html`, and call `start` of the `main.js` beside it."""
    script = json.dumps(static_address(f"{name}/main.js", root_path))
    gr.HTML(
        html_template=(STATIC / name / "tab.html").read_text(encoding="utf-8"),
        js_on_load=f"import(new URL({script}, document.baseURI)).then(m => m.start(element));",
        apply_default_css=False,
        elem_id=name,
        elem_classes="cv-host",
    )
