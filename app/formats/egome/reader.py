"""Reads and checks both forms."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from app.errors import UserError
from app.formats import json_stream
from app.formats.egome.videos import ROUNDING, Video, View
from model_zoo.savax.records import Guess, TrueStep

_SLIP_SECONDS = 0.5
"""An overlap up to this, and under half of either step, is a boundary that was placed twice by hand."""
_CONVERTED_NAMES = {
    "Coarse-level": "coarse_sentence",
    "Video type": "video_type",
    "Scene": "scene",
    "Action": "action",
    "Split": "split",
}

Seconds = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Duration = Annotated[float, Field(gt=0, allow_inf_nan=False)]
_View = Annotated[View, BeforeValidator(lambda name: str(name).strip().lower())]


class Fault(NamedTuple):
    """A video that cannot be read. It does not spoil the others."""

    key: str
    error: UserError


class _OfficialStep(BaseModel):
    order: float = Field(default=0, alias="Step order")
    times: tuple[Seconds, Seconds] = Field(alias="Step timestamp")
    description: str | None = Field(alias="Step discription")


class _Official(BaseModel):
    model_config = ConfigDict(extra="allow")

    view: _View = Field(alias="View")
    duration: Duration = Field(alias="Duration")
    steps: list[_OfficialStep] = Field(alias="Fine-level")


class _Converted(BaseModel):
    duration: Duration
    timestamps: list[tuple[Seconds, Seconds]]
    sentences: list[str]
    view: _View | None = None
    source_video: str = ""


def is_labels(path: Path) -> bool:
    """Say whether a JSON file holds labels in either form, from its first video."""
    official = ("annotations", "start_map") in json_stream.top_level(path)
    _, first = next(json_stream.members(path, "annotations" if official else ""), ("", None))
    return isinstance(first, dict) and bool(first.keys() & {"Fine-level", "View", "timestamps", "sentences"})


def read_labels(path: Path, overlaps: bool = False) -> list[Video]:
    """Read an official file or a converted `*_cap.json`. Steps may overlap by more than a slip only with `overlaps`."""
    videos = []
    for each in read_entries(path, overlaps):
        if isinstance(each, Fault):
            raise each.error
        videos.append(each)
    return videos


def read_entries(path: Path, overlaps: bool = False) -> Iterator[Video | Fault]:
    document = json_stream.load(path, dict)
    official = "annotations" in document
    entries = json_stream.checked(document["annotations"], dict, f"{path}, annotations") if official else document
    if not entries:
        raise UserError(f"{path} lists no video.")
    keys = {name: _split_name(name)[0] if official else name for name in entries}
    if twice := [key for key, count in Counter(keys.values()).items() if count > 1]:
        raise UserError(f"{path} lists the video {twice[0]} twice.")
    for name, entry in entries.items():
        where = f"{path}, video {name}"
        try:
            video = _without_blanks((_official if official else _converted)(name, entry, where))
            _check_times(video, where, overlaps)
        except UserError as error:
            yield Fault(keys[name], error)
        else:
            yield video


def _without_blanks(video: Video) -> Video:
    """The authors' converter drops each step that has no description."""
    steps = tuple(step for step, text in zip(video.steps, video.written, strict=True) if text)
    return replace(video, steps=steps, written=tuple(filter(None, video.written)), blanks=len(video.steps) - len(steps))


def _official(name: str, entry: Any, where: str) -> Video:
    parsed = json_stream.checked(entry, _Official, where)
    listed = sorted(parsed.steps, key=lambda step: step.order)
    written = tuple((step.description or "").strip() for step in listed)
    steps = tuple(_step(step.times, text) for step, text in zip(listed, written, strict=True))
    key, suffix = _split_name(name)
    extra = {name: value for name, value in (parsed.model_extra or {}).items() if name != "Match video"}
    return Video(key, parsed.view, parsed.duration, steps, extra, suffix, written)


def _converted(key: str, entry: Any, where: str) -> Video:
    parsed = json_stream.checked(entry, _Converted, where)
    if len(parsed.timestamps) != len(parsed.sentences):
        raise UserError(
            f"{where}: there are {len(parsed.timestamps)} timestamps and {len(parsed.sentences)} sentences."
        )
    written = tuple(map(str.strip, parsed.sentences))
    view = parsed.view or ("exo" if key.lower().endswith("_exo") else "ego")
    extra = {name: entry[short] for name, short in _CONVERTED_NAMES.items() if short in entry}
    steps = tuple(map(_step, parsed.timestamps, written))
    return Video(key, view, parsed.duration, steps, extra, _split_name(parsed.source_video)[1], written)


def _split_name(name: str) -> tuple[str, str]:
    """A key may have dots of its own, so only a short ending that is not a number counts as an extension."""
    found = re.fullmatch(r"(.+)(\.(?!\d+$)[a-z\d]{2,4})", name, re.IGNORECASE)
    return (found[1], found[2]) if found else (name, ".mp4")


def _step(times: tuple[float, float], description: str) -> TrueStep:
    marked = description.startswith(("F:", "T:"))
    return TrueStep(*times, description[2:].lstrip() if marked else description, description.startswith("F:"))


def require_forwards(steps: Iterable[TrueStep | Guess], where: str) -> None:
    for number, step in enumerate(steps, 1):
        if step.end < step.start:
            raise UserError(f"{where}: step {number} has reversed times, from {step.start:g} s to {step.end:g} s.")


def _check_times(video: Video, where: str, overlaps: bool) -> None:
    require_forwards(video.steps, where)
    numbered = sorted(enumerate(video.steps, 1), key=lambda item: (item[1].start, item[1].end))
    for (first, earlier), (second, later) in pairwise(numbered):
        slip = min(_SLIP_SECONDS, *((step.end - step.start) / 2 for step in (earlier, later)))
        if earlier.end - later.start > slip + ROUNDING and not overlaps:
            raise UserError(
                f"{where}: steps {first} and {second} overlap. "
                f"One ends at {earlier.end:g} s, and the other starts at {later.start:g} s."
            )
