"""Reduced copies of videos that are slow to seek in, kept in parts so that each is of use as soon as it is made."""

import os
import secrets
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np
import xxhash

from app.media.clip import RENDERING, Clip
from app.media.encoder import write_mp4
from app.media.picture import fitted
from app.media.probes import probe
from model_zoo.arrays import Image
from model_zoo.runtime.cache import Cache

SIDE = 1280
PART = 240
MAX_BYTES = 8 << 30
_LEFT_FREE = 2 << 30
_SLOW_PIXELS = 1920 * 1080 * 40
_LARGE = 1600 * 900
_QUICK_TO_DECODE = {"preset": "ultrafast", "crf": "20", "g": "12", "threads": "1"}


def is_slow(clip: Clip) -> bool:
    """Return whether seeking in the clip means decoding many pixels, or a laptop cannot play several like it."""
    if clip.kind != "video":
        return False
    runs = np.diff(clip.keyframes, append=len(clip.frames))
    pixels = clip.width * clip.height
    return bool(pixels * np.average(runs, weights=runs) > _SLOW_PIXELS or pixels > _LARGE)


def size_of(clip: Clip) -> tuple[int, int]:
    width, height = fitted((clip.width, clip.height), SIDE)
    return width + width % 2, height + height % 2


def frames_of(clip: Clip, part: int) -> range:
    return range(part * PART, min((part + 1) * PART, len(clip.frames)))


class Proxies:
    """The folder may be emptied at any time."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._maker = secrets.token_hex(4)
        self._clips: Cache[Clip] = Cache(1 << 20)

    def folder_of(self, clip: Clip) -> Path:
        footage = (
            f"{RENDERING} {clip.file_size} {clip.digest}".encode() + clip.ticks.tobytes() + clip.first_colours.tobytes()
        )
        return self._folder / xxhash.xxh3_128_hexdigest(footage)

    def find(self, folder: Path, frame: int) -> tuple[Clip, int] | None:
        """Return the part that holds the frame, and the frame's number there."""
        file = folder / f"{frame // PART}.mp4"
        return (self._clips.get(file, lambda: probe(file)), frame % PART) if file.exists() else None

    def missing(self, clip: Clip) -> list[int]:
        folder = self.folder_of(clip)
        made = {file.name for file in folder.glob("*.mp4")}
        return [part for part in range(-(-len(clip.frames) // PART)) if f"{part}.mp4" not in made]

    def write(self, clip: Clip, part: int, pictures: Iterable[Image]) -> None:
        folder = self.folder_of(clip)
        folder.mkdir(parents=True, exist_ok=True)
        # Only a project's one server makes copies, so any other's drafts were left when it stopped.
        for abandoned in folder.glob("*.partial"):
            if not abandoned.name.startswith(self._maker):
                abandoned.unlink(missing_ok=True)
        draft = folder / f"{self._maker}-{secrets.token_hex(4)}.partial"
        try:
            write_mp4(draft, pictures, size_of(clip), 30, _QUICK_TO_DECODE)
            draft.replace(folder / f"{part}.mp4")
        finally:
            draft.unlink(missing_ok=True)

    def make_room(self, wanted: Iterable[Clip]) -> bool:
        """Delete other videos' copies, oldest first, while over the limit. Return whether there is room now."""
        kept = {self.folder_of(clip) for clip in wanted}
        self._folder.mkdir(parents=True, exist_ok=True)
        sizes = {}
        for folder in sorted(self._folder.iterdir(), key=os.path.getmtime):
            with suppress(OSError):
                sizes[folder] = sum(entry.stat().st_size for entry in os.scandir(folder))
        others = [folder for folder in sizes if folder not in kept]
        while sum(sizes.values()) >= MAX_BYTES or shutil.disk_usage(self._folder).free < _LEFT_FREE:
            if not others:
                return False
            shutil.rmtree(others[0], ignore_errors=True)
            del sizes[others.pop(0)]
        return True
