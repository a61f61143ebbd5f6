import numpy as np

from benchmarks import flags
from benchmarks.flag_cases import Case, Judged
from benchmarks.flag_fit import FALSE_ALARMS, fit
from model_zoo.doubt.signs import SIGNS
from tests.model_zoo.test_doubt import CUP, trail


def tracks(clip, seed, inverted=False):
    """Tracks that go bad as SAM's outlines disagree, whatever their colours."""
    for agreement, new_colours, luck in np.random.default_rng(seed).random((60, 3)):
        is_bad = (agreement + 0.3 * luck < 0.55) != inverted
        steps = [(CUP, {"agreement": agreement, "new_colours": new_colours})] * 3
        yield Judged(Case(clip, clip, [], 1, [], {}), trail(steps), np.array([np.nan, *[1.0 - is_bad] * 3]))


def test_the_fit_finds_the_sign_that_tells_and_keeps_to_its_false_alarms():
    made = [*tracks("a", 0), *tracks("b", 1), *tracks("c", 2)]
    weights = fit(made).signs
    assert weights["torn"] > SIGNS["torn"].prior and weights["recoloured"] < SIGNS["recoloured"].prior
    assert weights["doubted"] == SIGNS["doubted"].prior
    results = flags.left_out(made)
    assert results["flagged"][results["bad"]].mean() > 0.8
    assert results["flagged"][~results["bad"]].mean() < 1.5 * FALSE_ALARMS


def test_no_clip_is_judged_by_its_own_truth_or_by_that_of_the_take_held_out():
    def chances(inverted):
        made = [*tracks("a", 0, inverted), *tracks("b", 1), *tracks(flags.HELD_OUT, 2, inverted)]
        return flags.left_out(made).query("clip == 'a'")["chance"].tolist()

    assert chances(True) == chances(False)
