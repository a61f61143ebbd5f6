"""One object in one view, as propagation reads and writes it."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from app.masks.rle import mask_to_rle, rle_iou, rle_to_mask
from app.project import Annotation, How, Mark, Place, Reader, UndoStep, View
from app.project.seeds import SEED, model_seeds
from app.workflows.propagate.origins import REJOIN_FRAMES, Origin, Round, origin_of
from app.workflows.propagate.scenery import Scenery
from app.workflows.runtime.workspace import Workspace
from model_zoo.arrays import Image, Mask

Frames = NDArray[np.int64]
_SETTLED = (Mark.ACCEPTED, Mark.NOT_VISIBLE)
_READ_AT_ONCE = 256
_TAKEN_IOU = 0.7
"""A mask with a higher IoU with another object's has probably jumped to that one."""


class Outdated(Exception):
    """The masks have changed since the work was planned."""


@dataclass(frozen=True)
class Seed:
    origin: Origin
    visible: bool
    doubtful: bool = False
    proposed: bool = False
    """A model put it forward, so it counts only until a person's later word contradicts it."""

    @property
    def frame(self) -> int:
        return self.origin.seed

    def outranks(self, other: "Seed") -> bool:
        return other.proposed and not self.proposed and self.origin.revision > other.origin.revision


class Lane:
    def __init__(self, workspace: Workspace, step: UndoStep, object_id: int, view: View) -> None:
        self.workspace, self.step, self.object_id, self.view = workspace, step, object_id, view
        self.seeds: dict[int, Seed] = {}
        """What a person said or a model put forward, by frame, in order."""
        self.frames: Frames = np.zeros(0, np.int64)
        """Those that a propagation through the take works on."""
        self.scenery = Scenery()
        """The look-alikes that it has met, and the places where it looked in vain."""
        self._revisions: list[tuple[int, int | None]] = []
        with workspace.project.read() as reader:
            for (_, _, frame), given in reader.annotations(step.take_id, object_id, view.id, by_person=True):
                if given.mark in _SETTLED:
                    self._revisions.append((frame, given.revision))
                # Accepting changes no pixels, so it is no reason to track anything again.
                news = given.how not in (How.ACCEPTED, How.ACCEPTED_IN_RANGE)
                origin = Origin(frame, (given.revision or 0) * news, Round.GIVEN, REJOIN_FRAMES * news)
                self.seeds[frame] = Seed(origin, given.rle is not None)
            for frame, revision in model_seeds(reader, object_id, view.id).items():
                self.seeds[frame] = Seed(Origin(frame, revision, Round.GIVEN, REJOIN_FRAMES), True, proposed=True)
        self.seeds = dict(sorted(self.seeds.items()))

    @property
    def has_masks(self) -> bool:
        return any(seed.visible for seed in self.seeds.values())

    def is_orphan(self, origin: Origin) -> bool:
        """Whether the given mask that this was tracked from is gone."""
        return not (origin.matched or origin.moved or origin.seed in self.seeds)

    def is_known(self, annotation: Annotation | None) -> bool:
        """Whether this is a person's label or a model's seed, or a track from one has found the object."""
        if annotation is None:
            return False
        if (origin := origin_of(annotation)) is None:
            return not annotation.how.by_model or SEED in annotation.extra
        return not (origin.matched or self.is_orphan(origin)) and annotation.rle is not None

    def annotated(self) -> Frames:
        with self.workspace.project.read() as reader:
            marks = reader.marks(self.step.take_id, self.object_id, self.view.id)
        return next((frames for frames, _ in marks.values()), np.zeros(0, np.int64))

    def times(self, frames: Frames) -> NDArray[np.float64]:
        """Return the take's times, in seconds."""
        clip = self.workspace.clip(self.view)
        return clip.times[clip.frames.searchsorted(frames).clip(max=len(clip.frames) - 1)] + self.view.offset

    def read(self, frames: Frames) -> Iterator[tuple[int, Annotation | None]]:
        """Yield what is at each of the frames, which ascend or descend."""
        for first in range(0, len(frames), _READ_AT_ONCE):
            some = frames[first : first + _READ_AT_ONCE].tolist()
            with self.workspace.project.read() as reader:
                found = dict(self._between(reader, (min(some), max(some))))
            yield from ((frame, found.get(frame)) for frame in some)

    def at(self, frame: int) -> Annotation | None:
        with self.workspace.project.read() as reader:
            return reader.annotation(self.place(frame))

    def picture(self, frame: int) -> Image:
        return self.workspace.picture(self.view, frame)

    def mask(self, annotation: Annotation | None) -> Mask | None:
        if annotation is None or annotation.rle is None:
            return None
        mask = rle_to_mask(annotation.rle, (self.view.height, self.view.width))
        return mask if mask.any() else None

    def example(self, frame: int) -> tuple[Image, Mask] | None:
        """Return the frame's picture and the object's mask in it, if it has one."""
        mask = self.mask(self.at(frame))
        return None if mask is None else (self.picture(frame), mask)

    def is_taken(self, frame: int, mask: Mask) -> bool:
        """Whether another object has much the same mask there."""
        with self.workspace.project.read() as reader:
            here = reader.annotations(self.step.take_id, None, self.view.id, (frame, frame))
            others = [found.rle for place, found in here if found.rle and place.object_id != self.object_id]
        rle = mask_to_rle(mask)
        return any(rle_iou(rle, other) > _TAKEN_IOU for other in others)

    def write(self, changes: Sequence[tuple[int, Annotation | None, Annotation | None]], span: tuple[int, int]) -> None:
        """Replace each frame's old annotation by a new one.

        Raise `Outdated`, and write nothing, if an old one is gone or a person has since labelled within `span`.
        """
        first = bisect_left(self._revisions, span[0], key=lambda entry: entry[0])
        last = bisect_right(self._revisions, span[1], key=lambda entry: entry[0])
        with self.workspace.project.write() as writer:
            # Marks are in the index, so this costs little even in a long stretch.
            now = [(frame, given.revision) for frame, given in self._between(writer, span, _SETTLED)]
            # Flags change in place, so only the revision tells.
            stored = [(writer.annotation(self.place(frame)), old) for frame, old, _ in changes]
            replaced = any((found and found.revision) != (old and old.revision) for found, old in stored)
            if replaced or now != self._revisions[first:last] or writer.object(self.object_id).deleted:
                raise Outdated
            writer.put(self.step, [(self.place(frame), new) for frame, _, new in changes])

    def place(self, frame: int) -> Place:
        return Place(self.object_id, self.view.id, frame)

    def _between(
        self, reader: Reader, frames: tuple[int, int], marks: Sequence[Mark] | None = None
    ) -> Iterator[tuple[int, Annotation]]:
        found = reader.annotations(self.step.take_id, self.object_id, self.view.id, frames, marks)
        return ((place.frame, annotation) for place, annotation in found)
