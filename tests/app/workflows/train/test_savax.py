import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from transformers import Dinov2Config, Dinov2Model
from typer.testing import CliRunner

from app.cli import cli
from app.errors import UserError
from app.formats import egome, json_stream
from app.workflows.train import savax_data
from benchmarks.savax_learning import examples
from model_zoo import ModelError
from model_zoo.imitation.detector import checked_steps
from tests.app.workflows.compare.test_timeline_files import WRONG, write_set
from tests.app.workflows.train.test_objectrelator import launch
from tests.datasets import captions
from tests.media_files import write_video
from tests.model_zoo.imitation.procedures import ColourEncoder

SPLITS = ["train"] * 5 + ["val"] * 2 + ["test"] * 2


def run(*arguments):
    return CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False).stdout


def training(tmp_path):
    return ["train", "--detector", "savax", "--project", tmp_path / "project", "--epochs", "1", "--width", "32"]


def write_egome(root, as_videos=False, converted=False):
    for folder in ("Annotation", "ego", "exo"):
        (root / folder).mkdir(parents=True)
    videos = []
    for split, each in zip(SPLITS, examples("training", len(SPLITS)), strict=True):
        for view, rows in (("ego", each.imitation().rows), ("exo", each.demonstration().rows)):
            key, truth = f"{egome.pair_id(each.key, each.truth.failed)}_{view}", each.truth
            steps = truth.steps if view == "ego" else tuple(replace(step, wrong=False) for step in truth.steps)
            videos.append(egome.Video(key, view, truth.duration, steps, {"Split": split}))
            if as_videos:
                write_video(root / view / f"{key}.mp4", round(2 * truth.duration), fps=2)
            else:
                np.save(root / view / f"{key}.npy", rows)
    for split in set(SPLITS):
        own = [video for video in videos if video.split == split]
        if converted:
            imitations = [video for video in own if video.view == "ego"]
            json_stream.save(root / f"Annotation/{split}_Ego_cap.json", captions(imitations))
        else:
            json_stream.save(root / f"Annotation/{split}.json", egome.videos_to_official(own))
    return root


def write_dinov2(folder, seed):
    torch.manual_seed(seed)
    Dinov2Model(
        Dinov2Config(hidden_size=8, num_hidden_layers=1, num_attention_heads=1, patch_size=2, image_size=8)
    ).save_pretrained(folder)
    return folder


@pytest.mark.parametrize("converted", [False, True])
def test_it_trains_on_stored_features_and_scores_the_test_split(tmp_path, converted):
    data, folder = write_egome(tmp_path / "EgoMe", converted=converted), tmp_path / "project/models/savax-1"
    said = run(*training(tmp_path), "--egome", data, "--device", "cpu", "--no-sampler", "--fusion", "exo2ego")
    assert f"Trained on 5 pairs. Epoch 1 and loss.html are in {folder}.\nOn 2 unseen pairs" in said
    assert "does not show that it finds errors better than chance" in said
    card = json.loads((folder / "savax.json").read_bytes())
    assert (card["settings"]["sampler"], card["settings"]["fusion"], card["encoder"]["kind"]) == (
        False,
        "exo2ego",
        "files",
    )

    scoring = ["evaluate", "--json", "--truth", next(data.glob("Annotation/test*"))]
    direct = json.loads(run(*scoring, "--checkpoint", folder, "--out", tmp_path / "results.json"))
    from_file = json.loads(run(*scoring, "--predictions", tmp_path / "results.json"))
    assert direct["remarks"][0].startswith("Predicted by savax (savax-1).")
    assert (from_file["strict"]["videos"], from_file["strict"]["tiou"]) == (2, direct["strict"]["tiou"])


