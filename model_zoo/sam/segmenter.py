"""Turns a person's clicks, boxes and strokes into masks."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
import torch
from transformers import Sam2Model

from model_zoo import catalog
from model_zoo.arrays import Image, Mask, check_image, check_mask
from model_zoo.encoders import SamEncoder
from model_zoo.errors import ModelError
from model_zoo.matcher import Candidate
from model_zoo.runtime import pretrained
from model_zoo.runtime.cache import Cache, content_key
from model_zoo.runtime.device_guard import device_cache, on_device
from model_zoo.runtime.devices import Precision, fast_precision, pick_device
from model_zoo.sam import parts, strokes
from model_zoo.sam.crops import Box, Point, in_sight
from model_zoo.sam.decoder import Decoder
from model_zoo.sam.encoder import Encoder, Features
from model_zoo.sam.grids import Points, distinct, enlarge, shrink
from model_zoo.sam.proposer import BOX, CLICK, Proposal, Proposer
from model_zoo.sam.zoomed import Zoomed

MOST_CANDIDATES = 3
SAME_MASK_IOU = 0.85
LEAST_QUALITY = 0.2
"""An alternative of which SAM expects a lower IoU is not offered."""


class Segmenter:
    """Pictures are H x W x 3 uint8, masks H x W bool. It holds no prompts, and is safe to share between threads."""

    def __init__(self, model: Any, name: str, encoder: SamEncoder | None = None) -> None:
        self.name = name
        self.model = model
        self.device = model.device
        self.encoder = encoder or Encoder(model)
        self.side: int = model.prompt_encoder.input_image_size
        self._decoder = Decoder(model)
        self._encodings: Cache[Features] = device_cache(280 << 20)
        self._proposers: Cache[Proposer] = device_cache(100 << 20)

    def prepare(self, image: Image) -> None:
        check_image(image)
        self.proposer(image)

    def is_prepared(self, image: Image) -> bool:
        key = content_key(image)
        return key in self._encodings or key in self._proposers

    def encode(self, image: Image) -> Features:
        check_image(image)
        return self._encodings.get(content_key(image), lambda: self.encoder(image))

    def proposer(self, image: Image, side: int | None = None) -> Proposer:
        """Return the encoded picture, arranged for prompts. A `side` below the model's own is quicker."""
        key = content_key(image)
        if side is None or side >= self.side:
            return self._proposers.get(key, lambda: self._arrange(self.encode(image)))
        encode = partial(self._encodings.get, (key, side), lambda: self.encoder(image, side))
        return self._proposers.get((key, side), lambda: self._arrange(encode()))

    def zoomed(self, sight: Box, shape: tuple[int, ...]) -> Zoomed | None:
        """Return the tools for a view of only `sight`, or None if that is too much of the picture to gain by."""
        crop = in_sight(sight, shape)
        return None if crop is None else Zoomed(self, crop)

    def click(self, image: Image, point: Point) -> list[Candidate]:
        """Return distinct masks, the likeliest first. So do `box` and `scribble`, and none returns an empty list."""
        prompt = to_unit([point], image)
        return _candidates(sorted(self.proposer(image).draw(prompt, CLICK), key=strokes.wholeness, reverse=True), image)

    def box(self, image: Image, box: Box) -> list[Candidate]:
        """Take two opposite corners as x0, y0, x1, y1."""
        corners = np.sort(to_unit([box[:2], box[2:]], image), axis=0)
        if (corners[0] == corners[1]).any():
            raise ModelError("The box is empty: its corners must differ in both x and y.")
        single, *others = self.proposer(image).draw(corners, BOX)
        return _candidates([single, *sorted(others, key=strokes.wholeness, reverse=True)], image)

    def scribble(self, image: Image, points: Sequence[Point]) -> list[Candidate]:
        """Take a rough stroke over an object, or a loop around it."""
        stroke = to_unit(points, image)
        return _candidates(strokes.snap(self.proposer(image), stroke), image)

    def add_part(self, image: Image, mask: Mask, points: Sequence[Point]) -> Mask:
        """Return `mask` with the part under one point or a stroke. No other pixel changes."""
        stroke = to_unit(points, image)
        if not mask.any():
            return self.scribble(image, points)[0].mask
        check_mask(mask, image)
        if mask[pixels := _pixels(points, stroke, mask)].all():
            return mask.copy()
        proposer = self.proposer(image)
        changed = enlarge(parts.to_add(proposer, shrink(mask, proposer.side), stroke), mask.shape)
        changed |= mask
        changed[pixels] |= len(points) == 1
        return changed

    def remove_part(self, image: Image, mask: Mask, points: Sequence[Point]) -> Mask:
        """Return `mask` without the part under one point or a stroke. No other pixel changes."""
        stroke = to_unit(points, image)
        if not mask.any():
            return mask.copy()
        check_mask(mask, image)
        if not mask[pixels := _pixels(points, stroke, mask)].any():
            return mask.copy()
        proposer = self.proposer(image)
        changed = mask > enlarge(parts.to_remove(proposer, shrink(mask, proposer.side), stroke), mask.shape)
        changed[pixels] &= len(points) > 1
        return changed

    @on_device("SAM 2.1")
    def _arrange(self, features: Features) -> Proposer:
        return Proposer.of(self._decoder, replace(features, coarse=features.coarse + self.model.no_memory_embedding))


