"""Runs SAM 2.1 for many objects at once: each looks at a crop of a frame with its own memories."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from model_zoo import sam
from model_zoo.groups import grouped
from model_zoo.runtime.cache import Cache, content_key
from model_zoo.runtime.device_guard import device_cache, on_device
from model_zoo.sam.decoder import PADDING, Decoded, Decoder
from model_zoo.sam.encoder import Features
from model_zoo.tracking import cells, crops
from model_zoo.tracking.bank import Bank, Lesson, Memory, Shown
from model_zoo.tracking.crops import Crop
from model_zoo.tracking.frames import Frame
from model_zoo.tracking.memory import TOKEN_PIXELS, MemoryNetwork
from model_zoo.tracking.readings import Readings
from model_zoo.windows import Patch

CACHED_BYTES = 80 << 20
CERTAIN = 1024.0
"""The logit of a pixel about which there is no doubt."""
SEARCHED_REACH = 2
"""All tokens so near the expected outline are searched, besides the slack. Of the rest, one in four is."""
REMEMBERED_REACH = 1, 2
CPU_BATCH, GPU_BATCH = 1, 32
"""A processor gains nothing from a batch, and would pay for its padding."""

Item = TypeVar("Item")


@dataclass(frozen=True)
class Look:
    frame: Frame
    crop: Crop
    bank: Bank
    expected: Patch
    slack: float = 0
    """How many of the picture's pixels the object may be from there."""

    def searched_cells(self) -> cells.Cells:
        side = self.crop.side // TOKEN_PIXELS
        reach = min(SEARCHED_REACH + round(self.slack * self.crop.zoom / TOKEN_PIXELS), side)
        return cells.around(self.expected.cover(self.crop.window, side), reach, side)


