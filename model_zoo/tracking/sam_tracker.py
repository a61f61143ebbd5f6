"""Loads SAM 2.1's video model beside the segmenter, whose encoder, decoder and encodings it shares."""

from pathlib import Path
from typing import Any

import torch
from transformers import Sam2VideoModel

from model_zoo import sam
from model_zoo.arrays import Image
from model_zoo.runtime import pretrained
from model_zoo.runtime.cache import Cache, content_key
from model_zoo.runtime.device_guard import device_cache, using
from model_zoo.sam.decoder import Decoder
from model_zoo.sam.encoder import Features
from model_zoo.tracking.memory import MemoryNetwork
from model_zoo.tracking.sam_track import Frame, SamTrack
from model_zoo.tracking.tracker import Tracker

CACHED_BYTES = 160 << 20


class SamTracker(Tracker):
    def __init__(self, segmenter: sam.Segmenter, video_model: Any) -> None:
        self.name = segmenter.name
        self._segmenter = segmenter
        self._decoder = Decoder(segmenter.model)
        self._network = MemoryNetwork(video_model)
        # Apart from the segmenter's, so that a long video does not push out the frames that a person is clicking on.
        self._encodings: Cache[Features] = device_cache(CACHED_BYTES)

    def _encode(self, image: Image) -> Frame:
        encode = self._segmenter.encode if self._segmenter.is_prepared(image) else self._segmenter.encoder
        return Frame(self._encodings.get(content_key(image), lambda: encode(image)), image.shape[:2])

    def _new_track(self) -> SamTrack:
        return SamTrack(self._network, self._decoder)


def load(checkpoint: str | Path | None = None, device: str | None = None) -> SamTracker:
    segmenter = sam.load(checkpoint, device)
    # In float32 on the CPU the file is only mapped, so the parts that the segmenter has are never read again.
    model = pretrained.load(Sam2VideoModel, segmenter.name, "SAM 2.1 for video", torch.device("cpu"), torch.float32)
    del model.vision_encoder, model.prompt_encoder, model.mask_decoder
    with using(segmenter.device, "SAM 2.1"):
        return SamTracker(segmenter, model.to(segmenter.device, segmenter.model.dtype))
