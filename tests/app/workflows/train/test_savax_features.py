import json
import shutil

import numpy as np
import pytest

from app.errors import UserError
from app.workflows.train.savax_features import FeatureFolder
from model_zoo import ModelError, savax
from tests.app.workflows.train.test_savax import run
from tests.model_zoo.savax.performances import write


@pytest.fixture
def features(tmp_path):
    """Two procedures of six steps. Each has three correct recordings, and five with two wrong steps."""
    rng = np.random.default_rng(0)
    for name, steps in (("tea", range(6)), ("soup", range(10, 16))):
        for number in range(8):
            wrong = rng.choice(steps, 2, replace=False).tolist() if number > 2 else ()
            write(tmp_path / "features" / name / str(number), steps, steps.start + number, wrong)
    return tmp_path / "features"


def training(features, *options):
    return ["train", "--detector", "savax", "--project", features.parent / "project", "--features", features, *options]


def test_it_learns_from_stored_features_to_find_the_wrong_step_of_another_procedure(features, tmp_path):
    said = run(*training(features, "--epochs", "20", "--device", "cpu", "--out", tmp_path / "mine"))
    assert "Epoch 20" in said and "On 3 unseen pairs with 4 wrong steps" in said
    assert json.loads((tmp_path / "mine/savax.json").read_bytes())["settings"]["aligned"]
    shutil.move(features, tmp_path / "moved")
    assert savax.load(tmp_path / "mine", "cpu", encoder=tmp_path / "moved").encoder.record.kind == "files"
    shutil.rmtree(tmp_path / "moved")

    shown, tried = write(tmp_path / "a", range(20, 27), 98), write(tmp_path / "b", range(20, 27), 99, [22])
    comparing = ["compare", shown, tried, "--steps", tmp_path / "a.csv", "--checkpoint", tmp_path / "mine"]
    timeline = json.loads(run(*comparing, "--json"))
    steps = {step["text"]: step for step in timeline["steps"]}
    assert timeline["detector"] == "savax (mine)"
    assert (len(steps), steps["step 22"]["kind"]) == (7, "wrong")
    assert max(steps, key=lambda text: steps[text]["error_score"]) == "step 22"
    assert "has not been shown to find errors better than chance" in run(*comparing)


def test_a_recording_that_is_kept_back_is_not_trained_on_even_as_a_demonstration(features):
    (features / "tea/._0.npz").write_bytes(b"what macOS leaves")
    for seed in range(5):
        pairs = FeatureFolder(features, 1).pairs(seed)
        held = [pair.imitation for pair in pairs if pair.split == "val"]
        trained = {path for pair in pairs if pair.split == "train" for path in (pair.demonstration, pair.imitation)}
        assert len(held) == len(set(held)) == 3 and not trained & set(held)
        assert all(pair.demonstration.parent == pair.imitation.parent for pair in pairs)
        assert {pair.demonstration.stem for pair in pairs} <= {"0", "1", "2"}


@pytest.mark.parametrize("options", [["--no-aligned"], ["--fusion", "mean"], ["--rate", "5"]])
def test_short_recordings_and_the_papers_options_get_the_papers_form(features, tmp_path, options):
    if "--rate" in options:
        for path in features.rglob("*.csv"):
            head, *rows = (line.split(",") for line in path.read_text().splitlines())
            lines = (f"{int(start) / 5},{int(end) / 5},{text},{kind}" for start, end, text, kind in rows)
            path.write_text("\n".join([",".join(head), *lines]))
    run(*training(features, "--epochs", "1", "--width", "16", "--out", tmp_path / "mine", *options))
    assert not json.loads((tmp_path / "mine/savax.json").read_bytes())["settings"]["aligned"]


def test_a_stopped_training_of_the_aligned_form_resumes_to_the_same_weights(features, tmp_path, monkeypatch):
    def stop(training, *_):
        if len(training.losses) == 3:
            raise RuntimeError("stopped")

    options = "--epochs", "1", "--save-every", "2", "--device", "cpu", "--out"
    run(*training(features, *options, tmp_path / "unbroken"))
    with monkeypatch.context() as patch, pytest.raises(RuntimeError, match="stopped"):
        patch.setattr("model_zoo.runtime.training.Training.report", stop)
        run(*training(features, *options, tmp_path / "resumed"))
    run(*training(features, *options, tmp_path / "resumed"))
    weights = [(tmp_path / name / "savax.safetensors").read_bytes() for name in ("unbroken", "resumed")]
    assert weights[0] == weights[1]


def replace_in(path, old, new):
    path.write_text(path.read_text().replace(old, new))


@pytest.mark.parametrize(
    ("spoil", "options", "message"),
    [
        (shutil.rmtree, [], "is not a folder of features"),
        (lambda root: (root / "tea/4.csv").unlink(), [], r"Cannot read .*4\.csv"),
        (lambda root: replace_in(root / "tea/4.csv", "step 1", "boil"), [], r"4\.csv: .* has no step 'boil'"),
        (lambda root: write(root / "jam/1", range(3), 0, [1]), [], "jam needs a recording whose steps are all ok"),
        (lambda root: np.savez(root / "tea/4.npz", np.ones((99, 8))), [], r"tea/4\.npz .* 8 wide"),
        (
            lambda root: (root / "tea/4.csv").write_text("start,end,demo_start,demo_end,text\n0,1,0,1,step 0"),
            [],
            r"4\.csv: Delete its columns demo_start",
        ),
        (lambda root: [replace_in(path, "wrong", "out_of_order") for path in root.rglob("*.csv")], [], "have none"),
        (str, ["--rate", "0"], "cannot be 0"),
        (str, ["--rate", "5"], "but the video lasts"),
        (str, ["--encoder", "x"], "do not go with --features"),
        (str, ["--aligned", "--keep", "0.5"], "--keep is for the paper's form"),
    ],
)
def test_what_cannot_be_trained_is_refused_and_leaves_nothing(features, spoil, options, message):
    spoil(features)
    with pytest.raises((UserError, ModelError), match=message):
        run(*training(features, *options))
    assert not (features.parent / "project/models").exists()
