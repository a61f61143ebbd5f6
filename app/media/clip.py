"""What is known of a picture, a video or a folder of frames without opening it again."""

import base64
import json
import zlib
from dataclasses import dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray

from app.errors import UserError

Numbers = NDArray[np.int64]
_ROUNDING = 1e-6
RENDERING = 2
"""Goes into the key of whatever is made of frames and kept on disk. It rises when some file's frames change."""
_ARRAYS = "ticks", "keyframes", "key_positions", "first_colours", "sampled"


def _no_numbers() -> Numbers:
    return np.zeros(0, np.int64)


@dataclass(frozen=True, eq=False)
class Clip:
    path: Path
    kind: Literal["picture", "video", "folder"]
    width: int
    height: int
    """Of the upright picture, in square pixels."""
    ticks: Numbers
    """Each frame's timestamp in a video, or its number in a folder; ascending."""
    tick_seconds: float
    first_colours: Numbers = field(default_factory=_no_numbers)
    """The first frame as 8 x 8 colours. Projects store it under the key `look`."""
    names: list[str] = field(default_factory=list)
    """A folder's files, one for each frame."""
    keyframes: Numbers = field(default_factory=_no_numbers)
    turn: int = 0
    """What makes a decoded video frame upright: 1 transposes, then 2 mirrors x and 4 mirrors y."""
    file_size: int = 0
    """In bytes; for a folder, of its first frame."""
    key_positions: Numbers = field(default_factory=_no_numbers)
    """Where each keyframe is in the file, in bytes; only if timestamps do not tell which picture is which."""
    white: float | None = None
    """The value that is shown as white in every frame, if they are a sensor's values of more than 8 bits."""
    sampled: Numbers = field(default_factory=_no_numbers)
    """The frames in `thumbnails`. There are none in a clip that a project of format 4 stored."""
    thumbnails: bytes = b""
    """Small grey pictures, one after another."""
    digest: int = 0
    """A checksum of bytes from all through the footage."""

    @cached_property
    def frames(self) -> Numbers:
        """The frame numbers that exist, ascending."""
        return np.arange(len(self.ticks)) if self.kind == "video" else self.ticks

    @cached_property
    def times(self) -> NDArray[np.float64]:
        """Seconds, one for each frame. A video's first frame is at zero."""
        return (self.ticks - (self.ticks[0] if self.kind == "video" else 0)) * self.tick_seconds

    @cached_property
    def interval(self) -> float:
        """The usual time between two frames, in seconds."""
        gaps = np.diff(self.times)
        if not gaps.any():
            return self.tick_seconds
        usual = np.quantile(gaps[gaps > 0], 0.5, method="lower")
        # Timestamps in whole milliseconds make 30 frames a second alternate between 33 and 34.
        return float(gaps[np.abs(gaps - usual) < usual / 4].mean())

    @property
    def frame_seconds(self) -> float:
        """The usual time from one frame number to the next, whether or not a folder has that frame."""
        return self.interval if self.kind == "video" else self.tick_seconds

    @property
    def duration(self) -> float:
        """The time at which the last frame ends; zero for a picture."""
        return 0.0 if self.kind == "picture" else float(self.times[-1]) + self.interval

    @property
    def nbytes(self) -> int:
        return 1000 + 24 * len(self.ticks) + 80 * len(self.names) + len(self.thumbnails)

    def position_of(self, frame: int) -> int:
        """Return where the frame is in `frames` and `times`."""
        position = int(self.frames.searchsorted(frame))
        if position == len(self.frames) or self.frames[position] != frame:
            raise UserError(f"{self.path} has no frame {frame}: it runs from {self.frames[0]} to {self.frames[-1]}.")
        return position

    def time_of(self, frame: int) -> float:
        return float(self.times[self.position_of(frame)])

    def file_of(self, frame: int) -> Path:
        position = self.position_of(frame)
        return self.path / self.names[position] if self.kind == "folder" else self.path

    def require_size(self, frame: int, size: tuple[int, int]) -> None:
        if size != (self.width, self.height):
            sizes = f"{size[0]}x{size[1]}, but its view's frames are {self.width}x{self.height}"
            raise UserError(f"{self.file_of(frame)} is {sizes}.")

    def keyframe_before(self, frame: int) -> int:
        """Return the frame of a video from which this one is decoded."""
        return int(self.keyframes[self.keyframes.searchsorted(frame, "right") - 1])

    def frame_at(self, time: float) -> int | None:
        """Return the nearest frame, or None if nothing was recorded then. A picture is there at every time."""
        if self.kind == "picture":
            return 0
        after = int(self.times.searchsorted(time))
        beside = [position for position in (after - 1, after) if 0 <= position < len(self.times)]
        nearest = min(beside, key=lambda position: abs(self.times[position] - time))
        late = time - self.times[nearest]
        if self.kind == "video" and len(beside) == 2:
            return nearest
        # A frame lasts until the next one is due, which in a folder of every 30th frame is a frame left out.
        recording = abs(late) <= self.interval / 2 + _ROUNDING or 0 < late < self.frame_seconds - _ROUNDING
        return int(self.frames[nearest]) if recording else None

    def to_bytes(self) -> bytes:
        values = {item.name: getattr(self, item.name) for item in fields(self) if item.name != "path"}
        values |= {name: np.diff(values[name], prepend=0).tolist() for name in _ARRAYS}
        values["thumbnails"] = base64.b64encode(self.thumbnails).decode()
        values["look"] = values.pop("first_colours")
        return zlib.compress(json.dumps(values, separators=(",", ":")).encode())

    @classmethod
    def from_bytes(cls, path: Path, data: bytes) -> Self:
        values = json.loads(zlib.decompress(data))
        values["first_colours"] = values.pop("look", [])
        values |= {name: np.cumsum(values.get(name, []), dtype=np.int64) for name in _ARRAYS}
        values["thumbnails"] = base64.b64decode(values.get("thumbnails", ""))
        return cls(path, **values)
