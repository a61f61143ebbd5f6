"""Videos made of pieces of others, and their features."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import xxhash

from app.media import FrameReader, probe
from model_zoo.arrays import Image
from model_zoo.imitation import Detector, Features

_KEPT = Path(tempfile.gettempdir()) / "crossview-edits"
_probe = cache(probe)


@dataclass(frozen=True)
class Piece:
    video: str
    """Its path in the folder of videos."""
    start: float
    end: float
    pace: float = 1

    @property
    def duration(self) -> float:
        return (self.end - self.start) / self.pace


Edit = tuple[Piece, ...]


@dataclass(frozen=True)
class EditedVideo:
    path: Path
    """The folder of videos."""
    edit: Edit

    @property
    def duration(self) -> float:
        return duration_of(self.edit)

    def frames(self, times: Sequence[float], max_side: int) -> Iterator[Image]:
        with closing(FrameReader()) as reader:
            for video, second in sources(self.edit, times):
                clip = _probe(self.path / video)
                yield reader.read(clip, int(np.abs(clip.times - second).argmin()), max_side)


def duration_of(edit: Edit) -> float:
    return sum(piece.duration for piece in edit)


def sources(edit: Edit, times: Sequence[float]) -> Iterator[tuple[str, float]]:
    """Yield the video and the second in it that the edit shows at each of these times."""
    starts = np.cumsum([0] + [piece.duration for piece in edit[:-1]])
    for time, number in zip(times, starts.searchsorted(times, "right") - 1, strict=True):
        piece = edit[number]
        yield piece.video, min(piece.start + (time - starts[number]) * piece.pace, piece.end)


def features_of(detector: Detector, data: Path, edit: Edit) -> Features:
    """Encode the edit's pictures, unless the temporary folder has the result from an earlier run."""
    path = _KEPT / f"{xxhash.xxh3_64_hexdigest(repr([detector.encoding, edit]).encode())}.npz"
    if not path.is_file():
        detector.encode(EditedVideo(data / "videos", edit)).save(path)
    return Features.load(path, duration_of(edit))