def test_it_trains_on_a_projects_timelines_and_compares_videos(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    data, encoder = write_egome(tmp_path / "EgoMe", as_videos=True), write_dinov2(tmp_path / "dinov2", 0)
    run("import", data, "--project", tmp_path / "project")
    (features := tmp_path / "project/cache/savax").mkdir(parents=True)
    (features / "earlier.npy").write_bytes(b"of an earlier training")
    monkeypatch.setattr(savax_data, "_CACHE_BYTES", 1)
    said = run(*training(tmp_path), "--encoder", encoder, "--out", tmp_path / "mine")
    assert "Trained on 4 pairs" in said
    assert "On 1 unseen pairs" in said
    assert len(list(features.iterdir())) == 10 and not (features / "earlier.npy").exists()

    comparing = ["compare", min(data.glob("exo/*")), min(data.glob("ego/*")), "--checkpoint", tmp_path / "mine"]
    assert "by savax (mine). This checkpoint has not been shown" in run(*comparing)
    write_dinov2(encoder, 1)
    with pytest.raises(ModelError, match=r"was trained on the frame encoder .* and cannot read"):
        run(*comparing)


def test_the_aligned_form_trains_on_a_projects_videos_with_the_zeroshot_encoder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    encoder = ColourEncoder()
    monkeypatch.setattr("model_zoo.imitation.encoding.video_encoder.load", lambda device: encoder)
    data = write_egome(tmp_path / "EgoMe", as_videos=True)
    run("import", data, "--project", tmp_path / "project")
    assert "Trained on 4 pairs" in run(*training(tmp_path), "--aligned", "--out", tmp_path / "mine")
    assert json.loads((tmp_path / "mine/savax.json").read_bytes())["encoder"]["kind"] == "work"
    seen = encoder.seen
    shutil.rmtree(tmp_path / "project/cache/savax")
    run(*training(tmp_path), "--aligned", "--out", tmp_path / "again")
    assert encoder.seen == seen, "It shares the features that the Imitation tab keeps."
    checkpoint = "--checkpoint", tmp_path / "mine"
    assert "by savax (mine)" in run("compare", min(data.glob("exo/*")), min(data.glob("ego/*")), *checkpoint)
    scored = json.loads(run("evaluate", "--json", "--truth", data / "Annotation/test.json", *checkpoint))
    assert scored["strict"]["videos"] == 2


def test_what_cannot_be_trained_is_refused_and_leaves_nothing(tmp_path):
    data = write_egome(tmp_path / "EgoMe")
    np.save(sorted(data.glob("exo/*"))[3], np.ones((9, 768), np.float32))
    correct = tmp_path / "correct.json"
    correct.write_text((data / "Annotation/train.json").read_text().replace("F: ", ""))
    for options, message in [
        ([], "Too few timelines"),
        (["--egome", data / "Annotation/test.json"], "Too few timelines"),
        (["--egome", data / "ego"], "none of EgoMe's label files"),
        (["--egome", "~nobody7/x"], "No such file"),
        (["--egome", data, "--encoder", "~nobody7/x"], "no folder"),
        (["--egome", correct], "no error to learn from"),
        (["--egome", data], "768 wide, but the model reads 32"),
        (["--egome", data, "--encoder", data / "ego"], r"_exo\.npy are not under"),
        (["--egome", data, "--out", data], "is not empty"),
        (["--checkpoint", "x"], "has its own settings"),
        (["--stage", "1"], "not for a detector"),
    ]:
        with pytest.raises((UserError, ModelError), match=message):
            run(*training(tmp_path), *options)
    with pytest.raises(UserError, match="--egome needs --detector savax"):
        run("train", "--egome", data)
    with pytest.raises(ModelError, match="not a SAVA-X checkpoint"):
        run("evaluate", "--truth", correct, "--checkpoint", "~nobody7/x")
    assert not (tmp_path / "project/models").exists()


@pytest.mark.soak
def test_accelerate_launch_shares_the_encoding_and_the_steps(tmp_path):
    data, encoder = write_egome(tmp_path / "EgoMe", as_videos=True), write_dinov2(tmp_path / "dinov2", 0)
    run("takes", "list", "--project", tmp_path / "project")
    options = ["--egome", data, "--encoder", encoder, "--batch-size", "1", "--epochs", "2", "--fusion", "exo2ego"]
    done = launch("-m", "app.cli", *training(tmp_path), *options, "--out", tmp_path / "out")
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("Trained on 5 pairs") == 1
    record = json.loads((tmp_path / "out/training.json").read_bytes())
    assert (record["processes"], record["steps"], record["validation"]["videos"]) == (2, 6, 2)


def test_a_step_that_is_labelled_just_past_the_demonstrations_end_is_not_aligned(workspace, tmp_path):
    labels = write_set(tmp_path / "set", WRONG) / "Annotation/total.json"
    (tmp_path / "set/Annotation/val.json").unlink()
    content = json.loads(labels.read_bytes())
    late = {"Step order": 4, "Step timestamp": [4.2, 4.8], "Step discription": "Wave."}
    for video in content["annotations"].values():
        video |= {"Split": "train", "Duration": 5.0, "Fine-level": [*video["Fine-level"], late]}
    labels.write_text(json.dumps(content))
    run("import", tmp_path / "set", "--project", workspace.project.folder)
    (pair,) = savax_data.project_pairs(workspace)
    assert len(checked_steps(pair.demo_steps, pair.demo_duration)) == 3
