import copy
import json
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import pytest

from app.errors import UserError
from app.formats.challenge import scored_size
from app.masks.rle import mask_to_rle
from app.workflows.evaluate import statistics
from app.workflows.evaluate.challenge_files import score_files
from app.workflows.evaluate.measures import measure
from app.workflows.evaluate.run_report import Evaluation
from benchmarks import plain_measures

CASES = json.loads(Path(__file__).with_name("metric_cases.json").read_bytes())
WHOLE = CASES["end_to_end"]


def scored(tmp_path, submission):
    (tmp_path / "truth.json").write_text(json.dumps(WHOLE["ground_truth"]))
    (tmp_path / "guess.json").write_text(json.dumps(submission), encoding="utf-8-sig")
    return Evaluation(*score_files(tmp_path / "truth.json", tmp_path / "guess.json"))


@pytest.mark.parametrize("case", CASES["mask_cases"], ids=lambda case: case["name"])
def test_masks_score_as_the_official_evaluator_has_it(case):
    size = case["height"], case["width"]
    masks = np.zeros((2, *size), bool)
    for mask, rects in zip(masks, (case["gt_rects"], case["pred_rects"]), strict=True):
        for x, y, width, height in rects:
            mask[y : y + height, x : x + width] = True
    expected = case["iou"], case["location_error"], case["contour_accuracy"]
    assert measure(*map(mask_to_rle, masks), size)[:3] == pytest.approx(expected, abs=1e-6)


def test_sizes_are_the_official_ones():
    assert all(list(scored_size(*case["stored"])) == case["scored"] for case in CASES["resize_cases"])


def test_any_masks_score_as_they_do_on_whole_pictures():
    rng = np.random.default_rng(0)

    def blobs(shape, centres):
        mask = np.full(shape, rng.random() < 0.1, np.uint8)
        for centre in centres[: rng.integers(4)] + rng.normal(0, 0.02, 2):
            axes = rng.uniform(0, 0.2, 2) ** 1.5 * shape
            cv2.ellipse(mask, (centre * shape[::-1], axes, rng.uniform(0, 180)), int(rng.random() < 0.9), cv2.FILLED)
        return mask_to_rle(mask.view(bool))

    for _ in range(300):
        shape, centres = rng.integers(20, 900, 2), rng.uniform(-0.05, 1.05, (3, 2))
        truth, guess = blobs(shape, centres), blobs(np.array(scored_size(*shape)), centres)
        assert measure(truth, guess)[:3] == pytest.approx(plain_measures.measure(truth, guess), abs=1e-9)


def test_a_whole_submission_scores_as_the_official_evaluator_has_it(tmp_path):
    found = scored(tmp_path, WHOLE["submission"])
    assert found.official() == {key: pytest.approx(values, abs=1e-6) for key, values in WHOLE["expected"].items()}
    assert found.all_remarks() == []


def frames_of(results):
    return results["take-a"]["masks"]["bowl_0"]["aria01_214-1_cam01"]


@pytest.mark.parametrize(
    ("spoil", "remark"),
    [
        (
            lambda results: frames_of(results).pop("30"),
            "Frames with no prediction, counted as wrong: 1, such as bowl_0",
        ),
        (lambda results: frames_of(results).pop("60"), "Frames with no prediction"),
        (lambda results: frames_of(results)["0"].update(confidence=float("nan")), "score is NaN or missing"),
        (lambda results: frames_of(results)["0"]["pred_mask"].update(size=[480, 270]), "Masks of another size"),
        (lambda results: frames_of(results)["0"]["pred_mask"].update(counts="!"), "broken mask"),
        (lambda results: results.update(other=results.pop("take-b")), "unknown takes, not scored: 1, such as other"),
    ],
)
def test_a_fault_is_named_and_never_raises_a_score(tmp_path, spoil, remark):
    submission = copy.deepcopy(WHOLE["submission"])
    spoil(submission["ego-exo"]["results"])
    found = scored(tmp_path, submission)
    assert remark in " ".join(found.all_remarks())
    for name, value in found.official()["ego-exo"].items():
        assert (value - WHOLE["expected"]["ego-exo"][name]) * (-1 if name == "location_error" else 1) < 1e-9


def test_an_empty_submission_is_refused(tmp_path):
    with pytest.raises(UserError, match="no usable prediction"):
        scored(tmp_path, {"ego-exo": {"results": {}}})


def test_intervals_resample_takes_and_not_frames():
    def cases(take_ids, ious):
        fields = {"truth": "visible", "visible": 1.0, "location_error": 0.0, "contour_accuracy": 1.0, "change": "same"}
        return pd.DataFrame({"take_id": take_ids, "iou": ious, **fields})

    ious = np.repeat([0.1, 0.9, 0.2, 0.8], 100)
    clustered, independent = cases(np.repeat(range(4), 100), ious), cases(range(400), ious)
    wide, narrow = (np.ptp(statistics.scores(each).intervals["iou"]) for each in (clustered, independent))
    assert wide > 0.5 > 0.1 > narrow
    assert statistics.scores(cases([1, 1], [0.1, 0.9])).intervals["iou"] is None
    assert not statistics.difference(clustered.assign(other_iou=0.45))["more_than_noise"]
    assert statistics.difference(clustered.assign(other_iou=ious - 0.05))["more_than_noise"]
