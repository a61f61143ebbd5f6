"""A language model's names for a video's steps, kept on disk."""

from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

from app.media import Clip, FrameReader
from app.media.disk_cache import DiskCache
from app.workflows.compare import ClipVideo
from app.workflows.runtime.progress import unwatched
from model_zoo.describer import Describer
from model_zoo.imitation import DemoStep, Features
from model_zoo.imitation.action_names import work_frames
from model_zoo.imitation.spans import Span
from model_zoo.runtime.atomic_files import replacing
from model_zoo.runtime.cache import content_key

_VERSION = 1
"""Rises whenever a model would answer otherwise for the same pictures."""
_CACHE_BYTES = 100_000


def written_name(writer: Describer, clip: Clip, features: Features, span: Span, cache: Path) -> str:
    """Return a verb and an object, or "" if the model is unsure. A new one takes seconds on a CPU."""
    with closing(FrameReader(cache)) as reader:
        frames = work_frames(ClipVideo(clip, reader, unwatched), features, span)
    disk = DiskCache(cache / "step names", _CACHE_BYTES)
    path = disk.entry(ascii([writer.name, _VERSION, *map(content_key, frames)]).encode(), ".txt")
    if disk.use(path):
        with suppress(OSError, UnicodeError):
            return path.read_text(encoding="utf-8").strip()
    name = writer.name_action(frames)
    with suppress(OSError):  # A cache that cannot be written only costs time.
        with replacing(path, disposable=True) as draft:
            draft.write_text(f"{name}\n", encoding="utf-8")
        disk.make_room({path})
    return name


def with_names(
    writer: Describer, clip: Clip, features: Features, steps: Sequence[DemoStep], cache: Path
) -> list[DemoStep]:
    """Name the steps that have no text."""
    return [
        replace(step, text=step.text or written_name(writer, clip, features, (step.start, step.end), cache))
        for step in steps
    ]
