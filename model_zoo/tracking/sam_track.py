"""SAM 2.1 following one object, in a memory of fixed size."""

from collections import deque
from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from model_zoo.arrays import Mask
from model_zoo.runtime.device_guard import on_device
from model_zoo.sam.decoder import PADDING, Decoder
from model_zoo.sam.encoder import Features
from model_zoo.tracking.cells import Cells, region_of, split
from model_zoo.tracking.memory import TOKEN_PIXELS, Memory, MemoryNetwork
from model_zoo.tracking.tracker import Track, TrackedMask

CERTAIN = 1024.0
"""The logit of a pixel about which there is no doubt."""
DOUBTFUL_BELOW = 0.7
DOUBTFUL_HIDDEN_BELOW = 0.55
"""SAM is seldom sure that an object has gone, even when it has."""
SUDDEN_GROWTH = 2
DOUBTFUL_GROWN_BELOW = 0.9
"""An object that comes closer grows too, but SAM stays sure of it. It is less so when it takes in a hand."""
SEARCHED_REACH = 2, 5
"""In tokens: how far from the last outline all are searched, and how far from the last mask one in four."""
REMEMBERED_REACH = 1, 3
SIMILAR_TOKENS = 24
SIMILAR_TOKENS_WHEN_HIDDEN = 96
"""How many of the tokens most like the object are searched too, to find it after a jump."""
_EMBEDDINGS_KEPT = 16
"""Of the object's tokens in one frame, to measure that similarity by."""
_STRAY_SHARE = 0.1
"""With more of its outline outside the searched tokens, a frame is searched again."""


@dataclass(frozen=True)
class Frame:
    features: Features
    shape: tuple[int, ...]
    """The picture's height and width."""


class _Answer(NamedTuple):
    logits: Tensor
    token: Tensor
    quality: float
    presence: float


class SamTrack(Track):
    def __init__(self, network: MemoryNetwork, decoder: Decoder) -> None:
        self.device = decoder.device
        self._network = network
        self._decoder = decoder
        self._steps = 0
        self._given: list[tuple[Memory, Tensor]] = []
        self._recent: deque[Memory] = deque(maxlen=network.recent_frames)
        self._pointers: deque[Tensor] = deque(maxlen=network.recent_pointers)
        self._region = region_of(torch.zeros(1, 1), network.side)
        self._area = 0.0
        self._given_embeddings: list[Tensor] = []
        self._last_embeddings: list[Tensor] = []

    @on_device("SAM 2.1")
    def teach(self, frame: Frame, mask: Mask | None) -> None:
        self._given.append(self._read(frame, mask))
        self._given_embeddings += self._last_embeddings
        self._last_embeddings = []

    @on_device("SAM 2.1")
    def replay(self, frame: Frame, mask: Mask | None) -> None:
        self._advance(*self._read(frame, mask))

    @on_device("SAM 2.1")
    def step(self, frame: Frame) -> TrackedMask:
        coarse, last_area = frame.features.coarse, self._area
        similar = self._similar(coarse)
        close, near = self._region.surroundings(*SEARCHED_REACH)
        found = self._search(frame, split(close | similar, near, coarse.device))
        region = region_of(found.logits, self._network.side)
        strays = np.count_nonzero(region.outline & ~(close | similar))
        if found.presence > 0.5 and strays > _STRAY_SHARE * np.count_nonzero(region.outline):
            # The object has jumped to where the cells were wide, so its outline is rough.
            close, near = region.surroundings(*SEARCHED_REACH)
            found = self._search(frame, split(close | similar, near, coarse.device))
        visible = found.presence > 0.5
        logits = found.logits if visible else torch.full_like(found.logits, -CERTAIN)
        self._advance(self._remember(coarse, logits), self._network.pointer(found.token if visible else None))
        score = found.presence * found.quality if visible else 1 - found.presence
        grid, growth = logits.cpu().numpy(), self._area / last_area if last_area else 1
        return TrackedMask(grid, frame.shape, score, score < _least_sure(grid.max() > 0, growth))

    def _search(self, frame: Frame, cells: Cells) -> _Answer:
        memories = [(0, memory) for memory, _ in self._given] + list(enumerate(self._recent, 1))
        pointers = [(self._steps + 1, pointer) for _, pointer in self._given] + list(enumerate(self._pointers, 1))
        coarse = self._network.recall(frame.features.coarse, cells, memories, pointers)
        return self._decode(replace(frame.features, coarse=coarse))

    def _decode(self, features: Features, hint: Tensor | None = None) -> _Answer:
        found = self._decoder(self._decoder.scene(features, hint), torch.zeros(1, 1, 2), torch.tensor([[PADDING]]))
        best = 1 + int(found.quality[0, 1:].argmax())
        presence = float(found.presence[0].sigmoid())
        return _Answer(found.logits[0, best], found.tokens[0, best], float(found.quality[0, best]), presence)

    def _similar(self, coarse: Tensor) -> Mask:
        """Mark the tokens that look most like the object, wherever they are."""
        known = torch.cat(self._given_embeddings + self._last_embeddings)
        similarity = (F.normalize(coarse, dim=-1) @ known.T).amax(-1).float()
        count = SIMILAR_TOKENS if self._region.touched.any() else SIMILAR_TOKENS_WHEN_HIDDEN
        best = similarity.flatten().topk(min(count, similarity.numel())).values[-1]
        return (similarity >= best).cpu().numpy()

    def _read(self, frame: Frame, mask: Mask | None) -> tuple[Memory, Tensor]:
        coarse, side = frame.features.coarse, self._network.side * TOKEN_PIXELS
        inside = torch.from_numpy(_squared(mask, side)).to(coarse.device)
        token = None if mask is None else self._decode(frame.features, self._network.hint(inside)).token
        return self._remember(coarse, torch.where(inside, CERTAIN, -CERTAIN)), self._network.pointer(token)

    def _remember(self, coarse: Tensor, logits: Tensor) -> Memory:
        self._region, self._area = region_of(logits, self._network.side), float((logits > 0).float().mean())
        touched = self._region.touched
        if touched.any():
            inner = coarse[torch.from_numpy(touched).to(coarse.device)]
            self._last_embeddings = [F.normalize(inner[:: len(inner) // _EMBEDDINGS_KEPT + 1], dim=-1)]
        cells = split(*self._region.surroundings(*REMEMBERED_REACH), coarse.device)
        return self._network.remember(coarse, logits, touched, cells)

    def _advance(self, memory: Memory, pointer: Tensor) -> None:
        self._steps += 1
        self._recent.appendleft(memory)
        self._pointers.appendleft(pointer)


def _least_sure(visible: bool, growth: float) -> float:
    """Return the score below which an answer is doubtful. `growth` is the mask's area over that in the frame before."""
    if not visible:
        return DOUBTFUL_HIDDEN_BELOW
    return DOUBTFUL_GROWN_BELOW if growth > SUDDEN_GROWTH else DOUBTFUL_BELOW


def _squared(mask: Mask | None, side: int) -> Mask:
    """Stretch a mask to the model's input. However small it is, some of it is left."""
    if mask is None:
        return np.zeros((side, side), np.bool_)
    method = cv2.INTER_AREA if max(mask.shape) > side else cv2.INTER_LINEAR
    share = cv2.resize(mask.astype(np.float32), (side, side), interpolation=method)
    return share >= share.max() / 2
