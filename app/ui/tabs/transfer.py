"""The Import & export tab."""

from functools import partial
from itertools import product

import gradio as gr

from app.ui.tabs.export_form import ExportForm
from app.ui.tabs.import_form import ImportForm
from app.ui.tabs.job_form import QUICK, offer_classes, offer_takes
from app.workflows.runtime.workspace import Workspace


def build(workspace: Workspace, tab: gr.Tab) -> None:
    with gr.Row():
        with gr.Column(elem_classes="admin"):
            importing = ImportForm()
        with gr.Column():
            exporting = ExportForm()
    for event, field in product((tab.select, importing.finished), (importing.take, exporting.takes)):
        event(partial(offer_takes, workspace), field, field, **QUICK)
    for event in (tab.select, importing.finished):
        event(partial(offer_classes, workspace), None, exporting.classes, **QUICK)
