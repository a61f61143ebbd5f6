"""Compares an imitation with its demonstration, keeping each video's features on disk."""

import zipfile
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from app.errors import UserError
from app.media import Clip, FrameReader
from app.media.clip import RENDERING
from app.media.disk_cache import DiskCache
from app.media.files import status_of
from app.workflows.runtime.progress import Progress, unwatched
from model_zoo.arrays import Image
from model_zoo.imitation import UNGUIDED, DemoStep, Detector, Features, Guidance, Timeline
from model_zoo.imitation.detector import checked_steps

SHORTEST_SECONDS = 2
LONGEST_HOURS = 3
_FEWEST_FRAMES = 4
_GLANCE = 32
"""So few frames are a detector's look over the video, and not its work through it."""
_CACHE_BYTES = 2 << 30
_DAMAGE = OSError, ValueError, EOFError, zipfile.BadZipFile


def compare(
    detector: Detector,
    demonstration: Clip,
    imitation: Clip,
    cache: Path,
    steps: Sequence[DemoStep] = (),
    progress: Progress = unwatched,
    guidance: Guidance = UNGUIDED,
) -> Timeline:
    """Return the timeline, in seconds from each clip's first frame. Features are kept under the `cache` folder."""
    require_procedure(demonstration)
    require_procedure(imitation)
    checked_steps(steps, length_of(demonstration))
    demo_features, imitation_features = features_of_all(detector, [demonstration, imitation], cache, progress)
    return detector.compare(demo_features, imitation_features, steps, guidance)


def length_of(clip: Clip) -> float:
    """Return the seconds from the first frame to the end. A folder's frames need not be numbered from zero."""
    return clip.duration - float(clip.times[0])


def require_procedure(clip: Clip) -> None:
    """Refuse what cannot show a procedure."""
    if len(clip.frames) == 1:
        raise UserError(f"{clip.path} is a still picture. A comparison needs a video of the whole procedure.")
    if length_of(clip) < SHORTEST_SECONDS or len(clip.frames) < _FEWEST_FRAMES:
        raise UserError(
            f"{clip.path} is too short to show a procedure: it has {len(clip.frames)} frames in "
            f"{length_of(clip):.2f} s, and a comparison needs {_FEWEST_FRAMES} frames and {SHORTEST_SECONDS} s."
        )
    if length_of(clip) > LONGEST_HOURS * 3600:
        raise UserError(f"{clip.path} is past the limit of {LONGEST_HOURS} hours for a comparison. Cut it into parts.")


def features_of_all(
    detector: Detector, clips: Sequence[Clip], cache: Path, progress: Progress = unwatched
) -> list[Features]:
    """`progress` counts the seconds of all the clips together."""
    total, finished, furthest = sum(map(length_of, clips)), 0.0, 0.0

    def report(done: float, _: float | None) -> None:
        # A detector may read a video twice.
        nonlocal furthest
        furthest = max(furthest, finished + done)
        progress(furthest, total)

    found = []
    for clip in clips:
        found.append(features_of(detector, clip, cache, report))
        finished += length_of(clip)
    return found


def features_of(detector: Detector, clip: Clip, cache: Path, progress: Progress = unwatched) -> Features:
    """Return the detector's features of the clip, from under the `cache` folder if they are there."""
    if kept := cached_features(detector, clip, cache):
        return kept
    disk, path = _entry(detector, clip, cache)
    with closing(FrameReader(cache)) as reader:
        features = detector.encode(ClipVideo(clip, reader, progress))
    if detector.encoding:
        with suppress(OSError):  # A cache that cannot be written only costs time.
            features.save(path)
            disk.make_room({path})
    return features


def cached_features(detector: Detector, clip: Clip, cache: Path) -> Features | None:
    """Return them if that needs no encoding."""
    disk, path = _entry(detector, clip, cache)
    if disk.use(path):
        with suppress(*_DAMAGE):
            return Features.load(path, length_of(clip))
    return None


def _entry(detector: Detector, clip: Clip, cache: Path) -> tuple[DiskCache, Path]:
    disk = DiskCache(cache / "features", _CACHE_BYTES)
    key = ascii([detector.encoding, RENDERING, clip.tick_seconds, stamps_of(clip)]).encode()
    return disk, disk.entry(key + clip.ticks.tobytes(), ".npz")


@dataclass(frozen=True)
class ClipVideo:
    clip: Clip
    reader: FrameReader
    progress: Progress

    @property
    def path(self) -> Path:
        return self.clip.path

    @property
    def duration(self) -> float:
        return length_of(self.clip)

    def frames(self, times: Sequence[float], max_side: int) -> Iterator[Image]:
        own = self.clip.times - self.clip.times[0]
        for time, position in zip(times, ((own[1:] + own[:-1]) / 2).searchsorted(times), strict=True):
            self.progress(float(time) if len(times) > _GLANCE else 0, self.duration)
            yield self.reader.read(self.clip, int(self.clip.frames[position]), max_side)


def stamps_of(source: Clip | Path) -> list[tuple[str, int, int]]:
    """Return the path, size and time of each file of a video or a folder of frames. They change when it does."""
    files = [source] if isinstance(source, Path) else [source.path / name for name in source.names] or [source.path]
    statuses = {str(file): status_of(file) for file in files}
    return [(name, status.st_size, status.st_mtime_ns) for name, status in statuses.items()]
