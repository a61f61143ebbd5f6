"""What one export holds, read from one snapshot of the project."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from app.formats.manifest import ObjectInfo
from app.formats.words import counted
from app.project import Annotation, Mark, Reader, Take, TakeObject, View
from app.workflows.identity import Identity
from app.workflows.progress import Progress
from app.workflows.workspace import Workspace

_FRAMES_AT_ONCE = 64
_CHECKED = (Mark.ACCEPTED, Mark.NOT_VISIBLE)


@dataclass
class Summary:
    path: Path
    takes: int = 0
    masks: int = 0
    pictures: int = 0
    timelines: int | None = None
    notes: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        if self.timelines is not None:
            return f"Exported {counted(self.timelines, 'timeline')}."
        pictures = f" and {counted(self.pictures, 'picture')}" if self.pictures else ""
        return f"Exported {counted(self.masks, 'mask')}{pictures} of {counted(self.takes, 'take')}."


@dataclass
class Contents:
    """A take, and which of its frames have something to export."""

    take: Take
    uid: str
    views: list[View]
    objects: list[TakeObject]
    frames: dict[int, list[int]]
    """By view id."""
    tracks: set[tuple[int, int]]
    """Object id and view id."""


class Selection:
    def __init__(
        self,
        workspace: Workspace,
        reader: Reader,
        identity: Identity,
        takes: list[Take],
        suggestions: bool,
        progress: Progress,
        summary: Summary,
    ) -> None:
        self.workspace = workspace
        self.reader = reader
        self.identity = identity
        self.takes = takes
        self.suggestions = suggestions
        self.marks = tuple(Mark) if suggestions else _CHECKED
        self.summary = summary
        self.progress = progress
        self._done = self._next_report = 0
        totals = np.zeros(max(Mark) + 1, np.int64)
        for take in takes:
            progress(0, None)
            for _, marks in reader.marks(take.id).values():
                totals += np.bincount(marks, minlength=len(totals))
        self._total = int(totals[list(self.marks)].sum())
        summary.takes = len(takes)
        if not suggestions and (left := int(totals[Mark.SUGGESTED] + totals[Mark.DOUBTFUL])):
            summary.notes.append(f"Left out {counted(left, 'suggested mask')} that nobody has accepted.")

    def contents(self, take: Take) -> Contents:
        views = self.reader.views(take.id)
        wanted = np.zeros(max(Mark) + 1, np.bool_)
        wanted[list(self.marks)] = True
        frames: dict[int, set[int]] = {view.id: set() for view in views}
        tracks = set()
        for (object_id, view_id), (numbers, marks) in self.reader.marks(take.id).items():
            if chosen := numbers[wanted[marks]].tolist():
                frames[view_id].update(chosen)
                tracks.add((object_id, view_id))
        in_order = {view_id: sorted(numbers) for view_id, numbers in frames.items()}
        return Contents(take, self.identity.of_take(take), views, self.reader.objects(take.id), in_order, tracks)

    def track(self, view: View, thing: TakeObject) -> dict[int, Annotation]:
        found = self.reader.annotations(view.take_id, thing.id, view.id, marks=self.marks)
        return {place.frame: annotation for place, annotation in found}

    def by_frame(self, view: View, frames: list[int]) -> Iterator[tuple[int, dict[int, Annotation]]]:
        """Yield each of the ascending `frames` with its annotations, by object id."""
        for start in range(0, len(frames), _FRAMES_AT_ONCE):
            window = frames[start : start + _FRAMES_AT_ONCE]
            found: dict[int, dict[int, Annotation]] = defaultdict(dict)
            for place, annotation in self.reader.annotations(
                view.take_id, view_id=view.id, frames=(window[0], window[-1]), marks=self.marks
            ):
                found[place.frame][place.object_id] = annotation
            yield from ((frame, found[frame]) for frame in window)

    def largest_mask(self, view: View) -> tuple[int, int]:
        """Return its height and width, or the view's if there is none."""
        sizes = self.reader.mask_sizes(view.take_id, view.id, self.marks)
        return max(sizes, key=math.prod, default=(view.height, view.width))

    def object_info(self, thing: TakeObject) -> ObjectInfo:
        words = {name: getattr(thing, name) for name in ("name", "description", "named_by", "described_by")}
        return ObjectInfo(id=thing.id, key=self.identity.of_object(thing), **words)

    def advance(self, annotations: int = 0) -> None:
        """Count finished annotations. With none, as after a slow step, progress is reported at once."""
        self._done += annotations
        if not annotations or self._done >= self._next_report:
            self._next_report = self._done + 200
            self.progress(min(self._done, self._total), self._total)


def provenance(annotation: Annotation) -> dict[str, Any]:
    """Say who or what made it. A mask imported from another Crossview project keeps its first maker."""
    return annotation.extra.get("made_by") or {
        "state": annotation.state.value,
        "how": annotation.how.value,
        "author": annotation.author,
        "model": annotation.model,
        "score": annotation.score,
    }
