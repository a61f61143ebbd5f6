"""Turns a video into rows that say what is being worked on, and not where it is in the picture."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from model_zoo import catalog
from model_zoo.arrays import Image
from model_zoo.describer.siglip import SiglipEncoder, whole
from model_zoo.encoders import PatchEncoder, RegionEncoder
from model_zoo.imitation.detector import Features, Video
from model_zoo.imitation.encoding.camera import Camera, camera_of
from model_zoo.imitation.encoding.scenes import encode_scenes
from model_zoo.imitation.encoding.watchers import watch_fixed, watch_moving
from model_zoo.imitation.timeline import Box
from model_zoo.imitation.vectors import unit
from model_zoo.kinds import AUTO
from model_zoo.registry import PATCH_ENCODERS
from model_zoo.runtime import pretrained
from model_zoo.runtime.devices import fast_dtype, pick_device
from model_zoo.sam.encoder import resize

_VERSION = 3
"""Rises whenever `encode` would give something else."""
_RATE = 2
_FEWEST_ROWS, _MOST_ROWS = 24, 360
_SLOWEST_RATE = 0.2
"""Rows a second. Between these the number of rows, and so the networks' time, is the same for any length."""
_TICK = 0.1
_LONE_TICK = 0.25
"""Seconds. Past `_MOST_ROWS`, movement is only sampled, by one tick a row."""
_SURVEYED = 12
_SURVEY_SIDE = 480
_DETAIL = 1.3
"""Frames are read with so many pixels of the work for each that the networks take, as a crop is seldom cut evenly."""
_PATCHES_A_SIDE = 16
_LOOK_WEIGHT = 0.5
"""DINOv2 varies more than SigLIP, and more with the room."""


class VideoEncoder:
    def __init__(self, patches: PatchEncoder, meanings: RegionEncoder, name: str) -> None:
        self._patches, self._meanings = patches, meanings
        self.name = name
        self.encoding = f"{name} {_VERSION}"

    def encode(self, video: Video) -> Features:
        """Return these arrays.

        For each row: `boxes`, a `Box` around the work; `meanings` and `looks`, SigLIP's embedding and DINOv2's class
        token of that box; and `rows`, both side by side. All but the boxes are unit vectors.
        Besides: `fixed`, whether the camera stands still; `movement`, as `watchers` measures it, at evenly spaced
        times; and from a fixed camera, `scenes`.
        """
        camera = camera_of(video.frames(_middles(video.duration, _SURVEYED).tolist(), _SURVEY_SIDE))
        watch = watch_fixed if camera.fixed else watch_moving
        boxes, movements, meanings, looks = [], [], [], []
        for row in watch(camera, _bursts(video, self._frame_side(camera))):
            work = crop(row.picture, row.box)
            boxes.append(row.box)
            movements.append(row.movement)
            meanings.append(self._meaning(work))
            looks.append(self._look(work))
        arrays = {
            "rows": unit(np.hstack([meanings, _LOOK_WEIGHT * np.array(looks)])),
            "boxes": np.array(boxes, np.float32),
            "meanings": np.array(meanings),
            "looks": np.array(looks),
            "fixed": np.array(camera.fixed),
            "movement": np.concatenate(movements, dtype=np.float32),
        }
        if camera.fixed:
            arrays["scenes"] = encode_scenes(video, self._patches)
        return Features(video.duration, arrays)

    def _frame_side(self, camera: Camera) -> int:
        """The smaller the work, the more of a large frame's resolution is needed."""
        share = camera.work_side if camera.fixed else max(np.subtract(camera.hands[2:], camera.hands[:2]))
        sides = camera.usual.shape[:2]
        return round(_DETAIL * _PATCHES_A_SIDE * self._patches.patch / share * max(sides) / min(sides))

    def _meaning(self, work: Image) -> NDArray[np.float32]:
        side = self._meanings.side
        return self._meanings.embed(resize(work, side, side), np.full((side, side), 255, np.uint8))

    def _look(self, work: Image) -> NDArray[np.float32]:
        side = _PATCHES_A_SIDE * self._patches.patch
        return unit(self._patches.tokens(resize(work, side, side)[None])[0, 0]).astype(np.float32)


def crop(frame: Image, box: Box) -> Image:
    height, width = frame.shape[:2]
    left, top, right, bottom = box
    return frame[int(top * height) : int(np.ceil(bottom * height)), int(left * width) : int(np.ceil(right * width))]


def load(device: str | None) -> VideoEncoder:
    chosen = pick_device(device)
    vision = pretrained.move(whole(catalog.STEP_NAMER).vision_model, catalog.STEP_NAMER, chosen, fast_dtype(chosen))
    patches = PATCH_ENCODERS.spec(AUTO, catalog.FRAME_ENCODER, device).load()
    return VideoEncoder(patches, SiglipEncoder(vision), f"{catalog.FRAME_ENCODER}, {catalog.STEP_NAMER}")


def _bursts(video: Video, max_side: int) -> Iterator[list[Image]]:
    """Yield the frames of each row, which are a tick apart."""
    wanted = video.duration * _RATE
    count = round(max(np.clip(wanted, _FEWEST_ROWS, _MOST_ROWS), video.duration * _SLOWEST_RATE))
    span = video.duration / count
    ticks = max(round(span / _TICK), 1)
    offsets = np.linspace(-span / 2, span / 2, ticks + 1) if wanted <= _MOST_ROWS else np.array([0, _LONE_TICK])
    # Rounding must not put a burst's first frame before the last one's last.
    times = np.maximum.accumulate(np.add.outer(_middles(video.duration, count), offsets).ravel().clip(0))
    frames = video.frames(times.tolist(), max_side)
    while burst := list(islice(frames, len(offsets))):
        yield burst


def _middles(duration: float, count: int) -> NDArray[np.float64]:
    return (np.arange(count) + 0.5) * duration / count