def to_unit(points: Sequence[Point], image: Image) -> Points:
    """Check that `points` lie in `image`, its far edges included, and scale them to run from 0 to 1."""
    check_image(image)
    height, width = image.shape[:2]
    if not len(points) or any(len(point) != 2 for point in points):
        raise ModelError("Give at least one point, each as x and y.")
    for x, y in points:
        if not (0 <= x <= width and 0 <= y <= height):
            raise ModelError(f"The point ({x:g}, {y:g}) is outside the picture, which is {width}x{height}.")
    return (np.array(points) / (width, height)).astype(np.float32)


def _pixels(points: Sequence[Point], stroke: Points, mask: Mask) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows and columns of the points, and of the lines between them."""
    size = np.array(mask.shape[::-1])
    between = strokes.spread(stroke, 1024) * size if len(points) > 1 else np.empty((0, 2))
    columns, rows = np.minimum(np.concatenate([points, between]), size - 1).astype(np.intp).T
    return rows, columns


def _candidates(ranked: list[Proposal], image: Image) -> list[Candidate]:
    ranked = [ranked[0], *(proposal for proposal in ranked[1:] if proposal.quality >= LEAST_QUALITY)]
    kept = [ranked[index] for index in islice(distinct((s.mask for s in ranked), SAME_MASK_IOU), MOST_CANDIDATES)]
    scores = np.minimum.accumulate([proposal.quality for proposal in kept]).tolist()
    return [Candidate(enlarge(one.logits, image.shape), score) for one, score in zip(kept, scores, strict=True)]


_in_use: WeakValueDictionary[tuple[str, torch.device, Precision], Segmenter] = WeakValueDictionary()
_latest: Cache[Segmenter] = Cache(max_bytes=0)


def load(checkpoint: str | Path | None = None, device: str | None = None) -> Segmenter:
    """Return the one segmenter that has these weights on this device. One that was replaced lives while it is held."""
    chosen = pick_device(device)
    source, precision = checkpoint or catalog.default_for("segmenter", device), fast_precision(chosen)
    key = str(source), chosen, precision

    def build() -> Segmenter:
        model = pretrained.load(Sam2Model, source, "SAM 2.1", chosen, precision.dtype)
        return Segmenter(model, str(source), Encoder(model, precision.quantized))

    _latest.discard(lambda other: other != key)
    _in_use[key] = segmenter = _latest.get(key, lambda: _in_use.get(key) or build())
    return segmenter
