"""The stretches of a view in which an object has to be found from its masks in the other views."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby

from app.project import Annotation, How
from app.workflows.propagate import stretches
from app.workflows.propagate.consensus import Anchor
from app.workflows.propagate.lanes import Frames, Lane, Seed
from app.workflows.propagate.origins import REJOIN_FRAMES, Origin, Round, origin_of, suggestion

_MOMENTARY_SECONDS = 3.0
_WRITTEN_AT_ONCE = 200


@dataclass(frozen=True, eq=False)
class Gap:
    """Frames in a row in which neither a seed nor a track from one has placed the object."""

    lane: Lane
    sources: Sequence[Lane]
    frames: Frames
    before: int | None
    after: int | None
    """The frames that bound it, where the object's place is known."""

    @cached_property
    def revision(self) -> int:
        """The newest of the object's seeds, in any view. A newer one calls for a new search."""
        lanes = (self.lane, *self.sources)
        return max(seed.origin.revision for lane in lanes for seed in lane.seeds.values())

    @property
    def span(self) -> tuple[int, int]:
        return int(self.frames[0]), int(self.frames[-1])

    @property
    def needs_search(self) -> bool:
        """The tracker alone deals with an object that is hidden for a moment."""
        first, last = self.lane.times(self.frames[[0, -1]])
        return self.before is None or self.after is None or last - first >= _MOMENTARY_SECONDS

    def record(self, anchors: Mapping[int, Anchor], round_: Round) -> None:
        """Write what the matcher found, by frame."""
        changes = []
        for frame, (mask, score, doubtful, margin) in anchors.items():
            origin = Origin(frame, self.revision, round_, REJOIN_FRAMES)
            evidence = {"match": score, "margin": margin, "doubted": doubtful}
            found = suggestion(mask, How.MATCHED, self._matcher, score, doubtful, origin, evidence)
            changes.append((frame, self.lane.at(frame), found))
        self.lane.write(changes, self.span)

    def absence(self, frame: int) -> Annotation:
        """Return the matcher's word that the object is not visible."""
        origin = Origin(frame, self.revision, Round.SEARCH, 0)
        return suggestion(None, How.MATCHED, self._matcher, None, False, origin, {})

    @property
    def _matcher(self) -> str:
        return self.lane.workspace.models.matcher().name

    def is_searched(self, annotation: Annotation | None, round_: Round = Round.SEARCH) -> bool:
        origin = origin_of(annotation)
        return origin is not None and origin.revision >= self.revision and origin.matched >= round_

    def runs(self, wanted: Callable[[Annotation | None], bool]) -> Iterator["Gap"]:
        """Yield the parts of it whose annotations are all `wanted`."""
        position, frames = 0, self.frames
        for is_wanted, run in groupby(wanted(found) for _, found in self.lane.read(frames)):
            first, position = position, position + sum(1 for _ in run)
            if is_wanted:
                before = int(frames[first - 1]) if first else self.before
                after = int(frames[position]) if position < len(frames) else self.after
                yield replace(self, frames=frames[first:position], before=before, after=after)


def gaps(lanes: Sequence[Lane]) -> Iterator[Gap]:
    """Take one object's lanes, and split each wherever the object's place is known."""
    for lane in lanes:
        if sources := [other for other in lanes if other is not lane]:
            yield from _gaps_in(lane, sources)


def _gaps_in(lane: Lane, sources: Sequence[Lane]) -> Iterator[Gap]:
    return Gap(lane, sources, lane.frames, None, None).runs(lambda found: not lane.is_known(found))


def plan(gap: Gap, round_: Round) -> list[stretches.Stretch]:
    """Plan the tracking from what the matcher found in that round."""
    seeds = [
        Seed(origin, True, found.doubtful)
        for _, found in gap.lane.read(gap.frames)
        if found and found.how == How.MATCHED and found.rle and (origin := origin_of(found))
        if origin.revision >= gap.revision and origin.matched == round_
    ]
    return [replace(stretch, span=gap.span) for stretch in stretches.plan(gap.lane, seeds, gap.frames, gap.frames)]


def give_up(gap: Gap, tick: Callable[[int], None]) -> None:
    """Suggest that the object is not visible anywhere in a gap where the search found nothing."""
    for first in range(0, len(gap.frames), _WRITTEN_AT_ONCE):
        changes = [
            (frame, old, gap.absence(frame))
            for frame, old in gap.lane.read(gap.frames[first : first + _WRITTEN_AT_ONCE])
            if old is None or (old.rle and not gap.is_searched(old))
        ]
        if changes:
            gap.lane.write(changes, gap.span)
            tick(len(changes))
