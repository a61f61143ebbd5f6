import os
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from model_zoo import ModelError, load_detector
from model_zoo.imitation import Features
from model_zoo.savax import checkpoint
from model_zoo.savax.card import Validation
from tests.model_zoo.savax import goldens
from tests.model_zoo.savax.goldens import write_authors
from tests.model_zoo.savax.performances import perform

STATE = goldens.state_dict(32)


def features(seconds, seed, width=32):
    return Features(seconds, {"rows": np.random.default_rng(seed).standard_normal((5 * seconds, width), np.float32)})


def test_the_authors_checkpoint_gets_the_behaviour_it_was_trained_with_and_a_warning(tmp_path):
    detector = load_detector("auto", write_authors(tmp_path / "theirs", STATE, epoch=2, k_ratio=1.0), "cpu")
    first, second = (detector.predict(features(4, seed), features(6, seed + 9)) for seed in (0, 1))
    assert first == second
    timeline = detector.compare(features(4, 0), features(6, 9))
    assert "hardly depend on what the videos show" in timeline.note
    assert (timeline.detector, len(detector.card.settings.faults)) == ("savax (theirs/model-best.pth)", 4)
    assert detector.card.settings.view_strength == pytest.approx(0.52)


@pytest.mark.parametrize(
    ("step", "overall", "kind", "failed"),
    [(1e-4, 1e-4, "wrong", True), (1 - 1e-4, 1e-4, "ok", False), (1 - 1e-4, 1 - 1e-4, "ok", True)],
)
def test_the_authors_two_thresholds_point_opposite_ways(tmp_path, step, overall, kind, failed):
    write_authors(tmp_path, STATE, words=False, fixed_fine_threshold=step, fixed_overall_threshold=overall)
    (shown, steps), (tried, _) = perform(range(3), seed=0), perform(range(3), seed=1)
    timeline = load_detector("savax", tmp_path / "model-best.pth", "cpu").compare(shown, tried, steps)
    assert {(step.kind, step.kind_at(0.5)) for step in timeline.steps} == {(kind, kind)}
    assert (timeline.error_score >= 0.5) == failed
    assert "vocabulary_egome.json" in timeline.note


@pytest.mark.parametrize(
    ("steps", "auprc", "chance", "convincing"),
    [(10, 0.25, 0.1, True), (9, 0.9, 0.1, False), (50, 0.39, 0.2, False), (50, 0.12, 0.04, False)],
)
def test_a_validation_convinces_only_well_above_chance(steps, auprc, chance, convincing):
    assert Validation(error_steps=steps, mean_auprc=auprc, chance=chance).convincing == convincing


@pytest.mark.parametrize(
    ("tensors", "options", "message"),
    [
        ({"fuser.norm_e1.bias": None}, {}, "fuser.norm_e1.bias is missing"),
        ({"transformer.pos_trans.bias": None}, {}, "pos_trans.bias is missing"),
        ({"fuser.e_sa_blocks.0.norm1.bias": torch.ones(32)}, {}, "is not one of SAVA-X's tensors"),
        ({"count_head.1.bias": torch.ones(11)}, {}, r"shape \[11\] instead of \[21\]"),
        ({"count_head.1.bias": torch.full((21,), torch.nan)}, {}, "not numbers"),
        ({"caption_head.1.logit.bias": torch.ones(4722)}, {}, "should be the same as caption_head.0.logit.bias"),
        ({}, {"fusion_type": "concat_time"}, "its fusion_type is 'concat_time'"),
        ({}, {"visual_feature_type": ["videomae"]}, "cannot run"),
        ({}, {"k_ratio": 7}, "keep is wrong"),
        ({}, {"nheads": 5}, "settings beside"),
        ({}, {"vocab_size": 10}, "not this checkpoint's vocabulary"),
    ],
)
def test_loading_is_strict(tmp_path, tensors, options, message):
    state = {name: value for name, value in (STATE | tensors).items() if value is not None}
    with pytest.raises(ModelError, match=message):
        checkpoint.read(write_authors(tmp_path, state, **options))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda weights: os.truncate(weights, 5000), "cut off"),
        (lambda weights: weights.write_text("hello"), "not a file of PyTorch weights"),
        (lambda weights: torch.save(SimpleNamespace(), weights), "unsafe"),
        (lambda weights: torch.save({"epoch": 1, "model": {}}, weights), "not a SAVA-X checkpoint"),
        (lambda weights: weights.with_name("info.json").unlink(), r"info\.json is missing"),
        (Path.unlink, "not a SAVA-X checkpoint"),
    ],
)
def test_a_spoilt_checkpoint_gets_a_clear_message(tmp_path, spoil, message):
    spoil(write_authors(tmp_path, STATE) / "model-best.pth")
    with pytest.raises(ModelError, match=message):
        checkpoint.read(tmp_path)
