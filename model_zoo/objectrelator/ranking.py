"""From the decoder's proposals to ranked masks at the target's size."""

import heapq
from collections.abc import Iterator
from itertools import islice

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import interpolate

from model_zoo.matcher import Candidate, Match
from model_zoo.objectrelator.pictures import fitted_size
from model_zoo.runtime.priority import give_way

CANDIDATES = 5
SAME_MASK_IOU = 0.8
VISIBLE_SCORE = 0.5


class Proposals:
    """Takes Q x S/4 x S/4 mask logits and the target's shape. Only those that can matter are ever enlarged."""

    def __init__(self, logits: Tensor, shape: tuple[int, ...]) -> None:
        self._logits = logits
        self._shape = shape[:2]
        self._side = 4 * logits.shape[-1]
        self._height, self._width = fitted_size(shape, self._side)
        # Enlarging reads up to one cell into the padding.
        inside = logits[:, : self._height // 4 + 2, : self._width // 4 + 2].flatten(1)
        peaks = inside.amax(1)
        self._ceilings = (peaks.sigmoid() * (peaks > 0)).cpu().numpy()
        coarse = (inside > 0).float()
        shared = coarse @ coarse.T
        areas = shared.diagonal()
        self._same = (shared > SAME_MASK_IOU * (areas[:, None] + areas - shared)).cpu().numpy()
        self._qualities: dict[int, float] = {}

    def rank(self, region_logits: Tensor) -> list[Match]:
        """Take N x Q. In order, each object gets the best proposal that no earlier object got, and its runners-up."""
        matches = []
        taken: list[int] = []
        for chances in region_logits.sigmoid().cpu().numpy():
            best = list(islice(self._best_first(chances, taken), CANDIDATES))
            taken += [query for query, _ in best[:1]]
            candidates = [Candidate((self.enlarge(query) > 0).cpu().numpy(), score) for query, score in best]
            candidates = candidates or [Candidate(np.zeros(self._shape, np.bool_), 0.0)]
            matches.append(Match(candidates[0].score >= VISIBLE_SCORE, candidates))
        return matches

    def heat_map(self, region_logits: Tensor) -> NDArray[np.float32]:
        """Take one object's Q logits. Return, for each part of the target, the most that any proposal claims for it."""
        heat = (region_logits.sigmoid()[:, None, None] * self._logits.sigmoid()).amax(0)
        square = interpolate(heat[None, None], (self._side, self._side), mode="bilinear")
        return square[0, 0, : self._height, : self._width].cpu().numpy()

    def enlarge(self, query: int) -> Tensor:
        """Return one proposal's logits at the target's size."""
        give_way()
        square = interpolate(self._logits[query][None, None], (self._side, self._side), mode="bilinear")
        return interpolate(square[..., : self._height, : self._width], self._shape, mode="bilinear")[0, 0]

    def quality(self, query: int) -> float:
        """Return the mean probability inside one proposal's mask, or 0 if that is empty."""
        if query not in self._qualities:
            logits = self.enlarge(query)
            outside = logits <= 0
            area = outside.numel() - torch.count_nonzero(outside)
            self._qualities[query] = float(logits.sigmoid_().masked_fill_(outside, 0).sum() / (area + 1e-6))
        return self._qualities[query]

    def _best_first(self, chances: np.ndarray, taken: list[int]) -> Iterator[tuple[int, float]]:
        """Yield distinct proposals with their scores. Each waits at an upper bound until its true score is needed."""
        free = [query for query in range(len(chances)) if query not in taken and self._ceilings[query]]
        waiting = sorted((-float(chances[query] * self._ceilings[query]), query, False) for query in free)
        given: list[int] = []
        while waiting:
            loss, query, exact = heapq.heappop(waiting)
            if self._same[query, given].any():
                continue
            if exact:
                given.append(query)
                yield query, -loss
            elif quality := self.quality(query):
                heapq.heappush(waiting, (-float(chances[query]) * quality, query, True))
