"""The stretches of a view in which an object has to be found from its masks in the other views."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby

import numpy as np

from app.project import Annotation, How
from app.workflows.propagate import stretches
from app.workflows.propagate.consensus import Anchor
from app.workflows.propagate.lanes import REJOIN_FRAMES, Frames, Lane, Origin, Seed, origin_of, suggestion

PROBE_SECONDS = 3.0
"""Where a view has no track, the matcher is asked about this often."""
WINDOW_PROBES = 5
"""How many probes vote together."""
_WRITTEN_AT_ONCE = 200


@dataclass(frozen=True)
class Gap:
    """Frames in a row in which neither a person nor a track from a person's mask has placed the object."""

    lane: Lane
    sources: Sequence[Lane]
    frames: Frames
    before: int | None
    after: int | None
    """The frames that bound it, where the object's place is known."""

    @cached_property
    def revision(self) -> int:
        """The newest of the object's masks by a person, in any view. A newer one calls for a new search."""
        lanes = (self.lane, *self.sources)
        return max(seed.origin.revision for lane in lanes for seed in lane.seeds.values())

    @property
    def span(self) -> tuple[int, int]:
        return int(self.frames[0]), int(self.frames[-1])

    def windows(self) -> list[Frames]:
        """Choose the frames to ask the matcher about. The tracker alone deals with an object hidden for a moment."""
        workspace, view = self.lane.workspace, self.lane.view
        seconds = workspace.time_of(view, self.span[1]) - workspace.time_of(view, self.span[0])
        count = round(seconds / PROBE_SECONDS) + 1
        if self.before is None or self.after is None:
            count = max(count, WINDOW_PROBES)
        elif seconds < PROBE_SECONDS:
            return []
        probes = self.frames[np.unique(np.linspace(0, len(self.frames) - 1, count).round().astype(int))]
        return np.array_split(probes, max(len(probes) // WINDOW_PROBES, 1))

    def finding(self, frame: int, matcher: str, anchor: Anchor | None) -> Annotation:
        if anchor is None:
            return suggestion(None, How.MATCHED, matcher, None, False, Origin(frame, self.revision, True, 0))
        origin = Origin(frame, self.revision, True, REJOIN_FRAMES)
        return suggestion(anchor.mask, How.MATCHED, matcher, anchor.score, anchor.doubtful, origin)

    def is_searched(self, annotation: Annotation | None) -> bool:
        origin = origin_of(annotation)
        return origin is not None and origin.rank == (self.revision, True)


def gaps(lane: Lane, sources: Sequence[Lane], frames: Frames) -> Iterator[Gap]:
    """Split `frames`, which must include all annotated ones in their range, wherever the object's place is known."""
    if not sources:
        return
    position = 0
    for known, group in groupby(is_known(annotation) for _, annotation in lane.read(frames)):
        first, position = position, position + sum(1 for _ in group)
        if not known:
            before = int(frames[first - 1]) if first else None
            after = int(frames[position]) if position < len(frames) else None
            yield Gap(lane, sources, frames[first:position], before, after)


def plan(gap: Gap) -> list[stretches.Stretch] | None:
    """Plan the tracking from what the searches found. Return None if they found nothing."""
    seeds = [
        Seed(Origin(frame, gap.revision, True, REJOIN_FRAMES), True, found.doubtful)
        for frame, found in gap.lane.read(gap.frames)
        if found and found.how == How.MATCHED and found.rle and gap.is_searched(found)
    ]
    if not seeds:
        return None
    return [replace(stretch, span=gap.span) for stretch in stretches.plan(gap.lane, seeds, gap.frames, gap.frames)]


def give_up(gap: Gap, tick: Callable[[int], None]) -> None:
    """Suggest that the object is not visible anywhere in a gap where the searches found nothing."""
    name = gap.lane.workspace.models.matcher().name
    for first in range(0, len(gap.frames), _WRITTEN_AT_ONCE):
        some = gap.lane.read(gap.frames[first : first + _WRITTEN_AT_ONCE])
        if changes := [(frame, old, gap.finding(frame, name, None)) for frame, old in some if old is None or old.rle]:
            gap.lane.write(changes, gap.span)
            tick(len(changes))


def is_known(annotation: Annotation | None) -> bool:
    """Whether a person has labelled this frame, or a track from a person's mask has found the object."""
    if annotation is None:
        return False
    origin = origin_of(annotation)
    return not annotation.how.by_model or (origin is not None and not origin.matched and annotation.rle is not None)
