"""What one export holds, read from one snapshot of the project."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from app.errors import UserError
from app.formats.manifest import ObjectInfo
from app.formats.words import counted, some_of
from app.project import Annotation, Mark, Reader, State, Take, TakeObject, View
from app.project.attributes import AttributeValue, AttributeValues
from app.project.prompts import count_waiting, waiting_prompts
from app.project.records import PRELABELLED
from app.workflows.exporting.categories import Categories, Standing
from app.workflows.exporting.definitions import Lists
from app.workflows.runtime.progress import Progress
from app.workflows.runtime.workspace import Workspace
from app.workflows.takes.identity import Identity
from model_zoo.groups import grouped

_FRAMES_AT_ONCE = 64
_MARKS = max(Mark) + 1
_CHECKED = (Mark.ACCEPTED, Mark.NOT_VISIBLE)
_GUESSED = [Mark.SUGGESTED, Mark.DOUBTFUL]


@dataclass
class Summary:
    path: Path
    takes: int = 0
    masks: int = 0
    pictures: int = 0
    timelines: int | None = None
    set_aside: int = 0
    """Masks that are in the files, but not in the lists that a model is trained from."""
    notes: list[str] = field(default_factory=list)
    """What was left out or changed, and why."""

    @property
    def is_empty(self) -> bool:
        """Whether no mask or timeline went out. The files are still written, and may list takes and objects."""
        return not (self.masks or self.timelines or self.set_aside)

    def lines(self) -> list[str]:
        """Say what went out, and then what did not."""
        return [str(self), *self.notes]

    def __str__(self) -> str:
        if self.timelines is not None:
            return f"Exported {counted(self.timelines, 'timeline')}." if self.timelines else "Exported no timelines."
        pictures = f" and {counted(self.pictures, 'picture')}" if self.pictures else ""
        masks = counted(self.masks, "mask") if self.masks else "no masks"
        return f"Exported {masks}{pictures} of {counted(self.takes, 'take')}."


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
    unfinished: dict[int, set[int]]
    """By view id, the frames in which an object has only a suggested mask that is left out, or only a box."""
    unclassed: dict[int, set[int]]
    """By view id, the frames that show an object whose class is undecided."""

    def partly_labelled(self, view: View) -> set[int]:
        return self.unfinished[view.id] | self.unclassed[view.id]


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
        partial: bool = False,
        polygons: bool = False,
        classes: Sequence[str] = (),
    ) -> None:
        self.workspace = workspace
        self.reader = reader
        self.identity = identity
        self.takes = takes
        self.categories = Categories(workspace.project, reader, classes, suggestions)
        self.lists = Lists(reader, self.categories.classes)
        self.polygons = polygons
        self.suggestions = suggestions
        self.partial = partial
        self.marks = tuple(Mark) if suggestions else _CHECKED
        self.summary = summary
        self.progress = progress
        self._done = self._next_report = 0
        self._kept: dict[int, list[int] | None] = {}
        """By take id, the objects that the filter of classes leaves. None is all."""
        self._boxes = count_waiting(reader)
        self._bare_takes: list[str] = []
        self._bare_objects: list[str] = []
        self._counts = {take.id: self._count(take) for take in takes}
        self.categories.require_known()
        self._totals = sum(self._counts.values(), np.zeros(_MARKS, np.int64))
        self._total = int(self._totals[list(self.marks)].sum())
        summary.takes = len(takes)

    def _count(self, take: Take) -> NDArray[np.int64]:
        """Return how many it has of each `Mark`."""
        self.progress(0, None)
        totals, labelled, every = np.zeros(_MARKS, np.int64), set(), self.reader.objects(take.id)
        things = self._unfiltered(every)
        self._kept[take.id] = [thing.id for thing in things] if len(things) < len(every) else None
        for object_id, _, _, marks in self._tracks(take):
            counts = np.bincount(marks, minlength=_MARKS)
            totals += counts
            if counts[list(self.marks)].any():
                labelled.add(object_id)
        for thing in things:
            self.categories.meet(thing, thing.id in labelled)
        if labelled:
            self._bare_objects += [thing.name for thing in things if thing.id not in labelled]
        else:
            self._bare_takes.append(take.name)
        return totals

    def _unfiltered(self, things: list[TakeObject]) -> list[TakeObject]:
        return [thing for thing in things if self.categories.standing(thing) != Standing.FILTERED]

    def _tracks(self, take: Take) -> Iterator[tuple[int, int, NDArray[np.int64], NDArray[np.int64]]]:
        """Yield an object's id, a view's, the frames and their marks."""
        return ((*key, *track) for key, track in self.reader.marks(take.id, self._kept[take.id]).items())

    def omissions(self, is_all: bool) -> list[str]:
        """Say what no format of masks can hold, since it is not there or not accepted."""
        lines = []
        if not self.suggestions and (left := int(self._totals[_GUESSED].sum())):
            lines.append(f"Left out {counted(left, 'suggested mask')} that nobody has accepted.")
        if boxes := sum(self._boxes.get(take.id, 0) for take in self.takes):
            lines.append(f"Left out {boxes:,} imported boxes and points that pre-labelling has not outlined yet.")
        state = "labelled" if self.suggestions else "accepted"
        for noun, where, names in (("take", "in", self._bare_takes), ("object", "for", self._bare_objects)):
            if names:
                lines.append(f"Nothing is {state} {where} {counted(len(names), noun)}: {some_of(names)}.")
        if is_all and (removed := [take.name for take in self.reader.takes(removed=True)]):
            lines.append(f"Left out {counted(len(removed), 'removed take')}: {some_of(removed)}.")
        if self._total and self._total == self._totals[Mark.NOT_VISIBLE]:
            lines.append(f"Every object is marked as not visible wherever it is {state}.")
        return lines

    def require_footage(self) -> None:
        for view in (view for take in self.takes for view in self.reader.views(take.id)):
            if not view.path.exists():
                advice = "Relink it, or export without the frames (--no-pictures)."
                raise UserError(f"{view.path} has been moved or deleted. {advice}")

    def contents(self, take: Take) -> Contents:
        views = self.reader.views(take.id)
        wanted = np.zeros(_MARKS, np.bool_)
        wanted[list(self.marks)] = True
        frames: dict[int, set[int]] = {view.id: set() for view in views}
        unfinished: dict[int, set[int]] = {view.id: set() for view in views}
        unclassed: dict[int, set[int]] = {view.id: set() for view in views}
        objects = self._unfiltered(self.reader.objects(take.id))
        standings, tracks = {thing.id: self.categories.standing(thing) for thing in objects}, set()
        for place in waiting_prompts(self.reader, take.id) if take.id in self._boxes else ():
            if place.object_id in standings:
                unfinished[place.view_id].add(place.frame)
        for object_id, view_id, numbers, marks in self._tracks(take):
            if standings[object_id] == Standing.UNDECIDED:
                unclassed[view_id].update(numbers[np.isin(marks, [Mark.ACCEPTED, *_GUESSED])].tolist())
            if chosen := numbers[wanted[marks]].tolist():
                frames[view_id].update(chosen)
                tracks.add((object_id, view_id))
            if len(chosen) < len(numbers) and standings[object_id] != Standing.BACKGROUND:
                unfinished[view_id].update(numbers[np.isin(marks, _GUESSED)].tolist())
        in_order = {view_id: sorted(numbers) for view_id, numbers in frames.items()}
        return Contents(take, self.identity.of_take(take), views, objects, in_order, tracks, unfinished, unclassed)

    def count_masks(self, take: Take) -> int:
        """Count those that are to be exported. A doubtful frame need not have one."""
        counts = self._counts[take.id]
        if not self.suggestions:
            return int(counts[Mark.ACCEPTED])
        kept = self._kept[take.id]
        doubtful = self.reader.annotations(take.id, kept, marks=[Mark.DOUBTFUL]) if counts[Mark.DOUBTFUL] else ()
        shown = sum(label.rle is not None for _, label in doubtful)
        return int(counts[Mark.ACCEPTED] + counts[Mark.SUGGESTED]) + shown

    def track(self, view: View, thing: TakeObject) -> dict[int, Annotation]:
        found = self.reader.annotations(view.take_id, thing.id, view.id, marks=self.marks)
        return {place.frame: annotation for place, annotation in found}

    def by_frame(self, view: View, frames: list[int]) -> Iterator[tuple[int, dict[int, Annotation]]]:
        """Yield each of the ascending `frames` with its annotations, by object id."""
        for start in range(0, len(frames), _FRAMES_AT_ONCE):
            window = frames[start : start + _FRAMES_AT_ONCE]
            found: dict[int, dict[int, Annotation]] = defaultdict(dict)
            for place, annotation in self.reader.annotations(
                view.take_id, self._kept[view.take_id], view.id, (window[0], window[-1]), self.marks
            ):
                found[place.frame][place.object_id] = annotation
            yield from ((frame, found[frame]) for frame in window)

    def largest_mask(self, view: View) -> tuple[int, int]:
        """Return its height and width, or the view's if there is none."""
        sizes = self.reader.mask_sizes(view.take_id, self._kept[view.take_id], view.id, self.marks)
        return max(sizes, key=math.prod, default=(view.height, view.width))

    def object_infos(self, contents: Contents) -> list[ObjectInfo]:
        values, infos = self.values(contents), []
        for thing in contents.objects:
            words = {name: getattr(thing, name) for name in ("name", "description", "named_by", "described_by")}
            info = ObjectInfo(id=thing.id, key=self.identity.of_object(thing), **words)
            own = self.lists.classes.of(thing)
            if own or not thing.class_suggested:
                info.class_name, info.classed_by = own.name if own else None, thing.classed_by
                info.class_suggested = thing.class_suggested
            info.prelabelled = bool(thing.extra.get(PRELABELLED))
            info.attributes = self.lists.value_infos(values.get(thing.id, ()), contents.views)
            infos.append(info)
        return infos

    def values(self, contents: Contents) -> dict[int, list[AttributeValue]]:
        """By object id."""
        found = AttributeValues(self.reader).of_take(contents.take.id) if self.lists.attributes else []
        return grouped(found, lambda value: value.object_id)

    def advance(self, annotations: int = 0) -> None:
        """Count finished annotations. With none, as after a slow step, progress is reported at once."""
        self._done += annotations
        if not annotations or self._done >= self._next_report:
            self._next_report = self._done + 200
            self.progress(min(self._done, self._total), self._total)


def provenance(annotation: Annotation) -> dict[str, Any]:
    """Say who or what made it. A mask imported from another Crossview project keeps its first maker."""
    made = annotation.extra.get("made_by") or {
        "state": annotation.state.value,
        "how": annotation.how.value,
        "author": annotation.author,
        "model": annotation.model,
        "score": annotation.score,
    }
    return made | {"doubtful": annotation.doubtful} if annotation.state == State.SUGGESTED else made
