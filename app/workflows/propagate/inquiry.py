"""Asks the matcher where one object is at one moment, in all the views that lack it, and weighs the answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean

import numpy as np

from app.masks.rle import Crop, Rle, crop_to_rle, rle_iou, rle_to_mask
from app.workflows.geometry import Expectation, Sighting, sighting_of
from app.workflows.propagate import agreement
from app.workflows.propagate.agreement import Offer, Option
from app.workflows.propagate.consensus import Anchor
from app.workflows.propagate.hints import gather
from app.workflows.propagate.lanes import Lane
from app.workflows.propagate.moment import Moment, Seen
from app.workflows.propagate.stillness import Snapshot
from app.workflows.propagate.track_gaps import is_known
from model_zoo import Hints
from model_zoo.describer.phrases import to_phrase
from model_zoo.windows import Window

BELIEVED = 0.6
"""A sighting with this chance says where to look in the other views."""
SURE = 0.8
"""Two with this chance that agree settle the object's place."""
BEYOND_DOUBT = 0.9
CLOSE_SIDE = 512
"""The size at which the matcher looks at a part of a picture."""
QUERY_SIDE = 768
SAME_IOU = 0.5
NOT_VISIBLE_SHARE = 0.4
"""What is left of a candidate's score if the matcher thinks that the object is not there."""
NEARER = 2
"""A second look at a place is worth it if it enlarges the place so much more."""
LOOK_ALIKE_SCORE = 0.03
FAR_MISFIT = 2
"""A part of the object may be a little off its place."""
_LEAST_SCORE = 0.005


@dataclass(frozen=True)
class Find:
    """One thing that may be the object."""

    rle: Rle
    sighting: Sighting
    scores: tuple[float, ...]
    """From each look that could have found it."""
    chance: float = 0
    """Given all the views."""


