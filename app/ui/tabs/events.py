"""What the events of Gradio's components are given."""

from typing import Any

import gradio as gr

from app.workflows.runtime.workspace import Workspace

Values = dict[Any, Any]
"""By component."""


def workspace_of(request: gr.Request) -> Workspace:
    """Return the workspace that acts for whoever set off an event."""
    return request.request.state.workspace
