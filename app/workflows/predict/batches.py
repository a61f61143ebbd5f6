"""Answers a batch of questions. It knows no project, so that it can run on another machine."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from app.errors import UserError
from app.masks.rle import Rle, mask_to_rle, rle_to_query
from app.media import Clip, FrameReader
from app.project.cases import Answer
from app.workflows.annotate.matching import ALTERNATIVES
from app.workflows.propagate.consensus import Anchor, Probe, find_anchors
from model_zoo import Match, Matcher
from model_zoo.arrays import Image, Mask, iou
from model_zoo.groups import grouped
from model_zoo.runtime.cache import Cache
from model_zoo.runtime.priority import give_way

if TYPE_CHECKING:
    from model_zoo.tracking import Tracker

Shot = tuple[int, int]
"""A view's id and one of its frames."""
_PROBES = 5
"""With a tracker, how many of an object's frames in a batch the matcher is asked about."""


class Ask(NamedTuple):
    case_id: int
    object_id: int
    query: Shot
    mask: Rle | None
    target: Shot
    text: str
    round_trip: bool


@dataclass(frozen=True)
class Batch:
    take_id: int
    clips: dict[int, Clip]
    asks: list[Ask]
    """In order of time, so that the models' caches still hold a picture whenever it is needed again."""
    cache: Path


@dataclass(frozen=True)
class Done:
    take_id: int
    asked: int
    model: str
    answers: dict[int, Answer]
    error: str | None
    """Why the rest of the batch has no answers."""


def predict(batch: Batch, matcher: Matcher, tracker: "Tracker | None") -> Done:
    """With a tracker, the matcher looks at a few frames and the tracker fills in the others."""
    answers, error = {}, None
    with closing(FrameReader(batch.cache)) as reader:
        pictures: Cache[Image] = Cache(200 << 20)
        predictor = _Predictor(
            matcher, lambda shot: pictures.get(shot, lambda: reader.read(batch.clips[shot[0]], shot[1]))
        )
        try:
            for case_id, answer in predictor.propagate(batch.asks, tracker) if tracker else predictor.each(batch.asks):
                answers[case_id] = answer
        except UserError as fault:
            error = str(fault)
    return Done(batch.take_id, len(batch.asks), matcher.name, answers, error)


@dataclass(frozen=True)
class _Predictor:
    matcher: Matcher
    picture: Callable[[Shot], Image]

    def each(self, asks: list[Ask]) -> Iterator[tuple[int, Answer]]:
        for ask in asks:
            found = self._match(ask)
            if found is None:
                yield ask.case_id, Answer(False, 0, [], self.matcher.name)
                continue
            masks = [(mask_to_rle(each.mask), float(each.score)) for each in found.candidates[:ALTERNATIVES]]
            back = self._round_trip(ask, found.candidates[0].mask if found.visible else None)
            yield ask.case_id, Answer(bool(found.visible), masks[0][1], masks, self.matcher.name, back)

    def propagate(self, asks: list[Ask], tracker: "Tracker") -> Iterator[tuple[int, Answer]]:
        for track in grouped(asks, lambda ask: (ask.object_id, ask.query[0], ask.target[0])).values():
            probed = np.unique(np.linspace(0, len(track) - 1, _PROBES).round().astype(int)).tolist()
            probes = [Probe(self.picture(track[n].target), list(filter(None, [self._match(track[n])]))) for n in probed]
            anchors = {probed[n]: anchor for n, anchor in find_anchors(tracker, probes).items()}
            if not anchors:
                yield from ((ask.case_id, Answer(False, 0, [], self.matcher.name)) for ask in track)
            for start, anchor in anchors.items():
                yield self._answered(track[start], anchor.mask, anchor.score, self.matcher.name)
                nearest = [n for n in range(len(track)) if min(anchors, key=lambda at: abs(at - n)) == start]
                yield from self._follow(tracker, anchor, track[start : nearest[-1] + 1])
                yield from self._follow(tracker, anchor, track[nearest[0] : start + 1][::-1])

    def _follow(self, tracker: "Tracker", anchor: Anchor, asks: list[Ask]) -> Iterator[tuple[int, Answer]]:
        """Track the first one's answer through the others."""
        if len(asks) < 2:
            return
        follower = tracker.start(self.picture(asks[0].target), anchor.mask)
        for ask in asks[1:]:
            seen = follower.step(tracker.encode(self.picture(ask.target)))
            score = 1 - seen.score if seen.mask is None else min(seen.score, anchor.score)
            yield self._answered(ask, seen.mask, score, tracker.name)

    def _answered(self, ask: Ask, mask: Mask | None, score: float, model: str) -> tuple[int, Answer]:
        masks = [] if mask is None else [(mask_to_rle(mask), float(score))]
        return ask.case_id, Answer(mask is not None, float(score), masks, model, self._round_trip(ask, mask))

    def _match(self, ask: Ask) -> Match | None:
        """Ego-Exo4D has query masks with no pixel, which ask nothing."""
        give_way()
        if ask.mask is None:
            return None
        query, text = self.picture(ask.query), ask.text if self.matcher.uses_text else ""
        return self.matcher.match(query, rle_to_query(ask.mask, query.shape), self.picture(ask.target), text or None)

    def _round_trip(self, ask: Ask, mask: Mask | None) -> float | None:
        if not (ask.round_trip and ask.mask and mask is not None and mask.any()):
            return None
        query, text = self.picture(ask.query), ask.text if self.matcher.uses_text else ""
        back = self.matcher.match(self.picture(ask.target), mask, query, text or None)
        return float(iou(back.candidates[0].mask, rle_to_query(ask.mask, query.shape)))
