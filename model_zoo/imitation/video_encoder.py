"""Turns a video into rows that say what is being worked on, and not where it is in the picture."""

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import SiglipModel

from model_zoo import catalog
from model_zoo.arrays import Image
from model_zoo.describer.siglip import SiglipEncoder
from model_zoo.encoders import PatchEncoder, RegionEncoder
from model_zoo.imitation.detector import Features, Video
from model_zoo.imitation.timeline import Box
from model_zoo.imitation.work_area import SMALL_SIDE, WorkFinder
from model_zoo.kinds import AUTO
from model_zoo.registry import PATCH_ENCODERS
from model_zoo.runtime import pretrained
from model_zoo.runtime.devices import fast_dtype, pick_device
from model_zoo.sam.encoder import resize

_VERSION = 1
"""Rises whenever `encode` would give something else."""
_RATE = 2
_FEWEST_ROWS, _MOST_ROWS = 24, 400
_SLOWEST_RATE = 0.2
_SURVEYED = 16
_INSTANT = 0.1
"""Movement is what changes in so many seconds."""
_MAX_SIDE = 1280
_PATCHES_A_SIDE = 16


class VideoEncoder:
    def __init__(self, patches: PatchEncoder, meanings: RegionEncoder, name: str) -> None:
        self._patches, self._meanings = patches, meanings
        self.name = name
        self.encoding = f"{name} {_VERSION}"

    def encode(self, video: Video) -> Features:
        """Return these arrays, each with one entry a row but the last.

        `rows`: unit vectors. `boxes`: a `Box` around the work. `meanings`: SigLIP's unit embedding of that box.
        `fixed`: whether the camera stands still.
        """
        survey = _middles(video.duration, _SURVEYED)
        finder = WorkFinder(list(video.frames(survey.tolist(), SMALL_SIDE)))
        times = row_times(video.duration)
        instant = min(_INSTANT, times[0])
        frames = video.frames(np.add.outer(times, [0, instant]).ravel().tolist(), _MAX_SIDE)
        boxes, meanings, looks = [], [], []
        for frame, later in zip(frames, frames, strict=True):
            boxes.append(finder.follow(finder.reduce(frame), finder.reduce(later)))
            work = crop(frame, boxes[-1])
            meanings.append(self._meaning(work))
            looks.append(self._look(work))
        arrays = {
            "rows": np.hstack([meanings, looks]) / np.float32(np.sqrt(2)),
            "boxes": np.array(boxes, np.float32),
            "meanings": np.array(meanings),
            "fixed": np.array(finder.fixed),
        }
        return Features(video.duration, arrays)

    def _meaning(self, work: Image) -> NDArray[np.float32]:
        side = self._meanings.side
        return self._meanings.embed(resize(work, side, side), np.full((side, side), 255, np.uint8))

    def _look(self, work: Image) -> NDArray[np.float32]:
        side = _PATCHES_A_SIDE * self._patches.patch
        tokens = self._patches.tokens(resize(work, side, side)[None])[0]
        look = np.concatenate([tokens[0], tokens[1:].mean(0)])
        return look / np.linalg.norm(look)


def row_times(duration: float) -> NDArray[np.float64]:
    """Return the second that each row is taken at."""
    count = max(np.clip(duration * _RATE, _FEWEST_ROWS, _MOST_ROWS), duration * _SLOWEST_RATE)
    return _middles(duration, round(count))


def crop(frame: Image, box: Box) -> Image:
    height, width = frame.shape[:2]
    left, top, right, bottom = box
    return frame[int(top * height) : int(np.ceil(bottom * height)), int(left * width) : int(np.ceil(right * width))]


def load(device: str | None) -> VideoEncoder:
    chosen = pick_device(device)
    # In float32 on the CPU the file is only mapped, so the text half is never read.
    siglip = pretrained.load(SiglipModel, catalog.STEP_NAMER, "SigLIP", torch.device("cpu"), torch.float32)
    vision = pretrained.move(siglip.vision_model, catalog.STEP_NAMER, chosen, fast_dtype(chosen))
    patches = PATCH_ENCODERS.spec(AUTO, catalog.FRAME_ENCODER, device).load()
    return VideoEncoder(patches, SiglipEncoder(vision), f"{catalog.FRAME_ENCODER}, {catalog.STEP_NAMER}")


def _middles(duration: float, count: int) -> NDArray[np.float64]:
    return (np.arange(count) + 0.5) * duration / count
