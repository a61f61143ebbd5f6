"""A labelled video, its partner, and what is odd about a set of them."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any, Literal

from app.formats.words import Findings
from model_zoo.savax.records import TrueStep

ROUNDING = 1e-3
"""Seconds by which two times may differ and be the same."""
_PREFIX = re.compile(r"([A-Z]):\s*")
View = Literal["ego", "exo"]


@dataclass(frozen=True)
class Video:
    key: str
    """The file's name without its extension."""
    view: View
    duration: float
    steps: tuple[TrueStep, ...]
    extra: dict[str, Any] = field(default_factory=dict)
    """Other fields, by their official names."""
    suffix: str = ".mp4"
    written: tuple[str, ...] = field(default=(), compare=False)
    """Each step's description as the file that was read has it, prefix included."""
    blanks: int = field(default=0, compare=False)
    """How many steps of that file had no description, and were dropped."""

    @property
    def pair(self) -> str:
        return pair_of(self.key)

    @property
    def failed(self) -> bool:
        return "FALSE" in self.key.upper()

    @property
    def file(self) -> str:
        return self.key + self.suffix

    @property
    def split(self) -> str | None:
        name = str(self.extra.get("Split")).lower()
        return name if name in ("train", "val", "test") else None


def pair_of(key: str) -> str:
    return re.sub(r"_e[gx]o$", "", key, flags=re.IGNORECASE)


def without_overlaps(steps: tuple[TrueStep, ...]) -> tuple[TrueStep, ...]:
    """Have two steps that overlap by a slip meet half way."""
    mended = list(steps)
    for first, second in pairwise(sorted(range(len(steps)), key=lambda n: (steps[n].start, steps[n].end))):
        if steps[first].end > steps[second].start + ROUNDING:
            middle = (steps[first].end + steps[second].start) / 2
            mended[first], mended[second] = replace(mended[first], end=middle), replace(mended[second], start=middle)
    return tuple(mended)


def pair_up(videos: Collection[Video]) -> list[tuple[Video, Video]]:
    """Return (demonstration, imitation) for each imitation that has one."""
    demonstrations = {video.pair: video for video in videos if video.view == "exo"}
    return [
        (demonstrations[video.pair], video) for video in videos if video.view == "ego" and video.pair in demonstrations
    ]


def remarks(videos: Collection[Video], paired: bool = True, mended: bool = False) -> list[str]:
    """List what is odd about these labels.

    `paired` says that each video should have its partner among them, and `mended` that overlaps will be taken out.
    """
    overlap = "slightly, which now meet half way" if mended else "and are taken as they are"
    imitations = [video for video in videos if video.view == "ego"]
    wrong = {video.key for video in imitations if any(step.wrong for step in video.steps)}
    whole = {ego.pair for _, ego in pair_up(videos)}
    unknown = {
        video.key: letters
        for video in videos
        if (letters := {found[1] for text in video.written if (found := _PREFIX.match(text))} - {"F", "T"})
    }
    prefixes = ", ".join(f"{letter}:" for letter in sorted(set().union(*unknown.values())))
    findings = {
        "Videos with no partner, left out": [v.key for v in videos if paired and v.pair not in whole],
        "FALSE videos with no F: step": [v.key for v in imitations if v.failed and v.key not in wrong],
        "Videos with an F: step but no FALSE in the name": [
            v.key for v in imitations if v.key in wrong and not v.failed
        ],
        f"Videos with an unknown prefix ({prefixes}), read as correct": list(unknown),
        "Steps with no description, dropped": [v.key for v in videos for _ in range(v.blanks)],
        f"Videos with steps that overlap {overlap}": [v.key for v in videos if without_overlaps(v.steps) != v.steps],
        "Videos with a step past their end": [v.key for v in videos if any(s.end > v.duration + 0.5 for s in v.steps)],
    }
    return Findings(findings).lines()