class Looker:
    """Holds nothing of any object, and is safe to share between threads."""

    def __init__(self, segmenter: sam.Segmenter, network: MemoryNetwork) -> None:
        self.device = segmenter.device
        self._encoder, self._decoder, self._network = segmenter.encoder, Decoder(segmenter.model), network
        # Apart from the segmenter's, so that a long video does not push out the frames that a person is clicking on.
        self._encodings: Cache[Features] = device_cache(CACHED_BYTES)

    def new_bank(self) -> Bank:
        return Bank(self._network.recent_frames, self._network.recent_pointers)

    @on_device("SAM 2.1")
    def __call__(self, looks: Sequence[Look]) -> list[Readings]:
        """Take at most one look for each bank. The crop that it gets may be larger than the one that it asks for."""
        largest = self._network.side * TOKEN_PIXELS
        shared: dict[tuple[Frame, Crop], Crop] = {}
        for frame, own in grouped(looks, lambda look: look.frame).items():
            for look, crop in zip(own, crops.share([look.crop for look in own]), strict=True):
                shared[frame, look.crop] = Crop(crop.window, min(crop.side, largest))
        looks = [replace(look, crop=shared[look.frame, look.crop]) for look in looks]
        self._learn(looks)
        return self._in_batches(self._search, looks, lambda look: look.crop.side)

    def _search(self, looks: list[Look]) -> list[Readings]:
        features = self._encode([(look.frame, look.crop) for look in looks])
        side = features.coarse.shape[1]
        searched = [look.searched_cells() for look in looks]
        known = [look.bank.recollect(look.crop.window, look.expected.box.centre) for look in looks]
        found = self._decode(replace(features, coarse=self._network.recall(features.coarse, searched, known)))
        traced = torch.stack([look.bank.way_back.trace(own) for look, own in zip(looks, features.coarse, strict=True)])
        # The only wait for the device.
        table = torch.cat([found.presence[:, None], found.quality[:, 1:], found.logits[:, 1:].flatten(1), traced], 1)
        rows, backs = np.hsplit(table.cpu().numpy(), [-(side**2)])
        return [
            Readings(
                look.crop, row[4:].reshape(3, 4 * side, -1), row[1:4], float(row[0]), list(tokens[1:]), coarse, back
            )
            for look, row, tokens, coarse, back in zip(looks, rows, found.tokens, features.coarse, backs, strict=True)
        ]

    def _learn(self, looks: Sequence[Look]) -> None:
        waiting = [(look, one) for look in looks for one in look.bank.waiting]
        shown = [(one, _crop_of(one, look.crop)) for look, one in waiting if isinstance(one, Shown)]
        read = iter(self._in_batches(self._read, shown, lambda entry: entry[1].side))
        lessons = [next(read) if isinstance(one, Shown) else one for _, one in waiting]
        memories = self._in_batches(self._remember, lessons, lambda lesson: lesson.crop.side)
        for (look, one), lesson, memory in zip(waiting, lessons, memories, strict=True):
            if one.for_good:
                look.bank.way_back.add(lesson.coarse, lesson.logits)
            look.bank.keep(memory, one.for_good)
            look.bank.waiting.clear()

    def _read(self, shown: list[tuple[Shown, Crop]]) -> list[Lesson]:
        features = self._encode([(one.frame, crop) for one, crop in shown])
        masks = [_as_logits(one.patch, crop) for one, crop in shown]
        found = self._decode(features, self._network.hints(self._network.upload(masks)))
        best = found.quality[:, 1:].argmax(1)
        tokens = found.tokens[:, 1:].take_along_dim(best[:, None, None], 1)[:, 0]
        return [
            Lesson(crop, coarse, mask, token, (one.patch.box if one.patch else crop.window).centre, one.for_good)
            for (one, crop), coarse, mask, token in zip(shown, features.coarse, masks, tokens, strict=True)
        ]

    def _remember(self, lessons: list[Lesson]) -> list[Memory]:
        network, side = self._network, lessons[0].crop.side
        masks = [cv2.resize(lesson.logits, (side, side)) for lesson in lessons]
        grid = (side // TOKEN_PIXELS,) * 2
        covers = [cv2.resize((mask > 0).astype(np.float32), grid, interpolation=cv2.INTER_AREA) for mask in masks]
        kept, logits = [cells.around(cover, *REMEMBERED_REACH) for cover in covers], network.upload(masks)
        values = network.remember(torch.stack([lesson.coarse for lesson in lessons]), logits, kept)
        pointers = network.pointers(torch.stack([lesson.token for lesson in lessons]), logits)
        memories = []
        for lesson, own, some, pointer in zip(lessons, kept, values, pointers, strict=True):
            window = lesson.crop.window
            offsets = window.corner + own.places * window.size - lesson.centre
            memories.append(Memory(some, offsets, own.log_areas, pointer))
        return memories

    def _encode(self, wanted: Sequence[tuple[Frame, Crop]]) -> Features:
        """Return the stacked features of crops of one side. None is encoded twice."""
        side = wanted[0][1].side
        pixels = {(frame, crop): frame.pixels(crop) for frame, crop in set(wanted)}
        keys = {place: content_key(image) for place, image in pixels.items()}
        known = {key: features for key in keys.values() if (features := self._encodings.peek(key))}
        missing = {keys[place]: image for place, image in pixels.items() if keys[place] not in known}
        for key, new in zip(missing, self._encoder.batch(list(missing.values()), side), strict=True):
            # A view would keep its whole batch alive.
            known[key] = Features(new.fine.clone(), new.middle.clone(), new.coarse.clone())
            self._encodings.put(key, known[key])
        maps = [(one.fine, one.middle, one.coarse) for one in (known[keys[place]] for place in wanted)]
        return Features(*(torch.stack(level) for level in zip(*maps, strict=True)))

    def _decode(self, features: Features, hints: Tensor | None = None) -> Decoded:
        count = len(features.coarse)
        points, labels = (
            torch.zeros(count, 1, 2, device=self.device),
            torch.full((count, 1), PADDING, device=self.device),
        )
        return self._decoder(self._decoder.scene(features, hints), points, labels)

    def _in_batches(
        self, run: Callable[[list[Item]], list], items: Sequence[Item], side: Callable[[Item], int]
    ) -> list:
        """Run items of one side together, and return the results in the items' order."""
        results: dict[int, Any] = {}
        for batch in self._batches([side(item) for item in items]):
            results |= dict(zip(batch, run([items[index] for index in batch]), strict=True))
        return [results[index] for index in range(len(items))]

    def _batches(self, sides: list[int]) -> Iterator[list[int]]:
        size = CPU_BATCH if self.device.type == "cpu" else GPU_BATCH
        for side in set(sides):
            alike = [index for index, own in enumerate(sides) if own == side]
            yield from (alike[start : start + size] for start in range(0, len(alike), size))


def _crop_of(shown: Shown, searched: Crop) -> Crop:
    """Show a mask at the scale at which it is about to be searched for."""
    if shown.patch is None:
        return Crop(shown.frame.whole, searched.side)
    box = shown.patch.box
    size = np.maximum(searched.window.size, crops.framing(box))
    return Crop(crops.snapped(box.centre, size, shown.frame.shape), searched.side)


def _as_logits(patch: Patch | None, crop: Crop) -> NDArray[np.float32]:
    """However small a mask is, some of it is left."""
    if patch is None:
        return np.full((crop.side, crop.side), -CERTAIN, np.float32)
    cover = patch.cover(crop.window, crop.side)
    return np.where((cover >= cover.max() / 2) & (cover > 0), CERTAIN, -CERTAIN).astype(np.float32)
