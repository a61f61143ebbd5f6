"""Loads SAM 2.1's video model beside the segmenter, whose encoder and decoder it shares."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, cast

import torch
from transformers import Sam2VideoModel

from model_zoo import sam
from model_zoo.arrays import Image
from model_zoo.runtime import pretrained
from model_zoo.runtime.device_guard import using
from model_zoo.runtime.linears import pack_linears
from model_zoo.tracking.frames import Frame
from model_zoo.tracking.looks import Looker
from model_zoo.tracking.memory import MemoryNetwork
from model_zoo.tracking.rounds import together
from model_zoo.tracking.sam_track import SamTrack
from model_zoo.tracking.tracker import Track, TrackedMask, Tracker


class SamTracker(Tracker):
    def __init__(self, segmenter: sam.Segmenter, video_model: Any) -> None:
        self.name = segmenter.name
        self._segmenter = segmenter
        self._looker = Looker(segmenter, MemoryNetwork(video_model))

    def step_each(self, tracks: Sequence[Track], frames: Sequence[Frame]) -> list[TrackedMask]:
        steps = [cast(SamTrack, track).follow(frame) for track, frame in zip(tracks, frames, strict=True)]
        return together(self._looker, steps)

    def _encode(self, image: Image) -> Frame:
        return Frame(image)

    def _new_track(self) -> SamTrack:
        return SamTrack(self._looker)


def load(checkpoint: str | Path | None = None, device: str | None = None) -> SamTracker:
    segmenter = sam.load(checkpoint, device)
    # In float32 on the CPU the file is only mapped, so the parts that the segmenter has are never read again.
    model = pretrained.load(Sam2VideoModel, segmenter.name, "SAM 2.1 for video", torch.device("cpu"), torch.float32)
    del model.vision_encoder, model.prompt_encoder, model.mask_decoder
    with using(segmenter.device, "SAM 2.1"):
        pack_linears(model.to(segmenter.device, segmenter.model.dtype))
        return SamTracker(segmenter, model)
