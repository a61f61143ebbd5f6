import json
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from benchmarks import savax_learning
from benchmarks.savax_learning import SMALL, examples
from model_zoo import ModelError, savax
from model_zoo.imitation import Features
from model_zoo.runtime.training import Setup
from model_zoo.savax import checkpoint, metrics
from model_zoo.savax.card import EncoderRecord
from model_zoo.savax.records import TrueStep, Truth
from model_zoo.savax.settings import Settings
from model_zoo.savax.training import loop
from model_zoo.savax.training.recipe import Example, Recipe
from model_zoo.savax.training.trainer import Trainer
from tests.model_zoo.savax import goldens

TRAINING, VALIDATION = examples("training", 5), examples("validation", 4)
SETTINGS = SMALL.model_copy(update={"dropout": 0.1})
QUICK = Recipe(epochs=3, batch_size=2, learning_rate=2e-3)


def fit(folder, recipe=QUICK, stop_at=None, start=SETTINGS, training=TRAINING, seen=None):
    def progress(done, total, words):
        if seen is not None:
            seen.append(done)
        if done == stop_at:
            raise KeyboardInterrupt

    return loop.train(
        training, VALIDATION, start, EncoderRecord(kind="files"), recipe, Setup(folder, progress, 2, "cpu")
    )


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    return fit(tmp_path_factory.mktemp("training") / "run")


def test_the_checkpoint_is_the_best_epoch_and_scores_as_it_did_in_training(unbroken):
    merits = json.loads((unbroken.folder / "training.json").read_bytes())["merits"]
    scores, card = metrics.score(savax_learning.judge(unbroken.folder, VALIDATION)), savax.load(unbroken.folder).card
    assert scores.tiou == pytest.approx(unbroken.scores.tiou, abs=1e-5)
    assert merits[unbroken.best_epoch - 1] == max(merits)
    assert max(merits) == pytest.approx(scores.mean_auprc_error_with_0_9 + 0.2 * (scores.video_auprc_error or 0))
    assert card.settings.view_strength == pytest.approx(0.2 + 0.16 * (unbroken.best_epoch - 1))
    assert not card.settings.faults
    assert "not been shown to find errors better than chance" in card.caution
    assert '"name":"step_error"' in (unbroken.folder / "loss.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("stop_at", [5, 6], ids=["within an epoch", "between epochs"])
def test_a_stopped_training_resumes_to_the_same_bytes(unbroken, tmp_path, stop_at):
    with pytest.raises(KeyboardInterrupt):
        fit(tmp_path, stop_at=stop_at)
    with pytest.raises(ModelError, match="has not finished"):
        savax.load(tmp_path)
    with pytest.raises(ModelError, match="differs in training pairs"):
        fit(tmp_path, training=[replace(TRAINING[0], imitation=TRAINING[1].imitation), *TRAINING[1:]])
    seen = []
    fit(tmp_path, seen=seen)
    assert seen[0] == stop_at // 2 * 2 + 1
    for name in ("savax.safetensors", "savax.json", "training.json"):
        assert (tmp_path / name).read_bytes() == (unbroken.folder / name).read_bytes()


def test_the_fingerprint_of_pairs_is_the_one_that_stopped_trainings_have_on_record():
    truth = Truth(2.0, (TrueStep(0.0, 1.0, "pour"),), False)
    rows = partial(Features, 2.0, {"rows": np.zeros((2, 2), np.float32)})
    assert loop._fingerprint([Example("a", rows, rows, truth)], Settings(feature_width=2)) == "f43be873620d36fc"


def test_it_stops_after_enough_epochs_below_the_best(tmp_path, monkeypatch):
    perfect = metrics.score({"": (VALIDATION[0].truth, metrics.Prediction(0, ()))})
    merits = iter([0.2, 0.5, 0.4, 0.3, 0.9])
    monkeypatch.setattr(Trainer, "validate", lambda *_: {})
    monkeypatch.setattr(metrics, "score", lambda _: replace(perfect, mean_auprc_error_with_0_9=next(merits)))
    seen = []
    assert fit(tmp_path, replace(QUICK, epochs=9, batch_size=5, patience=2), seen=seen).best_epoch == 2
    assert seen == [1, 2, 3, 4]


def test_a_checkpoint_trains_further_unless_it_has_the_released_faults(unbroken, tmp_path):
    start = checkpoint.read(unbroken.folder)
    tuned = checkpoint.read(
        fit(tmp_path / "tuned", replace(QUICK, epochs=1), start=start, training=TRAINING[:2]).folder
    )
    assert (tuned.card.settings, tuned.card.vocabulary) == (start.card.settings, start.card.vocabulary)
    theirs = checkpoint.read(goldens.write_authors(tmp_path / "theirs", goldens.state_dict(32)))
    with pytest.raises(ModelError, match="erases the video"):
        fit(tmp_path / "refused", start=theirs)
    with pytest.raises(ModelError, match="already holds a model"):
        fit(unbroken.folder)


@pytest.mark.soak
def test_it_learns_to_find_errors_and_needs_the_right_demonstration(tmp_path):
    trained, unseen = savax_learning.fit(tmp_path), examples("unseen", 300)
    right, wrong = (savax_learning.judge(trained, each) for each in (unseen, savax_learning.misled(unseen)))
    assert metrics.score(right).mean_auprc_error > 2.5 * metrics.chance(right)
    assert metrics.score(wrong).mean_auprc_error < metrics.score(right).mean_auprc_error / 2
