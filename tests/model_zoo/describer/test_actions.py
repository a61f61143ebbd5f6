import numpy as np
import pytest

from model_zoo import catalog
from model_zoo.describer import actions, siglip
from model_zoo.imitation import DemoStep, Features, Step
from model_zoo.imitation.action_names import named, named_steps


@pytest.fixture(scope="module")
def shipped():
    with np.load(actions.SHIPPED) as kept:
        return dict(kept)


def test_the_shipped_embeddings_are_the_vocabularys(shipped):
    captions = [action.caption for action in actions.vocabulary()]
    assert shipped["captions"].tolist() == captions
    fresh = siglip.TextEncoder(catalog.STEP_NAMER, "cpu").embed([captions[0], captions[-1]])
    assert np.sum(fresh * shipped["vectors"][[0, -1]], axis=1).min() > 0.999


def test_steps_without_text_are_named_where_that_is_no_guess(shipped):
    vectors = dict(zip((action.name for action in actions.vocabulary()), shipped["vectors"], strict=True))
    shown = ["Peel the banana", "Pump up the tire", "Pump up the tire", "Fold the towel", "Fold the towel"]
    meanings = np.repeat([vectors[name] for name in shown], 4, axis=0).astype(np.float32)
    meanings[12:16] = np.random.default_rng(0).normal(0, 768**-0.5, (4, 768))
    features = Features(10, {"rows": meanings, "meanings": meanings})
    steps = [DemoStep(start, start + 2, "Mine" * (start == 8)) for start in range(0, 10, 2)]

    texts = [step.text for step in named_steps(features, steps)]
    assert texts == ["Peel the banana", "Step 2: Pump up the tire", "Step 3: Pump up the tire", "Step 4", "Mine"]
    assert named(features, Step("extra", 9.9, 10, None, None, 1, "")).text == "Fold the towel"
    assert named_steps(Features(10, {"rows": meanings}), steps)[0].text == "Step 1"


def test_a_step_whose_thing_is_unclear_gets_a_general_name(shipped):
    names = [f"Prepare the {thing}" for thing in ("cucumber", "zucchini", "celery", "spring onion")]
    alike = shipped["vectors"][[action.name in names for action in actions.vocabulary()]].astype(np.float32)
    equally_like_each = np.linalg.lstsq(alike, np.full(len(names), 0.25))[0]
    assert actions.guess_action(equally_like_each[None]) == "Prepare the vegetables"
