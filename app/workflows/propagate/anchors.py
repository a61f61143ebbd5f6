"""Chooses, among one view's finds at several moments, those to track from."""

from collections.abc import Sequence
from statistics import fmean

from app.masks.rle import rle_to_mask
from app.workflows.propagate.consensus import Anchor, Probe, find_anchors
from app.workflows.propagate.finds import Finds
from app.workflows.propagate.inquiry import BELIEVED, BEYOND_DOUBT, SURE, Inquiry
from app.workflows.propagate.track_gaps import Gap
from model_zoo.matcher import Candidate, Match

LASTING_CHANCE = 0.45
"""What a thing that lies still needs on average, where the other cameras had a say at each moment."""
_OFFERED = 3


def anchors_of(gap: Gap, inquiries: Sequence[Inquiry]) -> dict[int, Anchor]:
    """Weigh the finds together with what is known on either side of them, or among them. Return them by frame."""
    lane, probes, confirmed = gap.lane, {}, {}
    moments = [inquiry.finds[lane] for inquiry in inquiries]
    for inquiry, finds in zip(inquiries, moments, strict=True):
        is_judged = inquiry.moment.rig is not None and inquiry.moment.rig.knows(lane.view.id, finds.frame)
        believed = _is_believed(finds) and (not is_judged or _lasts(finds, moments))
        if believed and inquiry.is_confirmed(finds):
            confirmed[finds.frame] = as_anchor(finds)
            probes[finds.frame] = Probe(finds.picture, known=confirmed[finds.frame].mask)
        elif finds.ranked:
            candidates = [Candidate(rle_to_mask(find.rle), find.chance) for find in finds.ranked[:_OFFERED]]
            probes[finds.frame] = Probe(finds.picture, [Match(believed, candidates)])
    bounds = [bound for bound in (gap.before, gap.after) if probes and bound is not None]
    for bound in bounds:
        if example := lane.example(bound):
            probes[bound] = Probe(example[0], known=example[1])
    frames = sorted(probes)
    agreed = find_anchors(lane.workspace.models.tracker(), [probes[frame] for frame in frames])
    return confirmed | {frames[index]: anchor for index, anchor in agreed.items() if frames[index] not in bounds}


def as_anchor(finds: Finds) -> Anchor:
    """Return the best find, to track from."""
    best, *rivals = finds.ranked
    margin = 1 - sum(rival.chance for rival in rivals[:1]) / best.chance
    return Anchor(rle_to_mask(best.rle), best.chance, best.chance < BEYOND_DOUBT, margin)


def _is_believed(finds: Finds) -> bool:
    """Something lies at every expected spot. What was found only by looking there has to be sure."""
    best = finds.best(BELIEVED)
    return best is not None and (best.free_score >= best.strength or best.chance >= SURE)


def _lasts(finds: Finds, moments: Sequence[Finds]) -> bool:
    """The best find is the object at all the moments that show it unchanged, or at none."""
    best = finds.ranked[0]
    alike = [other for other in moments if other is finds or finds.is_unchanged(best, other)]
    return fmean(other.chance_of(best) for other in alike) >= LASTING_CHANCE
