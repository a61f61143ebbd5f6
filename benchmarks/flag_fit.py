"""Fits the weights of the signs of doubt, and the chance above which a result is flagged."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_expit

from benchmarks.flag_cases import Judged
from benchmarks.takes.scores import BAD_IOU
from model_zoo.doubt import Weights, judge
from model_zoo.doubt.signs import SIGNS
from model_zoo.doubt.trail import Floats
from model_zoo.doubt.verdicts import smoothed_signs

FALSE_ALARMS = 0.13
"""The share of good masks that may be flagged."""
PRIOR_SPREAD = 0.4
CLIP_WORTH = 200
"""A clip's results are much alike, so together they count as no more than so many."""
_THRESHOLDS = np.arange(0.05, 0.95, 0.01).round(2)


def fit(tracks: Sequence[Judged]) -> Weights:
    """A logistic regression in which no sign can speak for a result, and each is drawn towards its prior."""
    signs = np.concatenate([smoothed_signs(track.trail)[track.known] for track in tracks])
    bad = np.concatenate([track.overlaps[track.known] < BAD_IOU for track in tracks])
    masked = np.concatenate([track.trail.visible[track.known] for track in tracks])
    worth, priors = _worth(tracks), np.array([sign.prior for sign in SIGNS.values()])

    def loss(values: Floats) -> float:
        logits = values[0] + signs @ values[1:]
        surprise = -worth @ log_expit(np.where(bad, logits, -logits))
        return float(surprise + np.square((values[1:] - priors) / PRIOR_SPREAD).sum() / 2)

    bias, *fitted = minimize(loss, [0, *priors], bounds=[(None, None)] + [(0, None)] * len(priors)).x.round(2).tolist()
    weights = Weights(bias, dict(zip(SIGNS, fitted, strict=True)), 1)

    def is_quiet(threshold: float) -> bool:
        tried = replace(weights, flag_above=threshold)
        flagged = np.concatenate([judge(track.trail, tried).doubtful[track.known] for track in tracks])
        return bool(np.average(flagged, weights=worth * masked * ~bad) <= FALSE_ALARMS)

    return replace(weights, flag_above=float(_THRESHOLDS[bisect_left(_THRESHOLDS[:-1], True, key=is_quiet)]))


def _worth(tracks: Sequence[Judged]) -> Floats:
    clips = [track.case.clip for track in tracks for _ in range(track.known.sum())]
    counts = Counter(clips)
    return np.array([min(1, CLIP_WORTH / counts[clip]) for clip in clips])