class Inquiry:
    def __init__(self, moment: Moment, lanes: Sequence[Lane], frames: Mapping[Lane, int]) -> None:
        """`lanes` are all the object's, and `frames` says which of them to look in."""
        self.moment, self.lanes, self.frames = moment, lanes, frames
        self.finds: dict[Lane, list[Find]] = {lane: [] for lane in frames}
        """The likeliest first."""
        self._seen = list(moment.seen([lane for lane in lanes if lane not in frames]))
        self._looks: dict[Lane, list[Window]] = {lane: [] for lane in frames}

    @property
    def in_sight(self) -> bool:
        """Whether the wearer sees the object now."""
        return any(seen.lane.view.role == "ego" and not seen.annotation.doubtful for seen in self._seen)

    def sightings(self, least_chance: float) -> list[Sighting]:
        """Return at most one for each view."""
        found = [finds[0].sighting for finds in self.finds.values() if finds and finds[0].chance >= least_chance]
        return [seen.sighting for seen in self._seen if seen.trust >= least_chance] + found

    def expectation(self, lane: Lane) -> Expectation | None:
        """Say where the other views put the object in this one."""
        return self.moment.rig and self.moment.rig.expect(self.sightings(BELIEVED), lane.view.id, self.frames[lane])

    def is_placed(self, lane: Lane) -> bool:
        """Whether the cameras' geometry leaves only one place for the object in this view, or none."""
        rig, sure, where = self.moment.rig, self.sightings(SURE), (lane.view.id, self.frames[lane])
        if not (rig and rig.knows(*where)):
            return False
        return rig.place(sure) is not None or getattr(rig.expect(sure, *where), "kind", None) == "out_of_view"

    def has_seen(self, lane: Lane, window: Window) -> bool:
        return any(one.holds(window.centre) and one.span <= NEARER * window.span for one in self._looks[lane])

    def recall(self, earlier: "Inquiry") -> None:
        """Take over what was settled at another moment, in the views where it has not moved since."""
        for lane in self.frames.keys() & earlier.frames.keys():
            if earlier.is_placed(lane) and (finds := earlier.finds[lane]) and finds[0].chance >= SURE:
                picture, find = lane.picture(self.frames[lane]), finds[0]
                if Snapshot.of(lane.picture(earlier.frames[lane]), rle_to_mask(find.rle)).holds_in(picture):
                    self.finds[lane] = [replace(find, sighting=find.sighting._replace(frame=self.frames[lane]))]
                    self._looks[lane] = earlier._looks[lane].copy()

    def look(self, lane: Lane, window: Window | None = None) -> None:
        """Match in the whole picture or, more closely, in a window of it."""
        frame, matcher = self.frames[lane], lane.workspace.models.matcher()
        source, source_frame = self._query
        picture = lane.picture(frame)
        # Only a matcher that can be told a size is known to be at home in a part of a picture.
        part = window if window and matcher.uses_hints else Window.whole(picture.shape)
        if part in self._looks[lane] or not (example := source.example(source_frame)):
            return
        hints = None
        if matcher.uses_hints:
            known = gather(lane.workspace, lane.place(frame), source.place(source_frame), picture.shape)
            others = *known.taken, *lane.scenery.masks_in(picture)
            taken = [mask[part.slices] for mask in others if mask[part.slices].any()]
            # What the wearer is looking at is large, and easy to find again from the wearer's own mask.
            is_near = window or (lane.view.role == "ego" and lane.has_masks)
            hints = Hints(known.examples, taken, None, not window, CLOSE_SIDE if is_near else None, QUERY_SIDE)
        match = matcher.match(*example, np.ascontiguousarray(picture[part.slices]), self._text, hints)
        found = [
            (crop_to_rle(Crop(one.mask, part.top, part.left), *picture.shape[:2]), float(one.score))
            for one in match.candidates
            if one.score >= _LEAST_SCORE and one.mask.any()
        ]
        self._pool(lane, part, [(rle, score * (1 if match.visible else NOT_VISIBLE_SHARE)) for rle, score in found])

    def weigh(self) -> None:
        offers = [Offer([self._option(lane, find) for find in finds]) for lane, finds in self.finds.items()]
        chances = agreement.weigh(offers + [seen.offer for seen in self._seen], self.moment.rig)
        for (lane, finds), own in zip(self.finds.items(), chances, strict=False):
            weighed = [replace(find, chance=chance) for find, chance in zip(finds, own, strict=True)]
            self.finds[lane] = sorted(weighed, key=lambda find: -find.chance)

    def is_confirmed(self, lane: Lane) -> bool:
        """Whether the view's best find is sure, and where two other views put the object."""
        rig, sure, finds = self.moment.rig, self.sightings(SURE), self.finds[lane]
        if not (rig and finds and finds[0].chance >= SURE and rig.knows(lane.view.id, self.frames[lane])):
            return False
        return sum(rig.knows(one.view, one.frame) for one in sure) > 2 and rig.place(sure) is not None

    def anchor(self, lane: Lane) -> Anchor:
        """Return the view's best find, to track from."""
        best, *rivals = self.finds[lane]
        margin = 1 - sum(rival.chance for rival in rivals[:1]) / best.chance
        return Anchor(rle_to_mask(best.rle), best.chance, best.chance < BEYOND_DOUBT, margin)

    def note_look_alikes(self) -> None:
        """What is not where the other views put the object is not the object, now or later."""
        for lane, finds in self.finds.items():
            others = [one for one in self.sightings(SURE) if one.view != lane.view.id]
            if (rig := self.moment.rig) and rig.place(others) is not None:
                for find in finds:
                    if max(find.scores) >= LOOK_ALIKE_SCORE and rig.misfit([*others, find.sighting]) > FAR_MISFIT:
                        lane.scenery.add(lane.picture(self.frames[lane]), rle_to_mask(find.rle))

    def _option(self, lane: Lane, find: Find) -> Option:
        reach = self.moment.reach(lane.view) if self.in_sight and not self._is_tracked else None
        return Option(find.sighting, fmean(find.scores), reach and reach.at(find.sighting.x, find.sighting.y))

    def _pool(self, lane: Lane, part: Window, found: list[tuple[Rle, float]]) -> None:
        """Add one look's candidates to those of earlier looks. A look that passed a thing over gives it nothing."""
        pooled = []
        for find in self.finds[lane]:
            same = next((one for one in found if rle_iou(one[0], find.rle) >= SAME_IOU), None)
            if same:
                found.remove(same)
                find = replace(find, rle=same[0], scores=(*find.scores, same[1]))
            elif _holds(part, find.sighting, lane):
                find = replace(find, scores=(*find.scores, 0))
            pooled.append(find)
        for rle, score in found:
            sighting = sighting_of(lane.view.id, self.frames[lane], rle)
            missed = [0 for earlier in self._looks[lane] if _holds(earlier, sighting, lane)]
            pooled.append(Find(rle, sighting, (*missed, score)))
        self.finds[lane] = pooled
        self._looks[lane].append(part)

    @cached_property
    def _is_tracked(self) -> bool:
        """Whether the tracks alone settle the object's place, so that the wearer's hands add nothing."""
        sure = [seen.sighting for seen in self._seen if seen.trust >= SURE]
        return self.moment.rig is not None and self.moment.rig.place(sure) is not None

    @cached_property
    def _query(self) -> tuple[Lane, int]:
        """The object as it is now, if that is beyond doubt in some view; or else a person's mask nearest in time."""
        if sure := [seen for seen in self._seen if is_known(seen.annotation) and not seen.annotation.doubtful]:
            best: Seen = max(sure, key=lambda seen: (seen.trust, seen.sighting.radius))
            return best.lane, best.frame
        given = [(lane, seed.frame) for lane in self.lanes for seed in lane.seeds.values() if seed.visible]
        return min(given, key=lambda one: abs(self.moment.workspace.time_of(one[0].view, one[1]) - self.moment.time))

    @cached_property
    def _text(self) -> str | None:
        workspace = self.moment.workspace
        if not workspace.models.matcher().uses_text:
            return None
        with workspace.project.read() as reader:
            return to_phrase(reader.object(self.lanes[0].object_id).description) or None


def _holds(window: Window, sighting: Sighting, lane: Lane) -> bool:
    return window.holds(np.array([sighting.x * lane.view.width, sighting.y * lane.view.height]))
