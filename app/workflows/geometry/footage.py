"""Reads what moves before a take's fixed cameras: a few hundred small pictures of each, however long the take is."""

from itertools import pairwise

import cv2
import numpy as np

from app.media import Clip
from app.project import View
from app.workflows.geometry.sightings import spread
from app.workflows.runtime.progress import Progress
from app.workflows.runtime.workspace import Workspace
from model_zoo.geometry.estimation.movement import SIDE, Grey, Movement, change_between, stands_still
from model_zoo.geometry.estimation.survey import Survey
from model_zoo.geometry.vectors import Floats
from model_zoo.runtime.priority import give_way

_INTERVAL = 0.2
"""Seconds between moments."""
_BURSTS, _BURST = 12, 18
"""A long take is read in so many runs of so many moments, since each seek costs as much as many frames."""
_STILLNESS_CHECKS = 12
_SCENE_SIDE = 640


def survey_of(workspace: Workspace, views: list[View], progress: Progress) -> Survey:
    """Take two or more videos. Those whose camera moves are left out."""
    bursts, movements, scenes = _bursts(workspace, views), {}, {}
    for done, view in enumerate(views):
        progress(done, len(views) + 1)
        pictures = [[_picture_at(workspace, view, time) for time in burst] for burst in bursts]
        recorded = [picture for burst in pictures for picture in burst if picture is not None]
        if len(recorded) > 1 and stands_still(spread(recorded, _STILLNESS_CHECKS)):
            movements[view.id] = Movement.of_changes((view.width, view.height), _changes(pictures, recorded[0]))
            clip = workspace.clip(view)
            scenes[view.id] = _grey(workspace, clip, _middle_frame(clip), _SCENE_SIDE)
    return Survey(movements, scenes)


def _bursts(workspace: Workspace, views: list[View]) -> list[Floats]:
    """Return times, within the stretch in which two or more views were recording."""
    clips = [workspace.clip(view) for view in views]
    start = sorted(clip.times[0] + view.offset for view, clip in zip(views, clips, strict=True))[1]
    end = sorted(clip.times[-1] + view.offset for view, clip in zip(views, clips, strict=True))[-2]
    interval = max(_INTERVAL, float(np.median([clip.interval for clip in clips])))
    times = np.arange(start, end, interval)
    if len(times) <= _BURSTS * _BURST:
        return [times]
    return [times[first : first + _BURST] for first in spread(range(len(times) - _BURST + 1), _BURSTS)]


def _changes(bursts: list[list[Grey | None]], like: Grey) -> np.ndarray:
    unknown = change_between(like, like) * np.nan
    pairs = (pair for burst in bursts for pair in pairwise(burst))
    return np.array([unknown if a is None or b is None else change_between(a, b) for a, b in pairs])


def _middle_frame(clip: Clip) -> int:
    middle = int(clip.frames[len(clip.frames) // 2])
    return clip.keyframe_before(middle) if clip.kind == "video" else middle


def _picture_at(workspace: Workspace, view: View, time: float) -> Grey | None:
    give_way()
    frame = workspace.frame_at(view, time)
    return None if frame is None else _grey(workspace, workspace.clip(view), frame, SIDE)


def _grey(workspace: Workspace, clip: Clip, frame: int, side: int) -> Grey:
    clip, frame = workspace.frames.reduced(clip, frame) or (clip, frame)
    picture = workspace.frames.read(clip, frame, side, lane="geometry")
    return np.asarray(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), np.uint8)
