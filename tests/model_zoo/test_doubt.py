import numpy as np
import pytest

from model_zoo.doubt import Extent, Recorder, Step, Weights, judge, persistence
from model_zoo.doubt.signs import SIGNS
from tests.trails import SURE, UNSURE

CUP, CUP_AND_HAND = Extent(0.01, 0.4, 0.4, 0.1, 0.1), Extent(0.04, 0.4, 0.4, 0.3, 0.2)


def trail(steps, rate=1, seed=CUP):
    """A person's label, and then each extent and its evidence."""
    recorder = Recorder()
    recorder.add(Step(0, 0, seed, True, {}))
    for number, (extent, evidence) in enumerate(steps, 1):
        recorder.add(Step(number / rate, 0, extent, False, evidence))
    return recorder.trail()


def test_the_weights_are_those_of_the_signs():
    assert Weights.fitted().signs.keys() == SIGNS.keys()


def test_sums_and_peaks_are_those_over_every_pair_of_steps():
    random = np.random.default_rng(0)
    values, links = random.random(30), random.random(29) * (random.random(29) > 0.2)
    pairs = np.array([[links[min(a, b) : max(a, b)].prod() for b in range(30)] for a in range(30)])
    np.testing.assert_allclose(persistence.sums(values, links), pairs @ values)
    np.testing.assert_allclose(persistence.peaks(values, links), (pairs * values).max(1))


@pytest.mark.parametrize("rate", [1, 30])
def test_growth_into_a_hand_is_one_stretch_although_the_tracker_is_sure_of_it(rate):
    grown = SURE | {"new_colours": 0.7, "colours": 0.5, "colours_around": 0.5, "returned": 0.25}
    verdicts = judge(trail([(CUP, SURE)] * 5 * rate + [(CUP_AND_HAND, grown)] * 7 * rate, rate))
    assert np.flatnonzero(verdicts.doubtful).tolist() == list(range(5 * rate + 1, 12 * rate + 1))
    assert 7 < verdicts.settles.argmax() / rate < 10


def test_an_object_that_only_comes_closer_is_not_doubted():
    assert not judge(trail([(CUP, SURE)] * 5 + [(CUP_AND_HAND, SURE)] * 5)).doubtful.any()


def test_one_frame_neither_starts_a_stretch_nor_breaks_one():
    assert not judge(trail([(CUP, SURE)] * 40 + [(CUP, UNSURE)] + [(CUP, SURE)] * 40, 30)).doubtful.any()
    assert judge(trail([(CUP, UNSURE)] * 40 + [(CUP, SURE)] + [(CUP, UNSURE)] * 40, 30)).doubtful[1:].all()


@pytest.mark.parametrize("rate", [1, 30])
def test_a_mask_beside_a_mark_that_it_is_hidden_is_doubted(rate):
    verdicts = judge(trail([(CUP, SURE)] * 20 * rate, rate, seed=Extent()))
    assert "marked not visible" in verdicts.reasons[1] and not verdicts.doubtful[-1]


def test_a_single_label_can_be_judged():
    assert not judge(trail([])).doubtful.any()
