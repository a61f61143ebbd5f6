"""What the matcher's looks at one picture have found of one object."""

from dataclasses import dataclass, replace
from statistics import fmean

import numpy as np

from app.masks.rle import Rle, rle_iou, rle_to_mask
from app.masks.run_lengths import area_and_box
from app.workflows.geometry import Sighting, sighting_of
from app.workflows.propagate.lanes import Lane
from app.workflows.propagate.moment import Moment
from app.workflows.propagate.stillness import Snapshot
from model_zoo.arrays import Image
from model_zoo.windows import Window

SAME_IOU = 0.5
PART_IOU = 0.3
"""Masks with this IoU are one thing too, if one lies within the other."""
_WITHIN = 0.8
GUIDED_ODDS = 0.2
"""What counts of a score's odds if the matcher was told where to look, so that whatever it found had to fit."""


@dataclass(frozen=True)
class Find:
    """One thing that may be the object."""

    rle: Rle
    sighting: Sighting
    scores: tuple[float, ...] = ()
    """From each free look that could have found it."""
    guided_score: float = 0
    is_cut: bool = False
    """Whether it reaches the edge of the window that it was found in."""
    chance: float = 0
    """Given all the views."""

    @property
    def strength(self) -> float:
        """Its chance by its looks alone."""
        guided = GUIDED_ODDS * self.guided_score
        return max(self.free_score, guided / (guided + 1 - self.guided_score))

    @property
    def free_score(self) -> float:
        return fmean(self.scores or (0,))


class Finds:
    def __init__(self, moment: Moment, lane: Lane, frame: int) -> None:
        self._moment, self.lane, self.frame = moment, lane, frame
        self.ranked: list[Find] = []
        """The likeliest first."""
        self.searched: list[Window] = []
        """The parts of the picture that have had a free look."""

    @property
    def picture(self) -> Image:
        return self._moment.picture(self.lane.view, self.frame)

    def best(self, least_chance: float) -> Find | None:
        return self.ranked[0] if self.ranked and self.ranked[0].chance >= least_chance else None

    def chance_of(self, other: Find) -> float:
        """Take a find in another frame of the same view."""
        return sum(find.chance for find in self.ranked if _is_one_thing(find.rle, other.rle))

    def is_unchanged(self, find: Find, other: "Finds") -> bool:
        """Whether one of these finds lies just so in the other's picture."""
        return Snapshot.of(self.picture, rle_to_mask(find.rle)).holds_in(other.picture)

    def add(self, part: Window, candidates: list[tuple[Rle, float]], guided: bool) -> None:
        """Take one look's masks and scores. A free look that passed a thing over counts against it."""
        scored: dict[int, float] = {}
        for rle, score in candidates:
            same = (index for index, find in enumerate(self.ranked) if _is_one_thing(rle, find.rle))
            if (index := next(same, None)) is None:
                index = len(self.ranked)
                self.ranked.append(self._new(rle, part))
            elif self.ranked[index].is_cut and not (new := self._new(rle, part)).is_cut:
                self.ranked[index] = replace(self.ranked[index], rle=rle, sighting=new.sighting, is_cut=False)
            scored[index] = min(scored.get(index, 0) + score, 1)
        for index, find in enumerate(self.ranked):
            if guided:
                self.ranked[index] = replace(find, guided_score=max(find.guided_score, scored.get(index, 0)))
            elif index in scored or self._holds(part, find.sighting):
                self.ranked[index] = replace(find, scores=(*find.scores, scored.get(index, 0)))
        if not guided:
            self.searched.append(part)

    def rule_out(self, scenery: list[Find]) -> None:
        """Drop them, and keep them out of later looks."""
        for find in scenery:
            self.lane.scenery.add(self.picture, rle_to_mask(find.rle))
            self.ranked.remove(find)

    def rank(self, chances: list[float]) -> None:
        weighed = [replace(find, chance=chance) for find, chance in zip(self.ranked, chances, strict=True)]
        self.ranked = sorted(weighed, key=lambda find: -find.chance)

    def _new(self, rle: Rle, part: Window) -> Find:
        sighting = sighting_of(self.lane.view.id, self.frame, rle)
        missed = tuple(0.0 for earlier in self.searched if self._holds(earlier, sighting))
        box = Window(*area_and_box(rle)[1])
        with_margin = Window.around(box.centre, box.size + 2, self.picture.shape)
        return Find(rle, sighting, missed, is_cut=part.joined(with_margin) != part)

    def _holds(self, part: Window, sighting: Sighting) -> bool:
        return part.holds(np.array([sighting.x * self.lane.view.width, sighting.y * self.lane.view.height]))


def _is_one_thing(one: Rle, other: Rle) -> bool:
    overlap, areas = rle_iou(one, other), [area_and_box(rle)[0] for rle in (one, other)]
    shared = overlap * sum(areas) / (1 + overlap)
    return overlap >= SAME_IOU or (overlap >= PART_IOU and shared >= _WITHIN * min(areas))
