"""Decides which of a matcher's candidates, over several frames of one view, are the object.

A candidate is tracked through the other frames, and collects the scores of the candidates that its track meets there.
A look-alike may win one frame, but the object wins most.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from app.workflows.propagate.stillness import Snapshot
from model_zoo.arrays import Image, Mask, iou
from model_zoo.matcher import Candidate, Match

if TYPE_CHECKING:
    from model_zoo.tracking import Tracker

MOST_TRACKS = 3
SAME_IOU = 0.5
STILL_IOU = 0.8
"""Masks that overlap this much in two frames are one thing that has not moved, and need no tracking."""
LEAST_SCORE = 0.3
"""A match with a lower score is never tracked from."""
DOUBTFUL_BELOW = 0.5
UNLINKED_SCORE = 0.7
"""The same, for a track that never meets the object where that is known."""
CLOSE_RIVAL = 0.5
"""A rival with this share of the winner's support makes it doubtful."""
LESS_SURE_BY = 0.15
"""A larger mask whose score is this far below the surest one's may have spilled."""


@dataclass(frozen=True)
class Probe:
    """One frame of the view."""

    picture: Image
    matches: Sequence[Match] = ()
    known: Mask | None = None
    """The object's mask, if it is beyond doubt here. A track that lands elsewhere in this frame is a look-alike's."""


class Anchor(NamedTuple):
    mask: Mask
    score: float
    doubtful: bool
    margin: float
    """0 to 1: the share of its support that its closest rival lacks."""


@dataclass(frozen=True, eq=False)
class _Hypothesis:
    """One thing that might be the object."""

    masks: list[Mask | None]
    votes: dict[int, Candidate]
    """The best candidate that it meets in each probe."""
    support: float
    belief: float
    """Its mean score in the matches of the frames where it can be seen."""


def find_anchors(tracker: "Tracker", probes: Sequence[Probe]) -> dict[int, Anchor]:
    """Take frames in order of time. Return the masks to track from, by index: none if the object is not there."""
    known = [probe.known for probe in probes]
    hypotheses = sorted(_hypotheses(tracker, probes), key=lambda hypothesis: -hypothesis.support)
    hypotheses = [hypothesis for hypothesis in hypotheses if all(_meetings(hypothesis.masks, known))]
    believed = [known] if any(mask is not None for mask in known) else []
    anchors: dict[int, Anchor] = {}
    for hypothesis in hypotheses:
        meetings = [same for masks in believed for same in _meetings(hypothesis.masks, masks)]
        # If the tracker never links it to the object that it knows, the matcher must be sure.
        unlinked = bool(believed) and not meetings
        if not all(meetings) or hypothesis.belief < (UNLINKED_SCORE if unlinked else LEAST_SCORE):
            continue
        believed.append(hypothesis.masks)
        rivals = [other.support for other in hypotheses if not all(_meetings(hypothesis.masks, other.masks))]
        closest = min(max(rivals, default=0) / hypothesis.support, 1)
        doubtful = unlinked or closest > CLOSE_RIVAL or hypothesis.belief < DOUBTFUL_BELOW
        surest = max(hypothesis.votes.values(), key=lambda vote: vote.score)
        for index, vote in hypothesis.votes.items():
            if vote.score >= LEAST_SCORE and not _may_have_spilled(vote, surest):
                anchors.setdefault(index, Anchor(vote.mask, float(vote.score), doubtful, 1 - closest))
    return anchors


def _may_have_spilled(vote: Candidate, surest: Candidate) -> bool:
    """A match that is both larger and less sure often takes in a hand, and would teach the tracker to do the same."""
    return vote.score < surest.score - LESS_SURE_BY and bool(vote.mask.sum() > surest.mask.sum())


def _hypotheses(tracker: "Tracker", probes: Sequence[Probe]) -> Iterator[_Hypothesis]:
    """Follow the surest candidate that no track has met yet."""
    left = [(index, m.candidates[0]) for index, probe in enumerate(probes) for m in probe.matches if m.visible]
    left = [(index, candidate) for index, candidate in left if candidate.mask.any() and candidate.score >= LEAST_SCORE]
    for _ in range(MOST_TRACKS):
        if not left:
            return
        start, surest = max(left, key=lambda entry: entry[1].score)
        before = _follow(tracker, probes[start::-1], surest.mask)
        masks = [*before[::-1], *_follow(tracker, probes[start:], surest.mask)[1:]]
        left = [(index, candidate) for index, candidate in left if not _same(masks[index], candidate.mask)]
        yield _weigh(probes, masks)


def _follow(tracker: "Tracker", probes: Sequence[Probe], first: Mask) -> list[Mask | None]:
    masks: list[Mask | None] = [first]
    track, shown, still = None, 1, Snapshot.of(probes[0].picture, first)
    for index, probe in enumerate(probes[1:], 1):
        mask = next((found.mask for found in _candidates(probe) if _same(masks[-1], found.mask, STILL_IOU)), None)
        if mask is None and still.holds_in(probe.picture):
            mask = first
        if mask is None:
            track = track or tracker.start(probes[0].picture, first)
            if shown < index:
                track.replay(tracker.encode(probes[index - 1].picture), masks[-1])
            # Over so many seconds, a track that is unsure has as likely found something else.
            seen, shown = track.step(tracker.encode(probe.picture)), index + 1
            mask = None if seen.doubtful else seen.mask
        masks.append(mask)
    return masks


def _weigh(probes: Sequence[Probe], masks: list[Mask | None]) -> _Hypothesis:
    votes: dict[int, Candidate] = {}
    scores = []
    for index, (probe, mask) in enumerate(zip(probes, masks, strict=True)):
        for match in probe.matches if mask is not None else ():
            met = next((found for found in match.candidates if _same(mask, found.mask)), None)
            scores.append(met.score if met else 0.0)
            if met and (index not in votes or met.score > votes[index].score):
                votes[index] = met
    return _Hypothesis(masks, votes, sum(scores), sum(scores) / len(scores))


def _candidates(probe: Probe) -> list[Candidate]:
    return [candidate for match in probe.matches for candidate in match.candidates]


def _same(a: Mask | None, b: Mask, least: float = SAME_IOU) -> bool:
    return a is not None and iou(a, b) >= least


def _meetings(a: Sequence[Mask | None], b: Sequence[Mask | None]) -> list[bool]:
    """Say, for each frame where both tracks can be seen, whether they are on the same thing."""
    return [_same(one, other) for one, other in zip(a, b, strict=True) if one is not None and other is not None]
