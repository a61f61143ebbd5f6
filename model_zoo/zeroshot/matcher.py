"""Finds a masked object in another picture."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from model_zoo import catalog, sam
from model_zoo.arrays import Image, Mask, check_image, check_mask, iou
from model_zoo.errors import ModelError
from model_zoo.matcher import Candidate, Hints, Match, Matcher
from model_zoo.runtime.cache import Cache, content_key
from model_zoo.runtime.devices import fast_precision, pick_device
from model_zoo.runtime.pinned_cache import PinnedCache
from model_zoo.sam.grids import cells_of, distinct, enlarge, shrink
from model_zoo.sam.proposer import Proposal, Proposer
from model_zoo.sam.second_look import redraw
from model_zoo.sam.segmenter import to_unit
from model_zoo.zeroshot import backbone, close_ups, closer_search, cues, head, pieces, places, ranking
from model_zoo.zeroshot.backbone import Backbone, PatchEmbeddings
from model_zoo.zeroshot.correlation import Correlation
from model_zoo.zeroshot.head import Head
from model_zoo.zeroshot.proposals import around, search
from model_zoo.zeroshot.similarity import Similarity

SMALL_SIDE = 768
"""SAM searches at this side, for half the work, if the picture has no more pixels than that."""
MOST_REDRAWN = 3
LEAST_REDRAWN_SCORE = 0.1
"""Alternatives that nobody is likely to want stay rough."""
MOST_PIECES = 5
"""Only the likeliest proposals are tried as pieces of one object."""
HEAT_RANGE = 12
"""The heat map shows this much below the highest heat."""


class ZeroShot(Matcher):
    """A candidate's score estimates the chance that it is the object, with an IoU of at least one half."""

    uses_hints = True

    def __init__(
        self, features: Backbone, segmenter: sam.Segmenter, light: Head | None = None, label: str = ""
    ) -> None:
        self.name = f"zeroshot ({features.name}{f' with light head {label}' if light else ''}, {segmenter.name})"
        self.backbone = features
        self._segmenter = segmenter
        self._head = light
        self._correlations: Cache[Correlation] = PinnedCache(140 << 20)

    def with_head(self, light: Head, label: str) -> "ZeroShot":
        """Return a matcher that shares this one's models and encoded pictures."""
        if (*light.down.shape, *light.up.shape) != (self.backbone.width, *[len(light.up)] * 2, self.backbone.width):
            raise ModelError(f"The adapter {label} does not fit {self.backbone.name}. Undo it, or train it again.")
        return ZeroShot(self.backbone, self._segmenter, light, label)

    def prepare(self, image: Image) -> None:
        check_image(image)
        self.backbone.embed(image)
        self._proposer(image, None)

    def match_at(self, query: Image, mask: Mask, target: Image, point: Sequence[float]) -> list[Candidate]:
        check_image(query, "query")
        check_mask(mask, query)
        prompt = to_unit([point], target)
        proposer, similarity = self._segmenter.proposer(target), self._similarity(query, mask, target, Hints())
        found = around(proposer, similarity, prompt)
        ranked = ranking.rank(found, cues.measure([similarity], found), known_visible=True)
        pixel = cells_of(prompt, np.array(target.shape[1::-1]))
        return self._finish(proposer, ranked.proposals, target, lambda drawn: bool(drawn[pixel].all()))

    def propose(self, query: Image, mask: Mask, target: Image, hints: Hints) -> tuple[list[Proposal], cues.Cues]:
        """Return the rough masks that a match chooses from, and what speaks for each."""
        proposer = self._proposer(target, hints.side)
        queries = [(query, mask), *hints.examples]
        similarities = [self._similarity(*one, target, hints) for one in queries]
        heat = torch.stack([similarity.heat for similarity in similarities]).mean(0)
        heat += places.of_patches(hints.where, similarities[0].correlation.target)
        found = search(proposer, replace(similarities[0], heat=heat))
        taken = [shrink(other, proposer.side) > 0.5 for other in hints.taken]
        found = [
            one for one in found if all(iou(one.mask, other) < ranking.SAME_ANSWER_IOU for other in taken)
        ] or found
        measured = cues.measure(similarities, found)
        likeliest = ranking.shortlist(found, measured, places.of_proposals(hints.where, found), MOST_PIECES)
        if unions := pieces.joined([found[index] for index in likeliest]):
            found = found + unions
            measured = cues.Cues(*map(torch.cat, zip(measured, cues.measure(similarities, unions), strict=True)))
        listed = ranking.shortlist(found, measured, places.of_proposals(hints.where, found))
        alike = close_ups.likeness(self.backbone, queries, target, [found[index] for index in listed])
        return found, measured._replace(close_up=close_ups.spread(alike, listed, found))

    def _match(self, query: Image, mask: Mask, target: Image, text: str | None) -> Match:
        return self._match_with(query, mask, target, text, Hints())

    def _match_with(self, query: Image, mask: Mask, target: Image, text: str | None, hints: Hints) -> Match:
        match = self._look(query, mask, target, hints)
        if not closer_search.is_wanted(match, hints):
            return match
        similarity = self._similarity(query, mask, target, hints)
        place = similarity.correlation.target.centres(similarity.heat.argmax()).numpy() * target.shape[1::-1]
        return closer_search.improve(match, target, hints, place, partial(self._look, query, mask))

    def _look(self, query: Image, mask: Mask, target: Image, hints: Hints) -> Match:
        found, measured = self.propose(query, mask, target, hints)
        ranked = ranking.rank(found, measured, places.of_proposals(hints.where, found))
        return Match(ranked.visible, self._finish(self._proposer(target, hints.side), ranked.proposals, target))

    def _finish(
        self,
        proposer: Proposer,
        ranked: list[tuple[Proposal, float]],
        target: Image,
        allowed: Callable[[Mask], bool] = lambda _: True,
    ) -> list[Candidate]:
        """Take a second look at the best proposals, and bring all to the picture's size."""
        masks = []
        for index, (proposal, score) in enumerate(ranked):
            first = proposal.cleaned()
            is_wanted = index == 0 or (index < MOST_REDRAWN and score >= LEAST_REDRAWN_SCORE)
            finer = redraw(self._segmenter, proposer, target, first) if is_wanted else None
            masks.append(finer if finer is not None and allowed(finer) else enlarge(first.logits, target.shape))
        return [Candidate(masks[index], ranked[index][1]) for index in distinct(masks, ranking.DISTINCT_IOU)]

    def _heat_map(self, query: Image, mask: Mask, target: Image, text: str | None) -> NDArray[np.float32]:
        similarity = self._similarity(query, mask, target, Hints())
        heat = similarity.heat.view(similarity.correlation.target.rows, -1)
        return (1 + (heat - heat.max()) / HEAT_RANGE).clamp(min=0).numpy()

    def _proposer(self, image: Image, side: int | None) -> Proposer:
        is_small = image.shape[0] * image.shape[1] <= SMALL_SIDE**2
        return self._segmenter.proposer(image, side or (SMALL_SIDE if is_small else None))

    def _embed(self, image: Image, side: int | None) -> PatchEmbeddings:
        embeddings = self.backbone.embed(image, side)
        return self._head.adapt(embeddings) if self._head else embeddings

    def _similarity(self, query: Image, mask: Mask, target: Image, hints: Hints) -> Similarity:
        def correlate() -> Correlation:
            return Correlation.of(self._embed(query, hints.query_side), self._embed(target, hints.side))

        key = content_key(query), hints.query_side, content_key(target), hints.side
        return Similarity.of(self._correlations.get(key, correlate), shrink(mask, backbone.COLOUR_SIDE))


def load(
    checkpoint: str | Path | None = None, device: str | None = None, segmenter: sam.Segmenter | str | None = None
) -> ZeroShot:
    """`checkpoint` holds DINOv2 or an adapter. `segmenter` is a loaded SAM, or its weights."""
    chosen = pick_device(device)
    source = checkpoint or catalog.default_source("features", chosen.type)
    light = head.read(source)
    features = backbone.load(light.features if light else source, chosen, fast_precision(chosen))
    plain = ZeroShot(features, segmenter if isinstance(segmenter, sam.Segmenter) else sam.load(segmenter, device))
    return plain.with_head(light, Path(source).name) if light else plain
