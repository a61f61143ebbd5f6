"""Tracks outwards from seeds, over the frames that have no mask yet or a stale one."""

from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from app.project import Annotation, How
from app.project.seeds import SEED
from app.workflows.propagate.consensus import SAME_IOU
from app.workflows.propagate.follower import Estimate, Follower, find_all, is_current
from app.workflows.propagate.lanes import Frames, Lane, Outdated, Seed
from app.workflows.propagate.origins import REJOIN_FRAMES, Origin, origin_of, suggestion
from model_zoo.arrays import Mask, iou
from model_zoo.groups import grouped

if TYPE_CHECKING:
    from model_zoo.tracking import Tracker

AGREEING_IOU = 0.9
"""Two tracks' masks that reach this in a frame are the same answer."""
_END = 2**62


@dataclass(frozen=True)
class Stretch:
    """From one seed towards the next, or towards the end of the view."""

    lane: Lane
    seed: Seed
    frames: Frames
    """In the order of travel."""
    reach: int
    """How many of the frames are this seed's own. Those beyond are nearer to the next seed."""
    fill: Frames
    """The own frames that must end up with an annotation."""
    other: Seed | None
    """A second mask of the object for the tracker to know."""
    span: tuple[int, int]
    forwards: bool
    revision: int
    """The seed's, or that of a newer mark that ends the stretch: it need not look again at frames filled in now."""
    rival: Seed | None = None
    """A model's seed that ends the stretch, and that this seed's track may contradict."""


def plan(
    lane: Lane, seeds: Sequence[Seed], frames: Frames, fill: Frames, examples: Sequence[Seed] = ()
) -> list[Stretch]:
    """Share out the frames between seeds. All three ascend, and `fill` is part of `frames`.

    `examples` are further masks to recognise the object by, when tracking from a mark that it is not visible.
    """
    masks = [seed for seed in (*seeds, *examples) if seed.visible]
    stretches = []
    for before, after in pairwise([None, *seeds, None]):
        span = before.frame if before else -1, after.frame if after else _END
        between = frames[frames.searchsorted(span[0], "right") : frames.searchsorted(span[1])]
        wanted = fill[fill.searchsorted(span[0], "right") : fill.searchsorted(span[1])]
        for seed, facing, forwards in ((before, after, True), (after, before, False)):
            if seed is None:
                continue
            rival = facing if facing and seed.outranks(facing) else None
            other = facing if facing and facing.visible and not rival else None
            ordered = between if forwards else between[::-1]
            if not seed.visible:
                reach, other = 0, min(masks, key=lambda mask: abs(mask.frame - seed.frame), default=None)
            elif other and other.outranks(seed):
                reach = 0
            elif other:
                reach = int(np.count_nonzero((2 * between <= sum(span)) == forwards))
            else:
                reach = len(between)
            revision = max(
                mark.origin.revision for mark in (seed, facing) if mark and (mark is seed or not mark.visible)
            )
            own = np.intersect1d(ordered[:reach], wanted)
            if len(between) or rival:
                stretches.append(Stretch(lane, seed, ordered, reach, own, other, span, forwards, revision, rival))
    return stretches


def sweep(stretches: Iterable[Stretch], tracker: "Tracker", tick: Callable[[int], None]) -> None:
    """Go forwards and then backwards, so that all objects meet each frame's encoding together."""
    stretches = list(stretches)
    _advance([stretch for stretch in stretches if stretch.forwards], tracker, tick, lambda frame: frame)
    _advance([stretch for stretch in stretches if not stretch.forwards], tracker, tick, lambda frame: -frame)


def spread(stretches: Iterable[Stretch], tracker: "Tracker", tick: Callable[[int], None], centre: int) -> None:
    """Do the frames nearest to `centre` first, whichever side they are on."""
    _advance(stretches, tracker, tick, lambda frame: abs(frame - centre))


def _advance(
    stretches: Iterable[Stretch], tracker: "Tracker", tick: Callable[[int], None], order: Callable[[int], int]
) -> None:
    """Find together all the objects whose turn it is, in one frame of each view."""
    walks = {}
    for stretch in stretches:
        follower = Follower(stretch.lane, tracker, stretch.seed, stretch.other)
        walks[follower] = _follow(stretch, follower, tracker, tick)
    waiting = {follower: frame for follower, walk in walks.items() if (frame := next(walk, None)) is not None}
    while waiting:
        due: dict[Follower, int] = {}
        for followers in grouped(waiting, lambda follower: follower.lane.view.id).values():
            frame = min((waiting[follower] for follower in followers), key=order)
            due |= {follower: frame for follower in followers if waiting[follower] == frame}
        for follower, found in find_all(due, tracker).items():
            del waiting[follower]
            with suppress(StopIteration):
                waiting[follower] = walks[follower].send(found)
        walks = {follower: walks[follower] for follower in waiting}


