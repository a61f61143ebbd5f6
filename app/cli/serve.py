"""`crossview serve`."""

import os
import re
import signal
import sys
import threading
import webbrowser
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Annotated

import typer

from app.cli.options import ProjectOption
from app.errors import UserError
from model_zoo import register_matcher
from model_zoo.runtime import process

Serving = tuple[str, str, Callable[[], None]]
"""The address, what is served there, and what to do each second."""


def serve(
    project: ProjectOption = None,
    host: Annotated[
        str | None, typer.Option(help="By default 127.0.0.1. Any other needs an account or --demo.")
    ] = None,
    port: Annotated[int | None, typer.Option(min=1, max=65535, help="By default, the first free from 7860.")] = None,
    demo: Annotated[
        bool | None, typer.Option(help="Give each visitor a private scratch project. The default on a Space.")
    ] = None,
    root_path: Annotated[
        str, typer.Option(metavar="/PREFIX", envvar="GRADIO_ROOT_PATH", help="Where a proxy puts the page.")
    ] = "",
    allow: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="DIR",
            envvar="CROSSVIEW_ALLOW",
            exists=True,
            file_okay=False,
            resolve_path=True,
            help="A folder, besides the project's, where accounts may read and write; may be repeated.",
        ),
    ] = None,
    matcher: Annotated[
        list[str] | None,
        typer.Option(help="A matcher to use, such as package.module:Class. Any further ones join the menu."),
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open the page, when started from a terminal.")] = True,
) -> None:
    """Open the page. This is the default command."""
    process.for_serving()
    on_a_space = bool(os.environ.get("SPACE_ID"))
    if demo and project:
        raise UserError("A demo never serves a stored project. Leave out --demo or --project.")
    host = host or ("0.0.0.0" if on_a_space else "127.0.0.1")
    root_path = re.sub(r"^(?!/|https?://|$)", "/", root_path.rstrip("/"))
    in_use = next(iter([register_matcher(each) for each in matcher or ()]), None)
    stop = threading.Event()
    with ExitStack() as cleanup:
        if demo or (demo is None and on_a_space and not project):
            url, what, tend = _demo(host, port, root_path, in_use, cleanup)
        else:
            url, what, tend = _stored(project, host, port, root_path, in_use, allow or [])
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: stop.set())
        print(f"Crossview is at {url} {what}", flush=True)
        if browser and sys.stdout.isatty():
            threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
        while not stop.wait(1):
            with suppress(UserError):
                tend()
    # Every change is on disk already, and an orderly exit would wait for whatever model is running.
    os._exit(0)


def _stored(
    folder: Path | None, host: str, port: int | None, root_path: str, matcher: str | None, allowed: list[Path]
) -> Serving:
    from app.workflows.runtime.model_choices import use_matcher_for_now
    from app.workflows.runtime.workspace import Workspace

    workspace = Workspace(folder)
    workspace.allowed_folders += allowed
    workspace.project.claim_for_serving()
    if matcher:
        use_matcher_for_now(workspace, matcher)

    from app.ui import server
    from app.workflows.demo.samples import add_samples
    from app.workflows.viewer.prefetch import load_models

    server.require_safe(workspace, host)
    add_samples(workspace)
    url = server.launch(workspace, host, port, root_path).local_url
    workspace.project.claim_for_serving(url)
    load_models(workspace)
    return url, f"with the project in {workspace.project.folder}", workspace.notice_other_writers


def _demo(host: str, port: int | None, root_path: str, matcher: str | None, cleanup: ExitStack) -> Serving:
    from app.ui import server, zerogpu
    from app.workflows.demo.host import from_environment, hosting
    from app.workflows.demo.limits import Limits
    from app.workflows.demo.visitors import Visitors
    from app.workflows.runtime.models import Choices

    choices = from_environment("CROSSVIEW_DEMO_MODELS", Choices)
    limits = from_environment("CROSSVIEW_DEMO_LIMITS", Limits)
    if matcher:
        choices = choices.model_copy(update={"matcher": matcher})
    gpu = zerogpu.ZeroGpu(choices) if zerogpu.is_active() else None
    workspace = cleanup.enter_context(hosting(choices, cpu_only=bool(gpu)))
    visitors = Visitors(workspace, limits, gpu.models) if gpu else Visitors(workspace, limits)
    url = server.launch_demo(visitors, host, port, root_path, gpu).local_url
    visitors.start()
    return url, "as a demo. It lets visitors in once the models have prepared the samples.", lambda: None
