import json
from itertools import product

import numpy as np
import pytest

from model_zoo.savax import metrics
from model_zoo.savax.predictions import Candidate, Reading
from model_zoo.savax.records import Guess, Prediction, TrueStep, Truth
from tests.model_zoo.savax.goldens import FOLDER


def test_the_paper_and_the_viewer_choose_different_steps():
    case = json.loads((FOLDER / "metric_cases.json").read_bytes())["selection_case"]
    candidates = [
        Candidate(
            Guess(*each["timestamp"], 0, str(each["query_id"]), each["proposal_score"]),
            each["sentence_score"],
            len(each["sentence"].split()),
        )
        for each in case["candidates"]
    ]
    reading, expected = Reading(0, 2, candidates, [], []), case["expected"]
    assert [each.joint_score for each in candidates] == pytest.approx(expected["joint_scores"], abs=1e-6)
    assert [int(guess.text) for guess in reading.for_scoring().guesses] == expected["query_ids_for_evaluation"]
    assert [int(guess.text) for guess in reading.for_showing().guesses] == expected["query_ids_for_display"]


def one_step_each(scores, wrong):
    return {
        str(key): (Truth(1, (TrueStep(0, 1, "", bad),), bad), Prediction(score, (Guess(0, 1, score),)))
        for key, (score, bad) in enumerate(zip(scores, wrong, strict=True))
    }


@pytest.mark.parametrize("seed", range(5))
def test_the_video_measures_follow_their_definitions_when_scores_tie(seed):
    rng = np.random.default_rng(seed)
    scores, wrong = rng.integers(5, size=30) / 4, rng.random(30) < 0.4
    found = metrics.score(one_step_each(scores, wrong))
    wins = [(a > b) + (a == b) / 2 for a, b in product(scores[wrong], scores[~wrong])]
    assert found.video_auroc == pytest.approx(np.mean(wins))
    assert found.video_auprc_error == pytest.approx(np.mean([wrong[scores >= each].mean() for each in scores[wrong]]))


def test_the_tuned_threshold_is_for_the_rule_that_applies_it():
    pairs = one_step_each([0.1, 0.15, 0.2, 0.3, 0.9], [False, False, False, True, True])
    for ranking in (metrics.rank_steps(pairs, 0.5), metrics.rank_videos(pairs)):
        assert 0.2 < ranking.best_threshold() <= 0.3
    assert metrics.chance(pairs) < metrics.score(pairs).mean_auprc_error == 1


def test_scores_that_tell_nothing_get_a_threshold_that_flags_few_right_steps():
    scores = np.linspace(1, 0, 300)
    blind, sharp = (metrics.Ranking(scores, hits, 100) for hits in (np.arange(300) % 3 == 2, np.arange(300) < 100))
    assert np.mean(scores >= blind.best_threshold()) > 0.9
    assert np.mean(scores[~blind.hits] >= blind.cautious_threshold()) <= 0.1
    assert sharp.cautious_threshold() == sharp.best_threshold()
