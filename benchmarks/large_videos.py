"""Seeking and the contact sheet with a 1408-pixel ego and four 4K cameras, in seconds of processor time.

The videos are Ego-Exo4D's small ones, enlarged. They are smoother than real 4K, and so quicker to decode.
"""

import os
import shutil
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from app.masks.rle import Crop, crop_to_rle
from app.media import FrameReader, downscaled, probe
from app.media.encoder import write_mp4
from app.project import Annotation, How, Place, State, View
from app.workflows.runtime.workspace import Workspace
from app.workflows.takes import create_take
from app.workflows.viewer import contact_sheet, moments
from app.workflows.viewer.contact_sheet import CropRequest, SheetRequest

SMALL = "videos/people/wheel/takes/cmu_bike08_2/frame_aligned_videos/downscaled/448"
EGO, EXO = "aria01_214-1.mp4", "cam01.mp4"
X264 = {"preset": "ultrafast", "g": "60", "threads": "1"}
SEEKS = (17, 5, 13.5, 8.5, 19, 3.5, 11.2, 15.8)
SECONDS = range(1, 13)
"""One page of the sheet."""


def main(data: Path) -> None:
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        _enlarge(data / SMALL / EGO, folder / EGO, (1408, 1408))
        _enlarge(data / SMALL / EXO, folder / EXO, (3840, 2160))
        exos = [folder / f"exo{number}.mp4" for number in range(4)]
        for exo in exos:
            os.link(folder / EXO, exo)
        with Workspace(folder / "project") as workspace:
            views = _labelled(workspace, create_take(workspace, "large", folder / EGO, exos, copy=False))
        _report("Originals, exact", folder, views, rough=False)
        _report("Originals, in motion", folder, views, rough=True)
        (small := folder / downscaled.FOLDER).mkdir(parents=True)
        for view in views:
            shutil.copy(data / SMALL / (EGO if view.role == "ego" else EXO), small / view.path.name)
        _report("downscaled/448", folder, views, rough=True)


def _report(label: str, folder: Path, views: list[View], rough: bool) -> None:
    with Workspace(folder / "project") as workspace:
        asked = {"take_id": 1, "lead": views[0].id, "sides": {view.id: 480 for view in views}, "rough": rough}
        requests = [moments.MomentRequest.model_validate(asked | {"time": when}) for when in (0, *SEEKS)]
        opening, *seeks = (_seconds(partial(moments.show, workspace, request)) for request in requests)
        print(f"{label}: opening {opening:.2f}, a seek {statistics.median(seeks):.2f}")
        if not rough:
            return
        columns = contact_sheet.columns(workspace, SheetRequest(object_id=1, every=1, numbers=list(SECONDS)))
        wanted = [{"crops": [vars(cell) for cell in column.cells], "side": 100, "rough": True} for column in columns]
        crops = [_seconds(partial(contact_sheet.crops, workspace, CropRequest.model_validate(each))) for each in wanted]
        print(f"  the sheet's first column {crops[0]:.2f}, its page of {len(crops)} {sum(crops):.1f}")


def _enlarge(small: Path, large: Path, size: tuple[int, int]) -> None:
    frames, clip = FrameReader(), probe(small)
    write_mp4(large, (cv2.resize(frames.read(clip, frame), size) for frame in clip.frames.tolist()), size, 30, X264)
    frames.close()


def _labelled(workspace: Workspace, take_id: int) -> list[View]:
    with workspace.project.write() as writer:
        step, views = writer.begin_step(take_id, "benchmark", "set-up", undoable=False), writer.views(take_id)
        object_id = writer.add_object(step, "square")
        for view in views:
            rle = crop_to_rle(Crop(np.ones((80, 80), bool), 700, 700), view.height, view.width)
            mask = Annotation(State.SUGGESTED, rle, How.TRACKED, "benchmark")
            writer.put(step, ((Place(object_id, view.id, 30 * second), mask) for second in SECONDS))
    return views


def _seconds(act: Callable[[], object]) -> float:
    start = time.process_time()
    act()
    return time.process_time() - start
