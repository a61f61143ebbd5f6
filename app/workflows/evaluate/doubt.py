"""How likely a prediction is to be wrong, with no truth to go by."""

from collections import defaultdict
from itertools import pairwise
from operator import attrgetter

import numpy as np
import pandas as pd
from pycocotools import mask as coco

from app.masks.rle import rle_iou
from app.project.cases import Answer, Question
from model_zoo.groups import grouped

_WEIGHTS = {"score": 2, "margin": 1, "round_trip": 2, "steadiness": 1}
_CLEAR_MARGIN = 0.5
"""A lead over the second candidate that leaves no doubt."""
_SURE = 0.8
_FAR_IOU = 0.3
"""A prediction that scores `_SURE`, and has less IoU than this with a label, casts doubt on the label."""


def risk(cases: pd.DataFrame) -> "pd.Series[float]":
    """A weighted mean of the doubts of whichever signs a case has, from 0 to 1."""
    signs = cases[list(_WEIGHTS)].assign(margin=cases["margin"] / _CLEAR_MARGIN).clip(0, 1)
    # Saying "not visible" is the surer the lower the score, and the other signs are about a mask.
    hidden = cases["visible"] == 0
    signs.loc[hidden, "score"] = 1 - signs.loc[hidden, "score"]
    signs.loc[hidden, ["margin", "round_trip"]] = 0.5
    weights = pd.Series(_WEIGHTS)
    return 1 - (signs * weights).sum(axis=1) / (signs.notna() * weights).sum(axis=1)


def likely_label_errors(cases: pd.DataFrame) -> "pd.Series[bool]":
    """Mark where the model is sure of a mask that an imported label contradicts."""
    contradicted = (cases["truth"] == "hidden") | (cases["iou"] < _FAR_IOU)
    return (cases["origin"] == "imported") & (cases["visible"] == 1) & (cases["score"] >= _SURE) & contradicted


def steadiness(questions: dict[int, Question], answers: dict[int, Answer]) -> dict[int, float]:
    """Return how well each answer agrees with those before and after it for the same object and views."""
    track_of = attrgetter("object_id", "query_view_id", "target_view_id")
    in_order = sorted(answers, key=lambda case_id: questions[case_id].target_frame)
    tracks = grouped(in_order, lambda case_id: track_of(questions[case_id]))
    agreements = defaultdict(list)
    for earlier, later in (pair for track in tracks.values() for pair in pairwise(track)):
        agreement = _agreement(answers[earlier], answers[later])
        agreements[earlier].append(agreement)
        agreements[later].append(agreement)
    return {case_id: float(np.mean(each)) for case_id, each in agreements.items()}


def _agreement(a: Answer, b: Answer) -> float:
    """Half is for the area, which an object keeps even while a head-worn camera throws it about."""
    if not (a.visible and b.visible and a.mask and b.mask):
        return float(a.visible == b.visible)
    smaller, larger = sorted(coco.area([a.mask.to_coco(), b.mask.to_coco()]).tolist())
    return (rle_iou(a.mask, b.mask) + smaller / max(larger, 1)) / 2
