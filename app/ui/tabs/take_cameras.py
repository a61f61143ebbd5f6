"""The fields that show, import, estimate and remove a take's cameras."""

from pathlib import Path
from typing import Any

import gradio as gr

from app.errors import UserError
from app.ui.tabs.feedback import notice
from app.ui.tabs.take_form import Action, Values
from app.workflows.geometry import calibration, estimates, status_of
from app.workflows.runtime.workspace import Workspace

_HINT = "A calibration.json, or Ego-Exo4D's camera_pose file or gopro_calibs.csv"


class TakeCameras:
    def __init__(self, take_id: gr.Number) -> None:
        self._take_id = take_id
        with gr.Accordion("Calibration", open=False):
            self.status = gr.HTML(elem_id="cameras-status")
            self._files = gr.File(label=_HINT, file_count="multiple", height=190, elem_id="calibration-files")
            with gr.Row():
                use, estimate, remove = (
                    gr.Button(text, size="md", min_width=120)
                    for text in ("Use these files", "Estimate from the videos", "Remove calibration")
                )
        self.actions: list[tuple[list[Any], Action, set[Any], list[Any]]] = [
            ([use.click], self._calibrate, {self._files}, [self._files]),
            ([estimate.click], self._estimate, set(), []),
            ([remove.click], self._remove, set(), []),
        ]

    def show(self, workspace: Workspace, take_id: int) -> Values:
        return {self.status: notice(*status_of(workspace, take_id).lines)}

    def _calibrate(self, workspace: Workspace, values: Values) -> str:
        if not (files := [Path(name) for name in values[self._files] or ()]):
            raise UserError("Choose a calibration's files first.")
        notes = calibration.calibrate(workspace, values[self._take_id], files)
        for file in files:
            file.unlink(missing_ok=True)
        return "\n".join(["The calibration is saved.", *notes])

    def _estimate(self, workspace: Workspace, values: Values) -> str:
        job = estimates.start_anew(workspace, values[self._take_id])
        job.followed = True
        job.wait()
        return "Cancelled." if job.cancelled else job.result

    def _remove(self, workspace: Workspace, values: Values) -> str:
        calibration.remove_calibration(workspace, values[self._take_id])
        return "Removed."
