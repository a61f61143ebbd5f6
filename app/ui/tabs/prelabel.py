"""The Pre-label tab."""

import gradio as gr

from app.workflows.runtime.workspace import Workspace


def build(workspace: Workspace, tab: gr.Tab) -> None:
    pass
