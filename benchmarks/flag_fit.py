"""Fits the weights of the signs of doubt, and the chances above which a result is flagged."""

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

FALSE_ALARMS = 0.15
"""The share of good masks that may be flagged."""
FALSE_ALARMS_WHERE_HIDDEN = 0.3
"""The same for right absences. Less is known of them, and one answer settles a long stretch."""
PRIOR_SPREAD = 0.15
"""Narrow, as there are few clips: a wider one ranks the results of a new clip worse."""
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
    weights = Weights(bias, dict(zip(SIGNS, fitted, strict=True)), 1, 1)

    def lowest_threshold(counted: Floats, allowed: float) -> float:
        def is_quiet(threshold: float) -> bool:
            tried = replace(weights, masks_above=threshold, absences_above=threshold)
            flagged = np.concatenate([judge(track.trail, tried).doubtful[track.known] for track in tracks])
            return bool(flagged @ counted <= allowed * counted.sum())

        return float(_THRESHOLDS[bisect_left(_THRESHOLDS[:-1], True, key=is_quiet)])

    masks_above = lowest_threshold(worth * ~bad * masked, FALSE_ALARMS)
    absences_above = lowest_threshold(worth * ~bad * ~masked, FALSE_ALARMS_WHERE_HIDDEN)
    return replace(weights, masks_above=masks_above, absences_above=absences_above)


def _worth(tracks: Sequence[Judged]) -> Floats:
    clips = [track.case.clip for track in tracks for _ in range(track.known.sum())]
    counts = Counter(clips)
    return np.array([min(1, CLIP_WORTH / counts[clip]) for clip in clips])
