"""Serves the page: of a stored project, or as a public demo."""

import shlex
import threading
from functools import partial
from typing import TYPE_CHECKING, Any

import gradio as gr
from starlette.middleware import Middleware
from starlette.routing import Route

from app.errors import UserError
from app.ui import api, assets, endpoints, manual, page
from app.ui.gates.private import LOCAL_HOSTS, PrivateGate
from app.ui.gates.public import PublicGate
from app.workflows.demo.visitors import Visitors
from app.workflows.runtime.models import Models
from app.workflows.runtime.workspace import Workspace
from app.workflows.team import accounts

if TYPE_CHECKING:
    from app.ui.zerogpu import ZeroGpu

MAX_UPLOAD = "100gb"
_DEMO_QUEUE = 32


def require_safe(workspace: Workspace, host: str) -> None:
    if host not in LOCAL_HOSTS and not accounts.names(workspace.project):
        raise UserError(
            f"This project has no account, so on {host} anyone could read and change it. "
            f"Add one first: crossview users add NAME --project {shlex.quote(str(workspace.project.folder))}"
        )


def launch(workspace: Workspace, host: str = "127.0.0.1", port: int | None = None, root_path: str = "") -> gr.Blocks:
    """Start serving on another thread. The result has `local_url` and `close`."""
    require_safe(workspace, host)
    with page.build(page.TABS, root_path) as blocks:
        endpoints.add(workspace, lambda: workspace.models)
    blocks.queue(default_concurrency_limit=8)
    return _listen(
        blocks,
        partial(PrivateGate, workspace=workspace, exposed=host not in LOCAL_HOSTS),
        host,
        port,
        root_path,
        max_file_size=MAX_UPLOAD,
    )


def launch_demo(
    visitors: Visitors,
    host: str = "127.0.0.1",
    port: int | None = None,
    root_path: str = "",
    gpu: "ZeroGpu | None" = None,
) -> gr.Blocks:
    """The tabs that train, load checkpoints or read the server's paths are never built."""
    workspace = visitors.host

    def models() -> Models:
        visitors.require_ready()
        return gpu.models_for_events(workspace.project, workspace.jobs, workspace.models) if gpu else workspace.models

    with page.build(page.DEMO_TABS, root_path) as blocks:
        endpoints.add(workspace, models, visitors.inbox.using, visitors.limits)
        if gpu:
            gpu.add_relay()
    blocks.queue(max_size=_DEMO_QUEUE)
    limits = {"max_file_size": visitors.limits.upload_bytes, "state_session_capacity": 2 * visitors.limits.visitors}
    return _listen(blocks, partial(PublicGate, visitors=visitors), host, port, root_path, **limits)


def _listen(blocks: gr.Blocks, gate: Any, host: str, port: int | None, root_path: str, **options: Any) -> gr.Blocks:
    started = threading.Event()
    try:
        blocks.launch(
            server_name=f"[{host}]" if ":" in host else host,
            server_port=port,
            root_path=root_path,
            app_kwargs={
                "routes": [*assets.routes(), *api.routes(), Route("/crossview/manual/{name:path}", manual.show)],
                "middleware": [Middleware(partial(gate, started=started))],
            },
            prevent_thread_lock=True,
            quiet=True,
            share=False,
            ssr_mode=False,
            mcp_server=False,
            enable_monitoring=False,
            run_history=False,
            pwa=False,
            **page.look(root_path),
            **options,
        )
    except OSError as error:
        raise UserError(f"Cannot listen on {host}, port {port or 7860}: choose a free one with --port.") from error
    started.set()
    return blocks
