"""Reduced copies of videos that are slow to seek in, kept in parts so that each is of use as soon as it is made."""

import time
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from app.media.clip import RENDERING, Clip
from app.media.disk_cache import DiskCache
from app.media.encoder import write_mp4
from app.media.picture import fitted
from app.media.pool import DecoderPool
from app.media.probes import probe
from app.media.source import Source
from app.media.video import Converter
from model_zoo.arrays import Image
from model_zoo.runtime.atomic_files import replacing
from model_zoo.runtime.cache import Cache
from model_zoo.runtime.priority import give_way

SIDE = 1280
PART = 240
"""Frames in each file."""
MAX_BYTES = 8 << 30
_LEFT_FREE = 2 << 30
_SLOW_PIXELS = 1920 * 1080 * 40
"""Decoding more than this from a keyframe makes a seek feel slow."""
_LARGE = 1600 * 900
"""A laptop cannot play several videos with more pixels a frame."""
_QUIET_SECONDS = 0.5
"""Copies are made only when no preview has been asked for in this time."""
_QUICK_TO_DECODE = {"preset": "ultrafast", "crf": "20", "g": "12", "threads": "1"}


def is_slow(clip: Clip) -> bool:
    """Return whether seeking in the clip means decoding many pixels, or a laptop cannot play several like it."""
    if clip.kind != "video":
        return False
    stretches = np.diff(clip.keyframes, append=len(clip.frames))
    pixels = clip.width * clip.height
    return bool(pixels * np.average(stretches, weights=stretches) > _SLOW_PIXELS or pixels > _LARGE)


def size_of(clip: Clip) -> tuple[int, int]:
    width, height = fitted((clip.width, clip.height), SIDE)
    return width + width % 2, height + height % 2


def frames_of(clip: Clip, part: int) -> range:
    return range(part * PART, min((part + 1) * PART, len(clip.frames)))


class Proxies:
    def __init__(self, folder: Path) -> None:
        self._disk = DiskCache(folder, MAX_BYTES, _LEFT_FREE)
        self._clips: Cache[Clip] = Cache(1 << 20)
        self._paused_until = 0.0

    def pause(self) -> None:
        """Have `write` wait a little, so that a preview has the processor."""
        self._paused_until = time.monotonic() + _QUIET_SECONDS

    def folder_of(self, clip: Clip) -> Path:
        file = f"{RENDERING} {clip.file_size} {clip.digest}".encode()
        return self._disk.entry(file + clip.ticks.tobytes() + clip.first_colours.tobytes())

    def find(self, folder: Path, frame: int) -> tuple[Clip, int] | None:
        """Return the part that holds the frame, and the frame's number there."""
        file = folder / f"{frame // PART}.mp4"
        return (self._clips.get(file, lambda: probe(file)), frame % PART) if file.exists() else None

    def missing(self, clip: Clip) -> list[int]:
        folder = self.folder_of(clip)
        made = {file.name for file in folder.glob("*.mp4")}
        return [part for part in range(-(-len(clip.frames) // PART)) if f"{part}.mp4" not in made]

    def write(self, clip: Clip, part: int, source: Source, decoders: DecoderPool) -> None:
        numbers = [source.picture_of(frame) for frame in frames_of(clip, part)]
        size, convert = size_of(clip), Converter(source.clip.turn, source.clip.white)

        def pictures() -> Iterator[Image]:
            with decoders.borrow(source.clip, "proxy", numbers[0]) as decoder:
                for number in numbers:
                    give_way()
                    while time.monotonic() < self._paused_until:
                        time.sleep(_QUIET_SECONDS / 5)
                        give_way()
                    yield convert(dict(decoder.frames(range(number, number + 1)))[number], size)

        with replacing(self.folder_of(clip) / f"{part}.mp4", disposable=True) as draft:
            write_mp4(draft, pictures(), size, 30, _QUICK_TO_DECODE)

    def make_room(self, wanted: Iterable[Clip]) -> bool:
        """Delete other videos' copies if need be. Return whether there is room now."""
        return self._disk.make_room({self.folder_of(clip) for clip in wanted})
