"""What is known of one object at one moment: its masks in some views, and the finds in those that lack it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property

from app.masks.rle import rle_iou
from app.workflows.geometry import Expectation, Sighting
from app.workflows.propagate import agreement
from app.workflows.propagate.agreement import Offer, Option
from app.workflows.propagate.finds import Find, Finds
from app.workflows.propagate.lanes import Lane
from app.workflows.propagate.moment import Moment
from app.workflows.propagate.query import Query
from model_zoo.windows import Window

BELIEVED = 0.5
"""A sighting with this chance says where to look in the other views. No rival can have as much."""
SURE = 0.8
"""Two with this chance that agree settle the object's place."""
BEYOND_DOUBT = 0.9
RIVALLED_ABSENT = 0.3
"""A look-alike can score as high as the object. So where other views can outvote a find, this much doubt stays."""
APART_MISFIT = 0.7
"""With more, a thing was probably not where the object was."""
_LEAST_CHECKED = 0.05


class Inquiry:
    def __init__(self, moment: Moment, lanes: Sequence[Lane], frames: Mapping[Lane, int]) -> None:
        """`lanes` are all the object's, and `frames` says which of them to look in."""
        self.moment = moment
        self.finds = {lane: Finds(moment, lane, frame) for lane, frame in frames.items()}
        self._seen = list(moment.seen([lane for lane in lanes if lane not in frames]))
        self._query = Query(moment, lanes, self._seen)
        self._nearness = cache(moment.nearness)
        self._is_recalled = False
        self._elsewhere: list[Inquiry] = []
        """Moments at which the object was in a place that it has since left."""

    @cached_property
    def in_sight(self) -> bool:
        """Whether the wearer sees the object now."""
        return any(seen.lane.view.role == "ego" and not seen.annotation.doubtful for seen in self._seen)

    @property
    def is_lost(self) -> bool:
        """Whether no fixed camera has it now."""
        return all(seen.lane.view.role == "ego" for seen in self._seen)

    def sightings(self, least_chance: float) -> list[Sighting]:
        """Return at most one for each view."""
        found = [best.sighting for finds in self.finds.values() if (best := finds.best(least_chance))]
        return [seen.sighting for seen in self._seen if seen.trust >= least_chance] + found

    def leads(self, least_chance: float) -> list[Sighting]:
        """Return sightings that the cameras' geometry can follow up, likeliest first. No two can be one thing."""
        if not (rig := self.moment.rig):
            return []
        offered = [(seen.trust, seen.sighting) for seen in self._seen]
        offered += [(find.chance, find.sighting) for finds in self.finds.values() for find in finds.ranked]
        leads: list[Sighting] = []
        for chance, sighting in sorted(offered, reverse=True):
            is_new = all(lead.view == sighting.view or rig.misfit([lead, sighting]) > 1 for lead in leads)
            if chance >= least_chance and rig.knows(sighting.view, sighting.frame) and is_new:
                leads.append(sighting)
        return leads

    def answers(self, finds: Finds, lead: Sighting) -> bool:
        """Whether a likely find in this view may be the same thing as the lead."""
        rig, likely = self.moment.rig, (find for find in finds.ranked if find.strength >= BELIEVED)
        return rig is not None and any(rig.misfit([lead, find.sighting]) <= 1 for find in likely)

    def expectation(self, finds: Finds, sightings: Sequence[Sighting]) -> Expectation | None:
        return self.moment.rig.expect(sightings, finds.lane.view.id, finds.frame) if self.moment.rig else None

    @property
    def is_settled(self) -> bool:
        return self._agreeing(SURE) > 1

    def is_placed(self, finds: Finds) -> bool:
        """Whether the cameras' geometry leaves only one place for the object in this view, or none.

        A look-alike often fits one other view. So two views settle it only for themselves, or where it has lain before.
        """
        expected = self.expectation(finds, self.sightings(SURE))
        needed = 2 if self._is_recalled or finds.best(SURE) else 3
        return expected is not None and (expected.kind == "out_of_view" or self._agreeing(SURE) >= needed)

    def is_confirmed(self, finds: Finds) -> bool:
        """Whether the view's best find is sure, and where two other views put the object."""
        return bool(finds.best(SURE)) and self.is_placed(finds) and self._agreeing(SURE) > 2

    def recall(self, settled: Iterable["Inquiry"]) -> None:
        """Take over what was settled at other moments, in the views where it has not moved since."""
        for earlier in settled:
            earlier._elsewhere.clear()  # Or a long take's pictures would all be kept.
            both = [(finds, earlier.finds[lane]) for lane, finds in self.finds.items() if lane in earlier.finds]
            still = [(now, find) for now, then in both if (find := then.best(SURE)) and then.is_unchanged(find, now)]
            for finds, find in still:
                finds.ranked = [replace(find, sighting=find.sighting._replace(frame=finds.frame))]
            if still:
                self._is_recalled = True
            else:
                self._elsewhere.append(earlier)

    def look(self, finds: Finds, window: Window | None, along: Expectation | None) -> None:
        """What lay in its place already while the object was elsewhere is scenery."""
        known = {find.sighting for find in finds.ranked}
        self._query.look(finds, window, along)
        new = [find for find in finds.ranked if find.sighting not in known and find.strength >= _LEAST_CHECKED]
        if scenery := [find for find in new if any(then._rules_out(finds, find) for then in self._elsewhere)]:
            finds.rule_out(scenery)

    def weigh(self) -> None:
        absent = RIVALLED_ABSENT if self.moment.rig else agreement.LEAST_ABSENT
        offers = [Offer([self._option(own, find) for find in own.ranked], absent) for own in self.finds.values()]
        near = self._nearness if self._goes_by_reach else None
        chances = agreement.weigh(offers + [seen.offer for seen in self._seen], self.moment.rig, near)
        for finds, own in zip(self.finds.values(), chances, strict=False):
            finds.rank(own)

    def _rules_out(self, later: Finds, find: Find) -> bool:
        if not ((rig := self.moment.rig) and (own := self.finds.get(later.lane))):
            return False
        others = [one for one in self.sightings(SURE) if one.view != later.lane.view.id]
        if best := own.best(SURE):
            is_apart = rle_iou(best.rle, find.rle) == 0
        else:
            is_apart = rig.misfit([*others, find.sighting._replace(frame=own.frame)]) > APART_MISFIT
        return is_apart and later.is_unchanged(find, own)

    def _agreeing(self, least_chance: float) -> int:
        """Return how many views with so sure a sighting agree on one place, or 0 if any does not."""
        rig, sure = self.moment.rig, self.sightings(least_chance)
        return sum(rig.knows(one.view, one.frame) for one in sure) if rig and rig.place(sure) is not None else 0

    def _option(self, finds: Finds, find: Find) -> Option:
        reach = self.moment.reach(finds.lane.view) if self._goes_by_reach else None
        return Option(find.sighting, find.strength, reach.at(find.sighting.x, find.sighting.y) if reach else None)

    @cached_property
    def _goes_by_reach(self) -> bool:
        """The wearer's hands add nothing where the tracks alone settle the object's place."""
        tracked = [seen.sighting for seen in self._seen if seen.trust >= SURE]
        return self.in_sight and not (self.moment.rig and self.moment.rig.place(tracked) is not None)
