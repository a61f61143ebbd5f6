import shutil

import pytest
import torch

from benchmarks.objectrelator_weights import synthetic_tensor
from model_zoo import load_matcher
from model_zoo.objectrelator.layout import Layout, window_index
from model_zoo.objectrelator.network import Network
from model_zoo.objectrelator.settings import Settings
from tests.model_zoo.cards import DEVICES, needs_a_card
from tests.model_zoo.objectrelator import goldens


@pytest.mark.parametrize("size", ["small", "full"])
def test_layout_is_the_authors_list_of_tensors(size):
    with torch.device("meta"):
        layout = Layout(Network(goldens.golden_settings(size)))
    assert layout.shapes == {name: row["shape"] for name, row in goldens.tensor_list(size).items()}


def test_default_settings_are_the_papers():
    assert goldens.golden_settings("full") == Settings()


def test_synthetic_weights_are_those_of_the_goldens():
    for name, row in goldens.tensor_list("small").items():
        values = window_index(12) if name.endswith("position_index") else synthetic_tensor(name, row["shape"])
        if values.is_floating_point():
            ends = [float(row["fill_first"]), float(row["fill_last"])]
            assert values.flatten()[[0, -1]].tolist() == pytest.approx(ends, rel=1e-4), name
        else:
            assert (values.shape, row["dtype"]) == (row["shape"], "int64")


@pytest.mark.parametrize("case", goldens.CASES)
def test_every_stage_agrees_with_the_authors_code(small_matcher, case):
    goldens.assert_stages_agree(small_matcher, "small", case)


@pytest.mark.parametrize("case", ["two_mean", "one_mean"])
def test_cached_matching_gives_the_authors_masks(small_matcher, case):
    goldens.assert_answers_agree(small_matcher.match_many(*goldens.inputs(case)), "small", case)


@needs_a_card
@pytest.mark.parametrize("case", goldens.CASES)
def test_every_stage_agrees_on_a_card(small, case, float32):
    goldens.assert_stages_agree(load_matcher("objectrelator", small, "cuda"), "small", case)


@needs_a_card
@pytest.mark.parametrize("case", ["two_mean", "one_mean"])
def test_a_cards_float16_gives_the_authors_masks(small, case):
    matcher = load_matcher("objectrelator", small, "cuda")
    assert matcher.network.seg_query.weight.dtype == torch.float16
    goldens.assert_answers_agree(matcher.match_many(*goldens.inputs(case)), "small", case)


@pytest.mark.soak
@pytest.mark.parametrize("device", DEVICES)
def test_full_size_agrees_with_the_authors_code(tmp_path, device, float32):
    folder = goldens.write_golden(tmp_path / "full", "full")
    matcher = load_matcher("objectrelator", folder, device)
    shutil.rmtree(folder)
    goldens.assert_stages_agree(matcher, "full", "two_mean")
    for case in ("two_mean", "one_mean"):
        goldens.assert_answers_agree(matcher.match_many(*goldens.inputs(case)), "full", case)
