"""Searches again, on a crop around the likeliest place, when a match on the whole picture is unsure or says no.

An object that is smaller than a patch still warms its place, but SAM's clicks miss it and its cues are faint.
"""

from collections.abc import Callable
from dataclasses import replace
from itertools import islice

import numpy as np

from model_zoo.arrays import Image
from model_zoo.matcher import Candidate, Hints, Match
from model_zoo.sam import crops
from model_zoo.sam.grids import distinct
from model_zoo.windows import Pair
from model_zoo.zeroshot.ranking import MOST_CANDIDATES, SAME_ANSWER_IOU

UNSURE_SCORE = 0.6
LEAST_SCORE = 0.5
"""The best of a crop that scores less is no reason to change the answer."""
CROP_SHARE = 0.25
"""The crop's side, as a share of the picture's longer one."""
SIDE = 512


def is_wanted(match: Match, hints: Hints) -> bool:
    """A caller that says where, or how closely, to look is doing its own search."""
    is_unsure = match.candidates[0].score < UNSURE_SCORE or not match.visible
    return is_unsure and hints.side is None and hints.where is None


def improve(match: Match, target: Image, hints: Hints, place: Pair, look: Callable[[Image, Hints], Match]) -> Match:
    """Have `look` match on a crop about `place`, in pixels, and put its answer first if that is better."""
    crop = crops.square(place, CROP_SHARE * max(target.shape[:2]), target.shape)
    taken = [mask[crop.slices] for mask in hints.taken]
    closer = look(np.ascontiguousarray(target[crop.slices]), replace(hints, taken=taken, side=SIDE))
    best = closer.candidates[0]
    if best.score < max(match.candidates[0].score, LEAST_SCORE) or crops.cuts(crop, best.mask, target.shape):
        return match
    found = [Candidate(crops.in_whole(crop, best.mask, target.shape), best.score), *match.candidates]
    kept = islice(distinct((one.mask for one in found), SAME_ANSWER_IOU), MOST_CANDIDATES)
    return Match(match.visible or closer.visible, [found[index] for index in kept])
