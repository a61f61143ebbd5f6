"""What any detector makes of the arrays that a program gives it."""

import numpy as np
import pytest

from model_zoo import ModelError
from model_zoo.imitation import Evidence, Example, Features, Guidance, Pin, Step
from model_zoo.imitation.zeroshot import ZeroShot
from tests.model_zoo.savax.performances import perform

SHOWN, STEPS = perform(range(4), seed=0)
TRIED, _ = perform(range(4), seed=1)


def with_rows(rows, duration=TRIED.duration):
    return Features(duration, {"rows": rows})


@pytest.mark.parametrize(
    ("features", "message"),
    [
        (with_rows(np.where(TRIED.rows > 2, np.nan, TRIED.rows)), "not numbers"),
        (with_rows(TRIED.rows[:0]), "rows x width"),
        (with_rows(TRIED.rows[:, 0]), "rows x width"),
        (with_rows(TRIED.rows, duration=0), "cannot last 0 s"),
    ],
)
def test_unusable_features_are_refused_whichever_part_they_play(features, message):
    detector, as_example = ZeroShot(), Guidance(examples=[Example(features, [])])
    with pytest.raises(ModelError, match=f"imitation.* {message}"):
        detector.compare(SHOWN, features, STEPS)
    with pytest.raises(ModelError, match=f"example.* {message}"):
        detector.compare(SHOWN, TRIED, STEPS, as_example)
    with pytest.raises(ModelError, match=f"demonstration.* {message}"):
        detector.find_steps(features)


def test_rows_of_another_width_and_a_pin_at_no_time_are_refused():
    narrow = with_rows(TRIED.rows[:, :9])
    for imitation, guidance in (narrow, Guidance()), (TRIED, Guidance(examples=[Example(narrow, [])])):
        with pytest.raises(ModelError, match="32 and 9 wide"):
            ZeroShot().compare(SHOWN, imitation, STEPS, guidance)
    with pytest.raises(ModelError, match="pin"):
        ZeroShot().compare(SHOWN, TRIED, STEPS, Guidance([Pin(np.nan, 3)]))


def test_half_precision_rows_whose_squares_overflow_are_compared_like_others():
    halves = (TRIED.rows * 300).astype(np.float16)
    found, expected = (ZeroShot().compare(SHOWN, with_rows(rows), STEPS) for rows in (halves, halves.astype("f4")))
    assert found == expected


def test_a_summary_gives_no_reason_for_a_step_that_is_ok():
    evidence = Evidence("It took long.", 1, 1)
    reasons = [Step(kind, 0, 2, 0, 2, 0.4, "", evidence).summary()["reason"] for kind in ("ok", "wrong", "uncertain")]
    assert reasons == ["", "It took long.", "It took long."]