def _follow(
    stretch: Stretch, follower: Follower, tracker: "Tracker", tick: Callable[[int], None]
) -> Generator[int, Estimate, None]:
    """Yield each frame that needs work, and store what is sent back as found there."""
    lane, seed, fill = stretch.lane, stretch.seed, set(stretch.fill.tolist())
    last_filled = max(fill, key=lambda frame: abs(frame - seed.frame), default=None)
    lead, contradicted = seed.origin, not seed.visible
    for index, (frame, old) in enumerate(lane.read(stretch.frames)):
        if old and (not old.how.by_model or SEED in old.extra):
            raise Outdated
        was = origin_of(old)
        stale = was is not None and lead.pending > 0 and was.rank < lead.rank
        orphaned = was is not None and index < stretch.reach and lane.is_orphan(was)
        if not (stale or orphaned or (frame in fill and _is_missing(old, seed, tracker))):
            if was:
                lead = was
                follower.passed.append((frame, old))
            continue
        had, is_correction = lane.mask(old), stale and not orphaned and not seed.origin.matched
        # A mark that the object is hidden is no reason to find it where it was not found before.
        found = None if is_correction and had is None and not seed.visible else (yield frame)
        # Nor does a track that has lost the object say anything against one that it has never contradicted.
        if found is None or (is_correction and found.mask is None and had is not None and not contradicted):
            lead = lead._replace(pending=lead.pending - 1)
            _keep(stretch, follower, frame, old, lead)
            tick(1)
            continue
        mask, maker, score, doubtful, evidence = found
        if mask is not None:
            contradicted |= had is not None and iou(mask, had) < SAME_IOU
            if taken := lane.is_taken(frame, mask):
                evidence = {**evidence, "taken": 1}
            # Right beside a mark that the object is hidden, a mask may be the very look-alike that was rejected.
            doubtful |= seed.doubtful or (index == 0 and not seed.visible) or taken
        if was:
            pending = max(lead.pending - 1, 0) if _agree(mask, had) else REJOIN_FRAMES
        else:
            # Where two fresh tracks meet, neither is a reason to doubt the other.
            pending = 0 if frame == last_filled and not stretch.rival else lead.pending
        revision = max(seed.origin.revision if was else stretch.revision, lead.revision)
        lead = Origin(seed.frame, revision, seed.origin.matched, pending)
        new = suggestion(mask, How.TRACKED, maker, score, doubtful, lead, evidence)
        lane.write([(frame, old, new)], stretch.span)
        tick(1)
    if stretch.rival and lead.pending and lead.rank > stretch.rival.origin.rank:
        yield from _challenge(stretch, stretch.rival.frame, lead)


def _keep(stretch: Stretch, follower: Follower, frame: int, old: Annotation | None, lead: Origin) -> None:
    """Make the old answer the new track's own, to go on from."""
    assert old
    kept = replace(old, extra=old.extra | {"origin": lead.stored()})
    stretch.lane.write([(frame, old, kept)], stretch.span)
    follower.passed.append((frame, kept))


def _challenge(stretch: Stretch, frame: int, lead: Origin) -> Generator[int, Estimate, None]:
    """A track that has not rejoined the old one goes on to the model's seed. If it replaces that, the plan is void."""
    lane = stretch.lane
    old = lane.at(frame)
    if old and SEED in old.extra and (theirs := lane.mask(old)) is not None:
        mask, maker, score, doubtful, evidence = yield frame
        # A track that has lost the object says nothing against a seed that shows it.
        stands = stretch.seed.visible if mask is None else doubtful or iou(mask, theirs) >= SAME_IOU
        if stands:
            return
        new = suggestion(mask, How.TRACKED, maker, score, doubtful, lead._replace(pending=REJOIN_FRAMES), evidence)
        lane.write([(frame, old, new)], stretch.span)
    raise Outdated


def _is_missing(old: Annotation | None, seed: Seed, tracker: "Tracker") -> bool:
    was = origin_of(old)
    if old is None or was is None:
        return True
    if old.how == How.TRACKED:
        return not is_current(old, tracker)
    # The matcher's "not visible" holds only until a track from one of its finds comes by.
    return old.rle is None and seed.origin.matched > 0


def _agree(a: Mask | None, b: Mask | None) -> bool:
    return a is b if a is None or b is None else iou(a, b) >= AGREEING_IOU
